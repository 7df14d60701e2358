"""A function's control-flow graph: reachability, dominance and structured constructs."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, Protocol, TypeVar

from spirv_ir.analysis import graphs
from spirv_ir.analysis.graphs import DominatorTree, Edges


class BasicBlock(Protocol):
    """What the analyses read of a block."""

    @property
    def id(self) -> int: ...
    @property
    def successors(self) -> tuple[int, ...]: ...
    @property
    def merge_labels(self) -> tuple[int, ...]: ...
    @property
    def ends_in_switch(self) -> bool: ...


B = TypeVar("B", bound=BasicBlock)


class Nesting(NamedTuple):
    """The headers of the innermost constructs around a block; 0 where there is none.

    A header and its merge block belong to the construct around theirs.
    """

    construct: int = 0
    loop: int = 0
    switch: int = 0  # only one inside that loop counts
    in_continue: bool = False  # in the continue construct of that loop


_OUTSIDE = Nesting()


class ControlFlow(Generic[B]):
    """The analyses of one function, over block labels. Each is computed when first asked for."""

    def __init__(self, blocks: Sequence[B]) -> None:
        self.blocks: Mapping[int, B] = {block.id: block for block in blocks}
        self.entry = blocks[0].id

    @cached_property
    def edges(self) -> Edges:
        """Each block with its branch targets. A merge instruction makes no edge."""
        return tuple([(label, block.successors) for label, block in self.blocks.items()])

    @cached_property
    def structural_edges(self) -> Edges:
        """Each header's edges to its merge block and continue target, then the branch edges."""
        merges = self._merges
        return tuple([(label, merges.get(label, ()) + targets) for label, targets in self.edges])

    @cached_property
    def dominators(self) -> DominatorTree:
        return graphs.dominator_tree(self.edges)

    def dominators_with_edges(self, more: Iterable[tuple[int, int]]) -> DominatorTree:
        """Returns the tree with these edges added: the same object, if they change nothing."""
        tree, more = self.dominators, list(more)
        if all(a not in tree or tree.dominates(tree.parents.get(b, 0), a) for a, b in more):
            return tree
        return graphs.dominator_tree((*self.edges, *((a, (b,)) for a, b in more)))

    @cached_property
    def structural_dominators(self) -> DominatorTree:
        """Dominance as the specification's rules for structured control flow use it."""
        return graphs.dominator_tree(self.structural_edges)

    @cached_property
    def post_dominators(self) -> DominatorTree:
        """The tree of post-dominance. It lacks blocks that cannot reach the function's end."""
        return graphs.post_dominator_tree(self.edges)

    @cached_property
    def unreachable(self) -> list[int]:
        return [label for label in self.blocks if label not in self.dominators]

    def is_reachable(self, label: int) -> bool:
        return label == self.entry or label in self.dominators

    def dominates(self, above: int, below: int) -> bool:
        return self.dominators.dominates(above, below)

    def post_dominates(self, below: int, above: int) -> bool:
        return self.post_dominators.dominates(below, above)

    @cached_property
    def structured_order(self) -> list[int]:
        """Blocks in an order in which each construct is a run, followed by its merge block."""
        return graphs.reverse_postorder(self.structural_edges)

    def nesting(self, label: int) -> Nesting:
        return self._nestings.get(label, _OUTSIDE)

    def in_any_continue(self, label: int) -> bool:
        """Whether a block is in the continue construct of any loop around it."""
        while label and not self.nesting(label).in_continue:
            label = self.nesting(label).loop
        return label != 0

    @cached_property
    def _merges(self) -> dict[int, tuple[int, ...]]:
        """The labels that each header's merge instruction names."""
        blocks = self.blocks.items()
        return {label: labels for label, block in blocks if (labels := block.merge_labels)}

    @cached_property
    def _nestings(self) -> dict[int, Nesting]:
        nestings, merges, current = {}, self._merges, _OUTSIDE
        open_constructs: list[tuple[int, Nesting]] = []  # the merge block, and what resumes there
        for label in self.structured_order:
            if open_constructs and open_constructs[-1][0] == label:
                current = open_constructs.pop()[1]
            if current.loop and merges[current.loop][1] == label:
                current = current._replace(in_continue=True)
            nestings[label] = current
            if (merge := merges.get(label)) is None:
                continue
            open_constructs.append((merge[0], current))
            if len(merge) == 2:  # a loop also names its continue target
                current = Nesting(label, label, 0, merge[1] == label)
                if current.in_continue:
                    nestings[label] = nestings[label]._replace(in_continue=True)
            else:
                switch = label if self.blocks[label].ends_in_switch else current.switch
                current = Nesting(label, current.loop, switch, current.in_continue)
        return nestings
