"""How likely each instruction of a slice is to be needed."""

from collections.abc import Iterator

from spirv_ir import Instruction, Op
from spirv_ir.opcodes import ACCESS_CHAINS, TERMINATORS
from spirv_reducer.module.defined.slices import Slice
from spirv_reducer.module.edit import View
from spirv_reducer.module.passes.relevance import Link, spread

_MOVING = {
    *(Op.Load, Op.Store, Op.Bitcast, Op.CopyObject, Op.FunctionParameter, Op.FunctionCall),
    *(Op.CompositeExtract, Op.CompositeConstruct, Op.CompositeInsert, Op.VectorShuffle),
    *(Op.LoopMerge, Op.SelectionMerge, Op.Phi, *TERMINATORS),
}
_SHARES_OF_OWNERS: dict[int, float] = {Op.LoopMerge: 0.7, Op.SelectionMerge: 0.2}


def relevance(view: View, sliced: Slice) -> dict[Instruction, float]:
    """It is 1 at the wrong value and at what is known to be needed, and fades from there."""
    graph, neighbours = sliced.graph, sliced.run.memory.neighbours

    def links(instruction: Instruction) -> Iterator[Link]:
        owner = graph.owners.get(instruction)
        inputs = [i for i in graph.links.get(instruction, ()) if i is not owner]
        data = [i for i in inputs if i.opcode not in ACCESS_CHAINS and i.opcode != Op.Variable]
        if instruction.opcode == Op.Phi:
            data = [i for i in data if i.type_id]
        strength = 0.9 if instruction.opcode in _MOVING else 0.65
        for each in inputs:
            yield each, strength / len(set(data)) ** 0.6 if each in data else 0.4
        if owner:
            yield owner, _SHARES_OF_OWNERS.get(owner.opcode, 0.2)
        for store in neighbours.get(instruction, ()):
            yield store, 0.4

    return spread([(each, 1.0) for each in (*sliced.roots, *view.needed)], links)
