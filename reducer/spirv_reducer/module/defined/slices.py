"""The part of a module that its wrong value depends on, and the rest."""

from collections.abc import Iterable
from functools import cached_property

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.graphs import DominatorTree, Edges, closure, strong_components
from spirv_reducer.module.defined.dependences import Dependences
from spirv_reducer.module.defined.run import TracedRun
from spirv_reducer.module.edit import View
from spirv_reducer.module.passes.pieces import Pieces

_MOST_BITS = 4096
_ROOT = -1


class ModuleSlice:
    """Splits a module into what its roots depend on, and the rest. Edits do not change it."""

    def __init__(self, module: Module, run: TracedRun, roots: Iterable[Instruction]) -> None:
        self.run = run
        self.graph = Dependences(module, run)
        self.roots = list(roots)
        """The stores that give the wrong value."""
        self.inside = self.graph.slice(self.roots)
        self.pieces = pieces = Pieces(View(module, None, {}, ())).owners
        """All pieces of code, in the order of execution."""
        self.inside[module[run.entry_function]] = None
        self.outside = {piece: pieces[piece] for piece in pieces if piece not in self.inside}
        """The other pieces of code, each with the construct or the function around it."""

    def is_of(self, run: TracedRun, roots: list[Instruction]) -> bool:
        return run is self.run and roots == self.roots

    @cached_property
    def _nodes(self) -> list[Instruction]:
        return list(self.graph.links)

    @cached_property
    def _numbers(self) -> dict[Instruction, int]:
        return {instruction: number for number, instruction in enumerate(self._nodes)}

    @cached_property
    def _edges(self) -> Edges:
        numbers, links = self._numbers, self.graph.links
        return tuple((n, tuple(numbers[each] for each in links[i])) for i, n in numbers.items())

    @cached_property
    def cycles(self) -> list[list[Instruction]]:
        """The strongly connected components of the graph, each after those that it depends on."""
        return [[self._nodes[n] for n in each] for each in strong_components(self._edges)]

    @cached_property
    def cycle_of(self) -> dict[Instruction, list[Instruction]]:
        return {member: cycle for cycle in self.cycles for member in cycle}

    def reach(self, marked: Iterable[Instruction]) -> dict[Instruction, int]:
        """For each instruction, a bit for each marked one in its closure. Many are sampled."""
        listed = list(marked)
        bits = {i: 1 << n for n, i in enumerate(listed[:: len(listed) // _MOST_BITS + 1])}
        reached: dict[Instruction, int] = {}
        for cycle in self.cycles:
            union = 0
            for member in cycle:
                union |= bits.get(member, 0)
                for linked in self.graph.links[member]:
                    union |= reached.get(linked, 0)
            reached.update(dict.fromkeys(cycle, union))
        return reached

    @cached_property
    def input_dependent(self) -> set[Instruction]:
        """The instructions that depend on an input."""
        readers = filter(self.run.reads_input, self.run.memory.initial_reads)
        links, found = self.graph.links, set(readers)
        for cycle in self.cycles:
            if any(i in found or not found.isdisjoint(links[i]) for i in cycle):
                found.update(cycle)
        return found

    @cached_property
    def _dominators(self) -> DominatorTree:
        closure = self.graph.closure(self.roots)
        stores = (i for i in self.inside if i not in closure and i.opcode == Op.Store)
        tops = tuple(self._numbers[i] for i in (*self.roots, *stores, *self.outside))
        return DominatorTree(((_ROOT, tops), *self._edges))

    def exclusive_size(self, instruction: Instruction) -> int:
        """How many instructions go if this one does."""
        number, tree = self._numbers[instruction], self._dominators
        return tree.subtree_size(number) if number in tree else 1

    def with_dominators(self, instructions: Iterable[Instruction]) -> set[Instruction]:
        """These instructions, and those through which every path from a root leads to one."""
        parents = self._dominators.parents
        numbers = (self._numbers.get(each, _ROOT) for each in instructions)
        found = closure(numbers, lambda number: [parents.get(number, _ROOT)])
        return {self._nodes[number] for number in found if number != _ROOT}
