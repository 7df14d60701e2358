"""What each instruction of a run depended on, through values, memory and control."""

from collections.abc import Container, Iterable, Iterator

from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.analysis.graphs import closure
from spirv_ir.analysis.types import is_pointer
from spirv_ir.editing import phi_pairs
from spirv_ir.opcodes import ABORTS, RETURNS
from spirv_reducer.module.defined.memory import Instructions
from spirv_reducer.module.defined.run import TracedRun

BARRIERS = frozenset({Op.ControlBarrier, Op.MemoryBarrier})
_AFFECTING_WHAT_FOLLOWS = RETURNS | ABORTS | BARRIERS | {Op.DemoteToHelperInvocation}


class Dependences:
    """Links each instruction to what it depended on. A merge instruction stands for its construct.

    To the run's `Flow` of values it adds control, and the very stores that each load read, if the
    trace has them. Code that is closed under these links computes the same values without the rest.
    """

    def __init__(self, module: Module, run: TracedRun) -> None:
        self._module, self._run, self._flow = module, run, run.flow
        self.owners: dict[Instruction, Instruction] = {}
        """For each instruction in a block, the construct or the function around it."""
        self.links: dict[Instruction, list[Instruction]] = {}
        for function in module.functions:
            self._add_function(function)
        self._addressing = {
            store: [self.owners[store], *self._values(store.operands[:1])]
            for store in run.memory.written
            if store.opcode == Op.Store
        }

    def closure(self, roots: Iterable[Instruction], leaves: Container[object] = ()) -> Instructions:
        """Returns the roots and all that they depend on, but does not look past `leaves`."""
        return closure(roots, lambda each: () if each in leaves else self.links.get(each, ()))

    def inputs(self, instruction: Instruction) -> list[Instruction]:
        """Its links, without the construct or the function around it."""
        owner = self.owners.get(instruction)
        return [each for each in self.links.get(instruction, ()) if each is not owner]

    def slice(self, roots: Iterable[Instruction]) -> Instructions:
        """The closure, and the stores just before and after those that it reads from.

        Those stores do not change what is right, but a compiler that misplaces a load sees them.
        """
        found, neighbours = self.closure(roots), self._run.memory.neighbours
        near = [s for i in found for s in neighbours.get(i, ()) if s in self._addressing]
        addressing = (each for store in near for each in self._addressing[store])
        return found | dict.fromkeys(near) | self.closure(addressing)

    def _add_function(self, function: Function) -> None:
        definition = function.definition
        self.links[definition] = self._flow.calls(function)
        for parameter in function.parameters:
            arguments = (each.result_id for each in self._flow.arguments(parameter))
            self.links[parameter] = [definition, *self._values(arguments)]
        for block in function.blocks:
            header = function.flow.nesting(block.id).construct
            around = (header and self._module.block(header).merge) or definition
            if block.id not in function.flow.structural_dominators:
                around, self.links[block.label] = block.label, [definition]
            for instruction in block.instructions:
                is_inside = block.is_loop_header or instruction is block.terminator
                owner = block.merge if is_inside and block.merge else around
                owner = self.owners[instruction] = around if owner is instruction else owner
                self.links[instruction] = [owner, *self._inputs(instruction, block)]
                if self._affects_what_follows(instruction, owner):
                    self.links[definition].append(instruction)

    def _affects_what_follows(self, instruction: Instruction, owner: Instruction) -> bool:
        is_plain_return = instruction.opcode in RETURNS and owner.opcode == Op.Function
        return (
            instruction.opcode in _AFFECTING_WHAT_FOLLOWS
            and not is_plain_return
            and self._run.has_run(instruction)
        )

    def _inputs(self, instruction: Instruction, block: Block) -> Iterator[Instruction]:
        module, opcode = self._module, instruction.opcode
        if instruction is block.merge:
            yield block.terminator
            yield from self._jumps(instruction)
        elif opcode == Op.Phi:
            for value, label in phi_pairs(instruction):
                is_taken = block.id in self._run.trace.branches.get(label, ())
                if is_taken or not self._run.has_run(instruction):
                    yield module.block(label).terminator
                    yield from self._values([value])
        elif opcode == Op.FunctionCall:
            yield from self._values(a for a in instruction.operands[1:] if is_pointer(module, a))
        elif opcode != Op.ReturnValue:
            yield from self._values(instruction.operand_ids)
            if self._run.memory.is_complete:
                yield from self._run.memory.sources.get(instruction, ())
            elif self._run.has_run(instruction):
                yield from self._flow.stores_read_by(instruction)

    def _jumps(self, merge: Instruction) -> Iterator[Instruction]:
        """The branches that cut a construct short. A loop keeps even the exits that never ran."""
        header, is_loop = merge.home, merge.opcode == Op.LoopMerge
        for label in merge.labels:
            for source in predecessors(self._module, label):
                is_exit = is_loop and label == header.merge_target
                is_nested = source.flow.nesting(source.id).construct != header.id
                is_jump = is_nested or len(source.successors) > 1
                if is_exit or (is_jump and label in self._run.trace.branches.get(source.id, ())):
                    yield source.terminator

    def _values(self, ids: Iterable[int]) -> Iterator[Instruction]:
        """The code that computes these ids. For a call, that includes what the callee returns."""
        for value in map(self._module.get, ids):
            if value and value.type_id and value.function and value.opcode != Op.Function:
                yield value
                if value.opcode == Op.FunctionCall:
                    yield from self._returned(value)

    def _returned(self, call: Instruction) -> Iterator[Instruction]:
        for ending in self._flow.returns(call):
            yield ending
            yield from self._values(ending.operands)
