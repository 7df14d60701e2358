"""How a step points at an instruction or an operand that has no id of its own."""

from typing import Self

import attrs

from spirv_ir import Instruction, Module
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import TERMINATORS
from spirv_transformations.preconditions import Inapplicable
from spirv_transformations.records import Id, Record


@attrs.frozen
class InstructionDescriptor(Record):
    """Names an instruction by an earlier id in its block, its opcode, and how many such to skip.

    Once earlier steps are deleted it may find another instruction than it was made for.
    """

    base_instruction_result_id: Id
    target_instruction_opcode: int
    num_opcodes_to_ignore: int = 0

    @classmethod
    def of(cls, instruction: Instruction) -> Self:
        """Describe an instruction in a block, from the nearest id at or before it."""
        block, skipped = instruction.home, -1
        for earlier in map(block.instructions.__getitem__, range(instruction.position, -1, -1)):
            skipped += earlier.opcode == instruction.opcode
            if earlier.result_id:
                return cls(earlier.result_id, instruction.opcode, skipped)
        return cls(block.id, instruction.opcode, skipped)

    def resolve(self, module: Module) -> Instruction:
        base = module[self.base_instruction_result_id]
        block, opcode = base.home, self.target_instruction_opcode
        to_skip = self.num_opcodes_to_ignore
        if opcode in TERMINATORS:
            start = len(block.instructions) - 1
        elif base is block.label:
            start = 0
        elif base.opcode == opcode and not to_skip:
            return base
        else:
            start = base.position
        instructions = block.instructions
        for position in range(start, len(instructions)):
            if instructions[position].opcode == opcode:
                if not to_skip:
                    return instructions[position]
                to_skip -= 1
        raise Inapplicable(f"stale descriptor: block %{block.id} has no {self}")

    def __str__(self) -> str:
        ordinal = f" number {self.num_opcodes_to_ignore + 1}" if self.num_opcodes_to_ignore else ""
        name = op_name(self.target_instruction_opcode)
        return f"{name}{ordinal} from %{self.base_instruction_result_id}"


@attrs.frozen
class IdUseDescriptor(Record):
    id_of_interest: Id
    enclosing_instruction: InstructionDescriptor
    in_operand_index: int

    def resolve(self, module: Module) -> Instruction:
        """The instruction that has the id as that operand."""
        user, index = self.enclosing_instruction.resolve(module), self.in_operand_index
        # A literal can equal the id by chance. spirv-fuzz would then overwrite the literal.
        if index not in user.id_positions or user.operands[index] != self.id_of_interest:
            raise Inapplicable(f"stale descriptor: there is no {self}")
        return user

    def __str__(self) -> str:
        place = f"operand {self.in_operand_index} of {self.enclosing_instruction}"
        return f"%{self.id_of_interest} as {place}"
