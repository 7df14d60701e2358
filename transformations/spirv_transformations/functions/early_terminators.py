"""Functions that do nothing but end the invocation."""

from spirv_ir import Module, Op
from spirv_ir.analysis.types import find_type
from spirv_transformations.preconditions import require

EARLY_TERMINATORS = (Op.Kill, Op.Unreachable, Op.TerminateInvocation)


def wrapper_type(module: Module) -> int:
    found = find_type(module, Op.TypeFunction, find_type(module, Op.TypeVoid))
    return require(found, "there is no type for a void function without parameters")
