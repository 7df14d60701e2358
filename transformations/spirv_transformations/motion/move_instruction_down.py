from collections.abc import Iterator

import attrs

from spirv_ir import Module
from spirv_ir.analysis.availability import can_insert_before
from spirv_ir.opcodes import ATOMICS
from spirv_transformations import Context, InstructionDescriptor, Transformation, require
from spirv_transformations.motion.effects import NO_EFFECTS, Effects, effects_of


@attrs.frozen
class MoveInstructionDown(Transformation):
    """Swap an instruction with the next one."""

    instruction: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        moved = self.instruction.resolve(module)
        effects = require(effects_of(module, moved), "the instruction's effects are unknown")
        position = moved.position
        following = moved.home.instructions[position + 1 : position + 3]
        require(
            len(following) == 2 and can_insert_before(following[1]),
            "nothing can come after the next instruction",
        )
        passed = following[0]
        require(moved.result_id not in passed.operand_ids, "the next instruction uses the result")
        if effects != NO_EFFECTS:
            others = require(
                effects_of(module, passed), "the next instruction's effects are unknown"
            )
            require(_commute(context, effects, others), "the order of the instructions matters")

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        moved = self.instruction.resolve(module)
        pair = (moved, moved.home.instructions[moved.position + 1])
        if any(i.opcode in ATOMICS for i in pair) and all(
            effects_of(module, i) != NO_EFFECTS for i in pair
        ):
            yield "an atomic operation may order the accesses around it"

    def apply(self, module: Module, context: Context) -> None:
        moved = self.instruction.resolve(module)
        block, position = moved.home, moved.position
        module.remove(moved)
        module.insert(block, position + 1, moved)


def _commute(context: Context, first: Effects, second: Effects) -> bool:
    """Whether two instructions can swap. Pointers may alias, unless a pointee is irrelevant."""
    if first.is_barrier or second.is_barrier:
        return NO_EFFECTS in (first, second)
    is_irrelevant = context.facts.has_irrelevant_pointee
    if is_irrelevant(first.writes) or is_irrelevant(second.writes):
        return True
    return not any(
        writer.writes and (other.writes or (other.reads and not is_irrelevant(other.reads)))
        for writer, other in ((first, second), (second, first))
    )
