from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spirv_ir import Op, from_text
from spirv_ir.analysis import graphs
from spirv_ir.analysis.availability import is_available_at_use, is_available_before
from spirv_ir.analysis.control_flow import Nesting
from tests.support.graphs import blocks, diamond, loop

ENTRY = 4


@st.composite
def successor_lists(draw):
    """Any graph: with repeated edges, irreducible loops, and blocks unreachable or without exit."""
    labels = range(20, 20 + draw(st.integers(1, 9)))
    targets = st.lists(st.sampled_from(labels), max_size=3)
    return {label: draw(targets) for label in (ENTRY, *labels)}


def flow_of(graph):
    def branch(targets):
        cases = " ".join(f"{n} %{target}" for n, target in enumerate(targets[1:]))
        return f"OpSwitch %10 %{targets[0]} {cases}" if targets else "OpReturn"

    others = {label: branch(targets) for label, targets in graph.items() if label != ENTRY}
    return from_text(blocks(branch(graph[ENTRY]), others)).function(3).flow


def reached(graph, start, avoiding=None):
    found = [start] if start != avoiding else []
    for label in found:
        found += [t for t in dict.fromkeys(graph[label]) if t not in found and t != avoiding]
    return set(found)


def dominates(graph, above, below):
    return below in reached(graph, ENTRY) - reached(graph, ENTRY, avoiding=above)


@settings(max_examples=200)
@given(successor_lists())
def test_a_dominator_is_on_every_path_from_the_entry(graph):
    flow = flow_of(graph)
    assert set(flow.unreachable) == set(graph) - reached(graph, ENTRY)
    for above in graph:
        dominated = {below for below in graph if dominates(graph, above, below)}
        assert {below for below in graph if flow.dominates(above, below)} == dominated
        assert set(flow.dominators.subtree(above)) == dominated


@settings(max_examples=200)
@given(successor_lists())
def test_a_post_dominator_is_on_every_path_to_an_exit(graph):
    flow, exits = flow_of(graph), {label for label, targets in graph.items() if not targets}
    for below, above in product(graph, graph):
        expected = exits & reached(graph, above) and not exits & reached(graph, above, below)
        assert flow.post_dominates(below, above) == bool(expected)


@given(successor_lists(), st.data())
def test_dominators_with_more_edges_are_those_of_the_larger_graph(graph, data):
    labels = st.sampled_from(list(graph))
    more = data.draw(st.lists(st.tuples(labels, labels), max_size=3))
    tree = flow_of(graph).dominators_with_edges(more)
    larger = {a: [*graph[a], *(b for source, b in more if source == a)] for a in graph}
    for above, below in product(graph, graph):
        assert tree.dominates(above, below) == dominates(larger, above, below)


def test_answers_are_remembered_until_they_take_too_much_room(monkeypatch):
    monkeypatch.setattr(graphs, "_MOST_REMEMBERED_NODES", 10)
    graphs.forget_answers()
    tree = graphs.dominator_tree(((1, (2,)), (2, ())))
    assert graphs.dominator_tree(((1, (2,)), (2, ()))) is tree
    for root in range(3, 20):
        graphs.dominator_tree(((root, ()),))
    assert graphs.dominator_tree(((1, (2,)), (2, ()))) is not tree


def test_nesting_names_the_constructs_around_each_block():
    switch = "OpSelectionMerge %24 None; OpSwitch %10 %26; %26 = OpLabel; OpBranch %24"
    flow = from_text(loop(first=switch)).function(3).flow
    assert flow.structured_order == [4, 20, 21, 26, 24, 22, 25, 23]
    assert {label: flow.nesting(label) for label in flow.blocks} == {
        **dict.fromkeys((4, 20, 23), Nesting()),
        **dict.fromkeys((21, 24), Nesting(construct=20, loop=20)),
        26: Nesting(construct=21, loop=20, switch=21),
        **dict.fromkeys((22, 25), Nesting(construct=20, loop=20, in_continue=True)),
    }


def test_only_an_edit_of_the_branches_drops_the_analyses():
    module = from_text(diamond())
    function, branch = module.function(3), module.block(4).terminator
    flow = function.flow
    module.set_operand(branch, 0, 7)
    assert function.flow is flow
    assert flow.is_reachable(22)
    module.update(branch, opcode=Op.Branch, operands=[21])
    assert not function.flow.is_reachable(22)


VALUES = diamond(
    entry="%30 = OpNot %8 %10; %31 = OpNot %8 %10",
    left="%32 = OpNot %8 %10; OpBranch %23",
    merge="%33 = OpPhi %8 %10 %21 %10 %22; %34 = OpNot %8 %10",
)


@pytest.mark.parametrize(
    ("value", "point", "expected"),
    [(10, 30, True), (30, 31, True), (31, 30, False), (31, 31, False), (32, 34, False)],
)
def test_a_value_is_available_where_it_strictly_dominates(value, point, expected):
    module = from_text(VALUES)
    assert is_available_before(module, value, module[point]) == expected


def test_a_phi_uses_each_value_in_its_predecessor():
    module = from_text(VALUES)
    assert is_available_at_use(module, 32, module[33], 0)
    assert not is_available_at_use(module, 32, module[33], 2)
