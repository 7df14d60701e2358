"""Whether made-up specialisation values leave a module valid.

A driver may do anything with a module that is invalid once it is specialised, and spirv-val does
not look at what depends on such constants.
"""

import math
from collections.abc import Iterator

from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.plan import UnsupportedError
from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.graphs import closure
from spirv_ir.enums import BuiltIn, Decoration
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import ATOMICS

_LONGEST_ARRAY = 1 << 14
_LARGEST_WORKGROUP = 1024
_DIVISIONS = (Op.UDiv, Op.SDiv, Op.UMod, Op.SMod, Op.SRem)
_OF_CONSTANTS = (Op.SpecConstantOp, Op.SpecConstantComposite)
_OF_ARRAYS = (Op.TypeArray, Op.TypeStruct)
_BY_LENGTH = (
    Op.CompositeConstruct,
    Op.CompositeExtract,
    Op.CompositeInsert,
    Op.ConstantComposite,
    Op.SpecConstantComposite,
    Op.CopyLogical,
)
_RULED = (*ATOMICS, Op.ControlBarrier, Op.MemoryBarrier, Op.ExecutionModeId, Op.DecorateId)


def is_sound(specialised: Module, given: Module) -> bool:
    """`given` is the same module with the values that it is known to be valid for."""
    changed = [
        each
        for each in specialised.section(Section.GLOBALS)
        if each.result_id
        and (each.opcode, each.operands)
        != (given[each.result_id].opcode, given[each.result_id].operands)
    ]

    def users(each: Instruction) -> Iterator[Instruction]:
        return (user for user in specialised.users(each.result_id) if user.opcode in _OF_CONSTANTS)

    try:
        return all(_is_sound(specialised, given, each) for each in closure(changed, users))
    except (UnsupportedError, ArithmeticError):
        return False


def _is_sound(module: Module, given: Module, constant: Instruction) -> bool:
    if constant.opcode == Op.SpecConstantOp and constant.operands[0] in _DIVISIONS:
        constant_value(module, constant.result_id)
    if decoration(module, constant.result_id, Decoration.BuiltIn) == (BuiltIn.WorkgroupSize,):
        return _is_workgroup(module, constant.operands)
    return all(_allows(module, given, user, constant) for user in module.users(constant.result_id))


def _allows(module: Module, given: Module, user: Instruction, constant: Instruction) -> bool:
    if user.opcode == Op.TypeArray:
        length, before = (constant_value(each, constant.result_id) for each in (module, given))
        return length == before or (0 < length <= _LONGEST_ARRAY and _may_resize(module, user))
    if user.opcode == Op.ExecutionModeId and len(user.operands) == 5:
        return _is_workgroup(module, user.operands[2:])
    if user.opcode in ATOMICS:
        return constant.result_id not in user.operands[1:3]
    name = op_name(user.opcode)
    if name.startswith("OpImage"):  # Offsets and components must be within limits.
        return constant.result_id == user.operands[1]
    if name.startswith("OpGroup"):
        return constant.result_id != user.operands[0]
    return user.opcode not in _RULED


def _is_workgroup(module: Module, sizes: tuple[int, ...]) -> bool:
    return 0 < math.prod(constant_value(module, each) for each in sizes) <= _LARGEST_WORKGROUP


def _may_resize(module: Module, array: Instruction) -> bool:
    """Not if offsets or strides were laid out around it, or its elements are counted out."""

    def holders(each: Instruction) -> Iterator[Instruction]:
        return (user for user in module.users(each.result_id) if user.opcode in _OF_ARRAYS)

    types = closure([array], holders)
    if decoration(module, array.result_id, Decoration.ArrayStride) and not all(
        holder.opcode == Op.TypeStruct
        and holder.operands.index(each.result_id) + 1 == len(holder.operands)
        for each in types
        for holder in holders(each)
    ):
        return False
    values = [
        v for each in types for v in module.users(each.result_id) if v.type_id == each.result_id
    ]
    uses = [*values, *(user for each in values for user in module.users(each.result_id))]
    return not any(each.opcode in _BY_LENGTH for each in uses)
