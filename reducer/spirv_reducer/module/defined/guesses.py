"""What the checks so far suggest about each instruction of a slice."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from spirv_ir import Instruction, Op
from spirv_ir.opcodes import ACCESS_CHAINS
from spirv_reducer.module.defined.memory import Instructions
from spirv_reducer.module.defined.slices import ModuleSlice
from spirv_reducer.module.passes.relevance import Link, spread
from spirv_reducer.search.guesses import SHARING, STRONG_LINK, WEAK_LINK


class Guesses:
    """Rates the instructions of a slice, given those without which the bug went away."""

    def __init__(self, sliced: ModuleSlice, needed: Iterable[Instruction]) -> None:
        self._slice = sliced
        self._needed = list(needed)

    @cached_property
    def kept(self) -> Instructions:
        """The slice, and what the needed code outside it depends on."""
        sliced = self._slice
        return sliced.inside | sliced.graph.closure(i for i in self._needed if i in sliced.outside)

    @cached_property
    def protected(self) -> set[Instruction]:
        """The needed instructions, and those whose deletion would take one of them along."""
        return self._slice.with_dominators(self._needed)

    def relevance(self, instruction: Instruction) -> float:
        """Returns 1 at the wrong value and at what is needed, and less with each link."""
        return self._relevance.get(instruction, 0)

    @cached_property
    def _relevance(self) -> dict[Instruction, float]:
        return spread([(each, 1.0) for each in (*self._slice.roots, *self._needed)], self._links)

    def _links(self, instruction: Instruction) -> Iterator[Link]:
        graph = self._slice.graph
        owner, inputs = graph.owners.get(instruction), graph.inputs(instruction)
        data = {i for i in inputs if i.opcode not in ACCESS_CHAINS and i.opcode != Op.Variable}
        if instruction.opcode == Op.Phi:
            data = {i for i in data if i.type_id}
        for each in inputs:
            yield each, STRONG_LINK / len(data) ** SHARING if each in data else WEAK_LINK
        if owner:
            yield owner, STRONG_LINK if owner.opcode == Op.LoopMerge else WEAK_LINK
        for store in self._slice.run.memory.neighbours.get(instruction, ()):
            yield store, WEAK_LINK
