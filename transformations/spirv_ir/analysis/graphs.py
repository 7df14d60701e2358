"""Dominance and order in a graph of labels.

Replay meets the same few graphs again and again, so answers are cached, and shared: do not change
them. networkx has these algorithms, but importing it takes longer than most replays do.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")

Edges = tuple[tuple[int, tuple[int, ...]], ...]
"""Each node with its successors. The first node is the root."""

_EXIT = 0  # stands for leaving the function; no label is 0
_MOST_REMEMBERED_NODES = 200_000  # for each question; a node takes some 300 bytes


class Graph:
    """A directed graph without repeated edges."""

    def __init__(self, edges: Iterable[tuple[int, tuple[int, ...]]]) -> None:
        self._successors: dict[int, list[int]] = {}
        self._predecessors: dict[int, list[int]] = {}
        for node, targets in edges:
            distinct = dict.fromkeys(targets) if len(targets) > 1 else targets
            self._successors.setdefault(node, []).extend(distinct)
            for target in distinct:
                self._successors.setdefault(target, [])
                self._predecessors.setdefault(target, []).append(node)

    @property
    def edges(self) -> Iterator[tuple[int, int]]:
        return ((node, target) for node, targets in self._successors.items() for target in targets)

    def predecessors(self, node: int) -> list[int]:
        return self._predecessors.get(node, [])

    def depth_first(self, root: int) -> tuple[dict[int, int], list[int]]:
        """Each node's parent in the search, in preorder, and the nodes in postorder."""
        successors, parents, postorder = self._successors, {root: root}, []
        path = [(root, iter(successors.get(root, ())))]
        while path:
            node, untried = path[-1]
            for target in untried:
                if target not in parents:
                    parents[target] = node
                    path.append((target, iter(successors[target])))
                    break
            else:
                postorder.append(node)
                path.pop()
        return parents, postorder


def _immediate_dominators(graph: Graph, root: int) -> dict[int, int]:
    """For each node but the root, in reverse postorder. This is the Semi-NCA algorithm."""
    search_parents, postorder = graph.depth_first(root)
    nodes = list(search_parents)
    numbers = {node: number for number, node in enumerate(nodes)}  # in preorder
    dominators = [numbers[parent] for parent in search_parents.values()]
    ancestors, semidominators = dominators.copy(), dominators.copy()
    least = dominators.copy()  # the least semidominator from a node up to its entry in `ancestors`
    for current in range(len(nodes) - 1, 0, -1):
        for predecessor in graph.predecessors(nodes[current]):
            source = numbers.get(predecessor, current)
            if source > current:
                _compress_path(source, current, ancestors, least)
                source = least[source]
            if source < semidominators[current]:
                semidominators[current] = least[current] = source
    for current in range(1, len(nodes)):
        while dominators[current] > semidominators[current]:
            dominators[current] = dominators[dominators[current]]
    return {node: nodes[dominators[numbers[node]]] for node in postorder[-2::-1]}


def _compress_path(node: int, limit: int, ancestors: list[int], least: list[int]) -> None:
    """Point `node` and its ancestors past all that are numbered above `limit`."""
    path = []
    while ancestors[node] > limit:
        path.append(node)
        node = ancestors[node]
    for below in reversed(path):
        least[below] = min(least[below], least[ancestors[below]])
        ancestors[below] = ancestors[node]


class DominatorTree:
    """Dominance among the nodes that a root reaches. Other nodes are in no relation at all."""

    def __init__(self, graph: Graph, root: int) -> None:
        self.parents = _immediate_dominators(graph, root)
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
    """Like `functools.cache`, but limited by the size of the graphs, not by their number."""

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


@_Remembered
def dominator_tree(edges: Edges) -> DominatorTree:
    return DominatorTree(Graph(edges), edges[0][0])


@_Remembered
def post_dominator_tree(edges: Edges) -> DominatorTree:
    """Nodes that cannot reach one without successors are absent."""
    backwards = Graph(
        (target, (node,)) for node, targets in edges for target in targets or (_EXIT,)
    )
    return DominatorTree(backwards, _EXIT)


@_Remembered
def reverse_postorder(edges: Edges) -> list[int]:
    """Of a depth-first search that tries each node's successors in order."""
    _, postorder = Graph(edges).depth_first(edges[0][0])
    return postorder[::-1]


def forget_answers() -> None:
    for question in (dominator_tree, post_dominator_tree, reverse_postorder):
        question.forget()
