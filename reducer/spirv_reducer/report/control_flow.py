"""The pictures of control flow: which functions get one, and what each shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from spirv_ir import Function, Module
from spirv_reducer.report.changes import Changes
from spirv_reducer.report.drawing import drawing, key
from spirv_reducer.report.graph import Graph, around, compared, graph_of, marked_labels
from spirv_reducer.report.listing import function_title
from spirv_reducer.report.markup import Markup, code, heading, paragraph, side_by_side
from spirv_reducer.wording import counted

_MOST_FUNCTIONS = 4
_MOST_EDGES = 150

_Pictures = dict[str, Graph]  # by caption


def changed_control_flow(changes: Changes) -> Iterator[Markup]:
    edited: defaultdict[int, set[int]] = defaultdict(set)
    for line in changes.lines:
        if line.sign != " " and not line.moved and (block := line.instruction.block):
            edited[block.function.id].add(block.id)
    originals = {function.id: function for function in changes.original.functions}
    functions = [function for function in changes.variant.functions if function.id in edited]
    reshaped = [f for f in functions if _shape(f) != _shape(originals.get(f.id))]
    if not reshaped:
        yield paragraph("The steps add, remove and redirect no block.")
    chosen = list(dict.fromkeys(reshaped + functions))
    pictures = [
        _before_and_after(changes, originals.get(function.id), function, edited[function.id])
        for function in chosen[:_MOST_FUNCTIONS]
    ]
    yield from _drawn(changes.variant, chosen, pictures)


def whole_control_flow(module: Module) -> Iterator[Markup]:
    functions = [function for function in module.functions if function.blocks]
    functions.sort(key=lambda function: len(function.blocks), reverse=True)
    graphs = [graph_of(module, function) for function in functions[:_MOST_FUNCTIONS]]
    pictures = [{counted(len(g.nodes), "block"): around(g, g.nodes)} for g in graphs]
    yield from _drawn(module, functions, pictures)


def _shape(function: Function | None) -> dict[int, tuple[object, ...]]:
    blocks = function.blocks if function else []
    return {b.id: (b.successors, b.merge_target, b.continue_target) for b in blocks}


def _before_and_after(
    changes: Changes, old: Function | None, new: Function, edited: set[int]
) -> _Pictures:
    before, after = graph_of(changes.original, old), graph_of(changes.variant, new)
    before, after = compared(before, after, "gone", ()), compared(after, before, "new", edited)
    for label, node in after.nodes.items():
        if node.mark == "new":
            after.nodes[label] = node._replace(step=changes.variant[label].created_by)
    wanted = marked_labels(before) | marked_labels(after)
    pictures = {"Variant": around(after, wanted)}
    if before.nodes and _shape(old) != _shape(new):
        return {"Original": around(before, wanted), **pictures}
    return pictures


def _drawn(
    module: Module, functions: Sequence[Function], pictures: Sequence[_Pictures]
) -> Iterator[Markup]:
    """`pictures` are of the first few of `functions`."""
    if pictures:
        yield key(graph for each in pictures for graph in each.values())
    for function, each in zip(functions, pictures, strict=False):
        yield heading(3, "Function ", code(function_title(module, function)))
        if all(len(graph.edges) <= _MOST_EDGES for graph in each.values()):
            yield side_by_side(drawing(graph, caption) for caption, graph in each.items())
        else:
            yield paragraph("It has too many branches to draw.")
    if left := len(functions) - len(pictures):
        yield paragraph(f"Not shown: {counted(left, 'more function')}.")
