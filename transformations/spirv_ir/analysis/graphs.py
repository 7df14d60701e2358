"""Dominance, order and components in a graph of numbers, computed by networkx.

Replay meets the same few graphs again and again, so answers are cached, and shared: do not change
them. networkx is imported when first needed, since that takes longer than most replays do.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    import networkx as nx

T = TypeVar("T")

Edges = tuple[tuple[int, tuple[int, ...]], ...]
"""Each node with its successors. The first node is the root."""

_OUTSIDE = 0  # an added root, such as the way out of a function; no id is 0
_MOST_REMEMBERED_NODES = 200_000  # for each question; a node takes some 300 bytes


def digraph(edges: Edges) -> "nx.DiGraph[int]":
    """Builds a graph in which each node keeps the order of its successors."""
    import networkx as nx

    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from([node for node, _ in edges])
    graph.add_edges_from([(node, target) for node, targets in edges for target in targets])
    return graph


class DominatorTree:
    """Dominance among the nodes that a root reaches. Other nodes are in no relation at all."""

    def __init__(self, edges: Edges) -> None:
        import networkx as nx

        root = edges[0][0]
        self.parents: dict[int, int] = nx.immediate_dominators(digraph(edges), root)
        self.parents.pop(root, None)  # Before 3.6, networkx makes the root its own parent.
        children: dict[int, list[int]] = {}
        for node, parent in self.parents.items():
            children.setdefault(parent, []).append(node)
        # In preorder a subtree is a run, so that dominance takes two comparisons.
        self._preorder: list[int] = []
        pending = [root]
        while pending:
            self._preorder.append(node := pending.pop())
            pending += children.get(node, ())
        self._first = {node: index for index, node in enumerate(self._preorder)}
        self._size = dict.fromkeys(self._preorder, 1)
        for node in self._preorder[:0:-1]:
            self._size[self.parents[node]] += self._size[node]

    def __contains__(self, node: int) -> bool:
        return node in self._first

    def dominates(self, above: int, below: int) -> bool:
        first = self._first
        if above not in first or below not in first:
            return False
        return 0 <= first[below] - first[above] < self._size[above]

    def subtree_size(self, node: int) -> int:
        return self._size[node]

    def subtree(self, node: int) -> list[int]:
        """The nodes that `node` dominates, each after its own dominators."""
        if node not in self._first:
            return []
        return self._preorder[self._first[node] : self._first[node] + self._size[node]]


class _Remembered(Generic[T]):
    """Caches answers, up to a limit on the total size of their graphs."""

    def __init__(self, compute: Callable[[Edges], T]) -> None:
        self._compute = compute
        self._answers: dict[Edges, T] = {}
        self._nodes = 0

    def __call__(self, edges: Edges) -> T:
        answer = self._answers.get(edges)
        if answer is None:
            if self._nodes > _MOST_REMEMBERED_NODES:
                self.forget()
            answer = self._answers[edges] = self._compute(edges)
            self._nodes += len(edges)
        return answer

    def forget(self) -> None:
        self._answers.clear()
        self._nodes = 0


dominator_tree = _Remembered(DominatorTree)


@_Remembered
def post_dominator_tree(edges: Edges) -> DominatorTree:
    """Builds the tree of post-dominance, which lacks the nodes that cannot reach an exit."""
    backwards = [(target, (node,)) for node, targets in edges for target in targets or (_OUTSIDE,)]
    return DominatorTree(((_OUTSIDE, ()), *backwards))


@_Remembered
def reverse_postorder(edges: Edges) -> list[int]:
    """Orders the nodes that the root reaches, by a search that tries successors in order."""
    import networkx as nx

    return list(nx.dfs_postorder_nodes(digraph(edges), edges[0][0]))[::-1]


def reachable(edges: Edges, starts: Iterable[int]) -> set[int]:
    """Returns the starts, and the nodes that they reach."""
    return set(reverse_postorder(((_OUTSIDE, tuple(starts)), *edges))[1:])


def closure(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> dict[T, None]:
    """Returns the starts and all that they lead to, in the order of their discovery.

    This is for relations such as the uses of ids, where building a graph would visit far more.
    """
    found = dict.fromkeys(starts)
    pending = list(found)
    while pending:
        for successor in successors(pending.pop()):
            if successor not in found:
                found[successor] = None
                pending.append(successor)
    return found


def strong_components(edges: Edges) -> list[list[int]]:
    """Lists the strongly connected components, each sorted, and after those that it reaches."""
    import networkx as nx

    graph = digraph(edges)
    finished = {node: place for place, node in enumerate(nx.dfs_postorder_nodes(graph))}
    components = [sorted(each) for each in nx.strongly_connected_components(graph)]
    return sorted(components, key=lambda each: max(map(finished.__getitem__, each)))


def forget_answers() -> None:
    for question in (dominator_tree, post_dominator_tree, reverse_postorder):
        question.forget()
