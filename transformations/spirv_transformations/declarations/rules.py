"""What the steps that declare types and constants have in common."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.analysis.types import ARITHMETIC_CAPABILITIES, find_type, is_block
from spirv_ir.limits import MAX_TYPE_NESTING
from spirv_ir.opcodes import TYPES
from spirv_transformations import Context, Inapplicable, require
from spirv_transformations.common.type_parts import (
    holds_storage_only_numbers,
    part_types,
)


def require_undeclared(module: Module, opcode: int, *operands: int) -> None:
    """Require that a type is new. Only structs, arrays and pointers may be declared twice."""
    require(not find_type(module, opcode, *operands), "the type is declared already")


def require_width(module: Module, opcode: int, width: int) -> None:
    if width != 32:
        needed = require(ARITHMETIC_CAPABILITIES.get((opcode, width)), "there is no such width")
        require(has_capability(module, needed), "the width needs a capability")


def require_data_type(module: Module, type_id: int) -> None:
    opcode = module[type_id].opcode
    if opcode not in TYPES or opcode in (Op.TypeVoid, Op.TypeFunction):
        raise Inapplicable(f"%{type_id} is not a type of data")


def require_members(module: Module, *type_ids: int) -> None:
    """Require that a new array or struct may hold these types."""
    level = set(type_ids)
    for type_id in type_ids:
        require_data_type(module, type_id)
        require(not is_block(module, type_id), "a block cannot be nested")
    for _ in range(MAX_TYPE_NESTING):
        level = {part for type_id in level for part in part_types(module[type_id])}
        if not level:
            return
    raise Inapplicable("the type would be nested too deeply")


def require_values_allowed(module: Module, type_id: int) -> None:
    """Reject a type that can have neither constants nor undefined values."""
    require(not holds_storage_only_numbers(module, type_id), "the type is for storage only")


def declare_constant(
    module: Module, context: Context, constant: Instruction, is_irrelevant: bool
) -> None:
    module.declare(constant)
    if is_irrelevant:
        context.facts.mark_irrelevant(constant.result_id)
