"""Control-flow graphs as inline SVG, and as Mermaid for trackers."""

import itertools
import math
from collections.abc import Iterable, Iterator

from spirv_reducer.report.escaping import html_text, markdown_fence
from spirv_reducer.report.graph import Edge, Graph, Node
from spirv_reducer.report.layout import NODE_HEIGHT, Point, lay_out
from spirv_reducer.report.markup import Markup, strong

_LETTER = 7.3
_ARROW = 6
_SMALLEST_SCALE = 0.75  # A picture that would have to shrink further scrolls instead.
_MERMAID_COLOURS = {"new": "#2da44e", "gone": "#e5534b", "edited": "#bf8700"}
_NODE_KEY = {"new": "new", "gone": "removed", "edited": "instructions changed"}
_EDGE_KEY = {"branch": "branch", "merge": "merge block", "continue": "continue target"}


def drawing(graph: Graph, caption: str) -> Markup:
    html = (
        f"<figure><figcaption>{html_text(caption)}</figcaption>"
        f'<div class="scroll">{_svg(graph, caption)}</div></figure>'
    )
    mermaid = markdown_fence("\n".join(_mermaid(graph)), "mermaid")
    return Markup(html, f"{strong(caption).markdown}\n\n{mermaid}")


def key(graphs: Iterable[Graph]) -> Markup:
    """What the lines and colours in these graphs mean. Mermaid's are labelled where they are."""
    used: set[str] = set()
    for graph in graphs:
        used |= {node.mark for node in graph.nodes.values()}
        used |= {word for edge in graph.edges for word in (edge.kind, edge.mark)}
    line, box = '<path d="M1 7H27"/>', '<rect x="1" y="1" width="26" height="12" rx="3"/>'
    samples = [(f"edge {kind}", line, text) for kind, text in _EDGE_KEY.items() if kind in used]
    samples += [(mark, box, text) for mark, text in _NODE_KEY.items() if mark in used]
    html = "".join(
        f'<span><svg class="flow" width="28" height="14" aria-hidden="true">'
        f'<g class="{classes}">{shape}</g></svg>{text}</span>'
        for classes, shape, text in samples
    )
    return Markup(f'<p class="key">{html}</p>', "")


def _svg(graph: Graph, caption: str) -> str:
    widths = {label: max(56, 18 + _LETTER * len(node.text)) for label, node in graph.nodes.items()}
    layout = lay_out(graph, widths)
    parts = [_edge(edge, route) for edge, route in layout.routes]
    for edge in graph.edges:
        if edge.source == edge.target:
            x, y = layout.centres[edge.source]
            parts.append(_self_edge(edge, x, y, widths[edge.source]))
    parts += (_node(node, layout.centres[n], widths[n]) for n, node in graph.nodes.items())
    width, height = math.ceil(layout.width), math.ceil(layout.height)
    return (
        f'<svg class="flow" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="Control flow: {html_text(caption)}" '
        f'style="width:clamp({width * _SMALLEST_SCALE:.0f}px,100%,{width}px)">'
        f"{''.join(parts)}</svg>"
    )


def _node(node: Node, centre: Point, width: float) -> str:
    x, y = centre
    svg = f'<g class="node {node.mark}">{_box(node.text, x, y, width, NODE_HEIGHT, 4)}</g>'
    if node.step is not None:
        number = str(node.step + 1)
        corner = x + width / 2, y - NODE_HEIGHT / 2 + 2
        svg += f'<g class="by">{_box(number, *corner, 9 + 7 * len(number), 16, 8)}</g>'
    return svg


def _box(text: str, x: float, y: float, width: float, height: int, radius: int) -> str:
    return (
        f'<rect x="{x - width / 2:.0f}" y="{y - height / 2:.0f}" width="{width:.0f}" '
        f'height="{height}" rx="{radius}"/>'
        f'<text x="{x:.0f}" y="{y + 4:.0f}">{html_text(text)}</text>'
    )


def _edge(edge: Edge, route: list[Point]) -> str:
    (start_x, start_y), (end_x, end_y) = route[0], route[-1]
    down = 1 if end_y > start_y else -1
    path = f"M{start_x:.0f} {start_y:.0f}"
    for (x0, y0), (x1, y1) in itertools.pairwise([*route[:-1], (end_x, end_y - down * _ARROW)]):
        middle = (y0 + y1) / 2
        path += f"C{x0:.0f} {middle:.0f} {x1:.0f} {middle:.0f} {x1:.0f} {y1:.0f}"
    # The text goes on the side that the edge bends away from.
    side = 1 if route[1][0] < start_x else -1
    text_at = start_x + 6 * side, start_y + 4 + 6 * down
    return _arrow(edge, path, route[-1], (0, down), text_at)


def _self_edge(edge: Edge, x: float, y: float, width: float) -> str:
    side = 1 if edge.kind == "branch" else -1
    x += side * width / 2
    path = f"M{x:.0f} {y + 7:.0f}c{side * 14} 0 {side * 14} -11 {side * _ARROW} -11"
    return _arrow(edge, path, (x, y - 4), (-side, 0), (x + side * 17, y + 5))


def _arrow(edge: Edge, path: str, tip: Point, direction: Point, text_at: Point) -> str:
    (x, y), (dx, dy) = tip, direction
    base_x, base_y, half = x - dx * _ARROW, y - dy * _ARROW, _ARROW / 2
    corners = tip, *((base_x + dy * side, base_y + dx * side) for side in (half, -half))
    points = " ".join(f"{x:.0f},{y:.0f}" for x, y in corners)
    text = edge.text and f'<text x="{text_at[0]:.0f}" y="{text_at[1]:.0f}">{edge.text}</text>'
    return (
        f'<g class="edge {edge.kind} {edge.mark}"><path d="{path}"/>'
        f'<polygon points="{points}"/>{text}</g>'
    )


def _mermaid(graph: Graph) -> Iterator[str]:
    """Nothing here comes from the module but numbers and the names of opcodes."""
    yield "flowchart TD"
    for label, node in graph.nodes.items():
        note = _NODE_KEY.get(node.mark) if node.step is None else f"new in step {node.step + 1}"
        text = f"{node.text} ({note})" if note else node.text
        yield f'  b{label}["{text}"]' + (f":::{node.mark}" if note else "")
    for edge in graph.edges:
        arrow, text = ("-->", edge.text) if edge.kind == "branch" else ("-.->", edge.kind)
        yield f"  b{edge.source} {arrow}{text and f'|{text}|'} b{edge.target}"
    for mark, colour in _MERMAID_COLOURS.items():
        if any(node.mark == mark for node in graph.nodes.values()):
            yield f"  classDef {mark} stroke:{colour},stroke-width:3px"
        if numbers := [str(n) for n, edge in enumerate(graph.edges) if edge.mark == mark]:
            yield f"  linkStyle {','.join(numbers)} stroke:{colour},stroke-width:3px"
