"""The names by which the specifications' lists refer to instructions."""

from spirv_ir import Instruction, Op
from spirv_ir.grammar import EXTENDED_SETS, op_name


def operation_name(instruction: Instruction) -> str:
    """Such as "FAdd" or, for GLSL.std.450, which is the only set that runs, "FMin"."""
    if instruction.opcode == Op.ExtInst:
        return EXTENDED_SETS["GLSL.std.450"][instruction.operands[1]].name
    return op_name(instruction.opcode).removeprefix("Op")
