"""Kinds of instruction, and the names by which the specifications' lists refer to them."""

from spirv_ir import Instruction, Op
from spirv_ir.grammar import EXTENDED_SETS, INSTRUCTIONS, op_name

HANDING_ON = frozenset(
    {
        *(Op.EmitVertex, Op.EndPrimitive, Op.EmitStreamVertex, Op.EndStreamPrimitive),
        *(Op.SetMeshOutputsEXT, Op.EmitMeshTasksEXT, Op.TraceRayKHR, Op.ExecuteCallableKHR),
        *(Op.ReportIntersectionKHR, Op.IgnoreIntersectionKHR, Op.TerminateRayKHR),
    }
)
"""The instructions that make an output without a store."""
RAY_QUERIES = frozenset(
    number for name, number in INSTRUCTIONS.numbers.items() if name.startswith("OpRayQuery")
)
WITH_STAGE_STATE = HANDING_ON | RAY_QUERIES
"""What these do depends on how many of their kind have run."""


def operation_name(instruction: Instruction) -> str:
    """Such as "FAdd" or, for GLSL.std.450, which is the only set that runs, "FMin"."""
    if instruction.opcode == Op.ExtInst:
        return EXTENDED_SETS["GLSL.std.450"][instruction.operands[1]].name
    return op_name(instruction.opcode).removeprefix("Op")
