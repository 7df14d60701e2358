"""Placing a structured control-flow graph in rows.

An edge that passes rows takes a straight lane through them. Each row inherits its order from the
row above, which is enough to keep nested constructs from crossing.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from spirv_reducer.report.graph import Edge, Graph

Point = tuple[float, float]

NODE_HEIGHT = 22
MARGIN = 26
_ROW_HEIGHT = NODE_HEIGHT + 26
_NODE_GAP, _LANE_GAP, _PORT_GAP = 20, 13, 20
_SWEEPS = 3


class Layout(NamedTuple):
    width: float
    height: float
    centres: dict[int, Point]
    routes: list[tuple[Edge, list[Point]]]
    """Each from its source to its target. An edge from a node to itself has none."""


class _Slot:
    """A node, or with no width a lane."""

    def __init__(self, rows: range, width: float = 0) -> None:
        self.rows = rows
        self.width = width
        self.x = 0.0
        self.left: list[_Slot] = []
        self.right: list[_Slot] = []
        self.above: list[_Slot] = []
        self.below: list[_Slot] = []

    def distance_to(self, other: "_Slot") -> float:
        gap = _NODE_GAP if self.width and other.width else _LANE_GAP
        return (self.width + other.width) / 2 + gap


def lay_out(graph: Graph, widths: Mapping[int, float]) -> Layout:
    ranks = _ranks(graph)
    nodes = {label: _Slot(range(rank, rank + 1), widths[label]) for label, rank in ranks.items()}
    # A back edge is laid out as if it ran downwards, to the left of the others.
    edges = sorted(graph.edges, key=lambda edge: ranks[edge.target] > ranks[edge.source])
    chains = [(e, _chain(nodes[e.source], nodes[e.target])) for e in edges if e.source != e.target]
    slots = list(dict.fromkeys([*nodes.values(), *(s for _, chain in chains for s in chain)]))
    _order(slots)
    _spread(slots)
    shift = MARGIN - min(slot.x - slot.width / 2 for slot in slots)
    for slot in slots:
        slot.x += shift
    routes = _routes([chain for _, chain in chains])
    return Layout(
        max(slot.x + slot.width / 2 for slot in slots) + MARGIN,
        _top(max(ranks.values())) + NODE_HEIGHT + MARGIN / 2,
        {label: (nodes[label].x, _top(rank) + NODE_HEIGHT / 2) for label, rank in ranks.items()},
        [
            (edge, route if ranks[edge.source] < ranks[edge.target] else route[::-1])
            for (edge, _), route in zip(chains, routes, strict=True)
        ],
    )


def _top(row: int) -> float:
    return MARGIN / 2 + row * _ROW_HEIGHT


def _ranks(graph: Graph) -> dict[int, int]:
    """Each node's row: below what leads to it and, if a header names it, below that construct."""
    places = {label: place for place, label in enumerate(graph.nodes)}
    spans: list[list[slice]] = [[] for _ in places]
    for edge in graph.edges:
        first, last = sorted((places[edge.source], places[edge.target]))
        if first != last:
            spans[last].append(slice(first, first + 1 if edge.kind == "branch" else last))
    ranks: list[int] = []
    for earlier in spans:
        ranks.append(max((max(ranks[span]) + 1 for span in earlier), default=0))
    return dict(zip(places, ranks, strict=True))


def _chain(one: _Slot, other: _Slot) -> list[_Slot]:
    """The slots that an edge joins, from the top down."""
    top, bottom = sorted((one, other), key=lambda slot: slot.rows.start)
    between = range(top.rows.stop, bottom.rows.start)
    chain = [top, _Slot(between), bottom] if between else [top, bottom]
    for upper, lower in itertools.pairwise(chain):
        upper.below.append(lower)
        lower.above.append(upper)
    return chain


def _order(slots: list[_Slot]) -> None:
    """Give each slot its neighbours."""
    row: list[_Slot] = []
    for number in range(max(slot.rows.stop for slot in slots)):
        arrivals: dict[_Slot, list[int]] = {slot: [] for slot in slots if number in slot.rows}
        leaving = (s for slot in row for s in ([slot] if slot in arrivals else slot.below))
        for place, slot in enumerate(leaving):
            arrivals[slot].append(place)
        row = sorted(arrivals, key=lambda slot: _mean(arrivals[slot] or [math.inf]))
        for left, right in itertools.pairwise(row):
            left.right.append(right)
            right.left.append(left)


def _spread(slots: list[_Slot]) -> None:
    """Start midway between packing left and packing right, then straighten the edges."""
    in_order = list(TopologicalSorter({slot: slot.left for slot in slots}).static_order())
    low: dict[_Slot, float] = {}
    high: dict[_Slot, float] = {}
    for slot in in_order:
        low[slot] = max((low[s] + slot.distance_to(s) for s in slot.left), default=slot.width / 2)
    for slot in reversed(in_order):
        high[slot] = min(
            (high[s] - slot.distance_to(s) for s in slot.right), default=-slot.width / 2
        )
        slot.x = (low[slot] + high[slot]) / 2
    for slot in slots * _SWEEPS:
        joined = slot.above + slot.below
        pulling = [s for s in joined if s.width] or joined or [slot]
        slot.x = min(
            [_mean([s.x for s in pulling]), *(s.x - slot.distance_to(s) for s in slot.right)]
        )
        slot.x = max([slot.x, *(s.x + slot.distance_to(s) for s in slot.left)])


def _routes(chains: list[list[_Slot]]) -> list[list[Point]]:
    starts = _ports([(chain[0], chain[1]) for chain in chains])
    ends = _ports([(chain[-1], chain[-2]) for chain in chains])
    routes = []
    for (top, *lanes, bottom), start, end in zip(chains, starts, ends, strict=True):
        route = [(start, _top(top.rows.start) + NODE_HEIGHT)]
        for lane in lanes:
            route += [(lane.x, _top(lane.rows[0])), (lane.x, _top(lane.rows[-1]) + NODE_HEIGHT)]
        routes.append([*route, (end, _top(bottom.rows.start))])
    return routes


def _ports(links: list[tuple[_Slot, _Slot]]) -> list[float]:
    """Where each link meets its node, given the slot at its other end."""
    by_node: dict[_Slot, list[int]] = {}
    for index in sorted(range(len(links)), key=lambda index: links[index][1].x):
        by_node.setdefault(links[index][0], []).append(index)
    ports = [0.0] * len(links)
    for node, indices in by_node.items():
        gap = min(_PORT_GAP, node.width / len(indices))
        for place, index in enumerate(indices):
            ports[index] = node.x + gap * (place - (len(indices) - 1) / 2)
    return ports


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)  # `statistics` takes longer to import than a report to write
