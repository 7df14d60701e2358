"""A function's control flow as a picture shows it: marked, and cut down to what matters."""

import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import Literal, NamedTuple

from spirv_ir import Block, Function, Module, Op
from spirv_ir.grammar import op_name
from spirv_reducer.wording import counted

Mark = Literal["", "new", "gone", "edited", "gap"]
EdgeKind = Literal["branch", "merge", "continue"]

MOST_BLOCKS = 32
_ALWAYS_WHOLE = 12
_CONSTANT_CONDITIONS: dict[int, str] = {Op.ConstantTrue: "true", Op.ConstantFalse: "false"}


class Node(NamedTuple):
    text: str
    mark: Mark = ""
    step: int | None = None
    """The index of the step that made a new block."""


class Edge(NamedTuple):
    source: int
    target: int
    kind: EdgeKind = "branch"
    text: str = ""
    mark: Mark = ""


class Graph(NamedTuple):
    nodes: dict[int, Node]
    """By label, in structured order: only a loop's back edge leads to an earlier node."""
    edges: list[Edge]
    """Each node's are in order from left to right."""


def graph_of(module: Module, function: Function | None) -> Graph:
    if not function or not function.blocks:
        return Graph({}, [])
    blocks = function.flow.blocks
    # An invalid module may name a block that it lacks.
    labels = [label for label in (*function.flow.structured_order, *blocks) if label in blocks]
    nodes = {label: Node(_text(module, blocks[label])) for label in dict.fromkeys(labels)}
    edges = [edge for label in nodes for edge in _edges(blocks[label]) if edge.target in nodes]
    return Graph(nodes, edges)


def compared(graph: Graph, other: Graph, mark: Mark, edited: Collection[int]) -> Graph:
    """Give `mark` to the nodes and edges that `other` lacks."""
    shared = {edge[:3] for edge in other.edges}
    nodes = {
        label: node._replace(mark="edited" if label in edited else "")
        if label in other.nodes
        else node._replace(mark=mark)
        for label, node in graph.nodes.items()
    }
    return Graph(nodes, [e if e[:3] in shared else e._replace(mark=mark) for e in graph.edges])


def marked_labels(graph: Graph) -> set[int]:
    ends = {label for edge in graph.edges if edge.mark for label in edge[:2]}
    return ends | {label for label, node in graph.nodes.items() if node.mark}


def around(graph: Graph, wanted: Collection[int]) -> Graph:
    """Keep `wanted` and the constructs around them. Each run of other blocks becomes one node."""
    if len(graph.nodes) <= _ALWAYS_WHOLE:
        return graph
    order = list(graph.nodes)
    kept = set(itertools.islice(dict.fromkeys(_by_interest(graph, wanted)), MOST_BLOCKS))
    nodes: dict[int, Node] = {}
    representatives: dict[int, int] = {}
    for is_kept, group in itertools.groupby(order, kept.__contains__):
        run = list(group)
        if is_kept or len(run) == 1:
            nodes |= {label: graph.nodes[label] for label in run}
        else:
            nodes[run[0]] = Node(counted(len(run), "block"), "gap")
            representatives |= dict.fromkeys(run, run[0])
    return Graph(nodes, list(dict.fromkeys(_redirected(graph.edges, representatives))))


def _by_interest(graph: Graph, wanted: Collection[int]) -> Iterator[int]:
    places = {label: place for place, label in enumerate(graph.nodes)}
    yield from (label for label in places if label in wanted)
    wanted_before = [0, *itertools.accumulate(label in wanted for label in places)]
    # A construct is the run of blocks from its header to its merge block.
    headers = {
        edge.source
        for edge in graph.edges
        if edge.kind == "merge"
        and wanted_before[places[edge.target]] > wanted_before[places[edge.source]]
    }
    for edge in reversed(graph.edges):
        if edge.source in headers and edge.kind != "branch":
            yield from edge[:2]


def _redirected(edges: list[Edge], representatives: Mapping[int, int]) -> Iterator[Edge]:
    for edge in edges:
        source, target = (representatives.get(label, label) for label in edge[:2])
        if edge.source not in representatives:
            yield edge._replace(target=target)
        elif source != target and edge.kind == "branch":
            yield Edge(source, target)


def _text(module: Module, block: Block) -> str:
    terminator = block.terminator
    words = [f"%{block.id}", *["loop"] * block.is_loop_header]
    if terminator.opcode == Op.BranchConditional:
        condition = module.get(terminator.operands[0])
        constant = _CONSTANT_CONDITIONS.get(condition.opcode) if condition else None
        words += ["if", constant or f"%{terminator.operands[0]}"]
    elif terminator.opcode != Op.Branch:
        words.append(op_name(terminator.opcode).removeprefix("Op").removesuffix("Value").lower())
    return " ".join(words)


def _edges(block: Block) -> Iterator[Edge]:
    if block.continue_target:
        yield Edge(block.id, block.continue_target, "continue")
    if block.terminator.opcode == Op.BranchConditional:
        for target, text in zip(block.successors, "TF", strict=True):
            yield Edge(block.id, target, text=text)
    else:
        yield from (Edge(block.id, target) for target in dict.fromkeys(block.successors))
    if block.merge_target:
        yield Edge(block.id, block.merge_target, "merge")
