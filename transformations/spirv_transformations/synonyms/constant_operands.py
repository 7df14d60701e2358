"""The operands that SPIR-V requires to be constants."""

from collections.abc import Sequence
from functools import cache

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability
from spirv_ir.grammar import ENUMS, INSTRUCTIONS
from spirv_ir.literals import string_value
from spirv_ir.opcodes import ACCESS_CHAINS

_SCOPE_KINDS = ("IdScope", "IdMemorySemantics")
_CONSTANT_IMAGE_OPERANDS = ("ConstOffset", "ConstOffsets", "MakeTexelAvailable", "MakeTexelVisible")
_CONSTANT_POSITIONS = {
    Op.Variable: 1,
    Op.EmitStreamVertex: 0,
    Op.EndStreamPrimitive: 0,
    Op.GroupNonUniformQuadSwap: 2,
    Op.GroupNonUniformRotateKHR: 3,
    # The cluster size of a reduction.
    **dict.fromkeys(range(Op.GroupNonUniformIAdd, Op.GroupNonUniformLogicalXor + 1), 3),
}
_BROADCASTS = (Op.GroupNonUniformBroadcast, Op.GroupNonUniformQuadBroadcast)


def must_be_constant(module: Module, user: Instruction, index: int) -> bool:
    opcode, operands = user.opcode, user.operands
    if opcode in ACCESS_CHAINS:
        first = 1 if opcode in (Op.AccessChain, Op.InBoundsAccessChain) else 2
        return index >= first and leads_to_struct(module, operands[0], operands[first:index])
    if opcode == Op.ExtInst:
        return string_value(module[operands[0]].operands[0]).startswith("NonSemantic.Shader.Debug")
    if opcode == Op.ImageTexelPointer:
        image = module[module.type_of(operands[0]).operands[1]]
        return index == 2 and not image.operands[4]  # the sample, unless it is multisampled
    if opcode in _BROADCASTS and index == 2:
        return module.version < (1, 5)
    mask_position, kind = _kind_at(opcode, index)
    if kind in _SCOPE_KINDS or kind == "MemoryAccess":  # whose only ids are scopes
        return has_capability(module, Capability.Shader)
    if kind == "ImageOperands":
        parts = filter(None, ENUMS[kind].parts(operands[mask_position]))
        names = [part.name for part in parts for _ in part.operands]
        return names[index - mask_position - 1] in _CONSTANT_IMAGE_OPERANDS
    return _CONSTANT_POSITIONS.get(opcode) == index


def is_scope_or_semantics(opcode: int, index: int) -> bool:
    return _kind_at(opcode, index)[1] in _SCOPE_KINDS


def leads_to_struct(module: Module, pointer: int, indices: Sequence[int]) -> bool:
    """Whether these index ids lead from a pointer to a struct."""
    reached = module[module.type_of(pointer).operands[1]]
    for index in indices:
        member = 0
        if reached.opcode == Op.TypeStruct and module[index].opcode == Op.Constant:
            member = module[index].operands[0]
        if member not in reached.id_positions:
            return False
        reached = module[reached.operands[member]]
    return reached.opcode == Op.TypeStruct


@cache
def _kind_at(opcode: int, index: int) -> tuple[int, str]:
    """The position and kind of the grammar's operand. The last one covers all that follow."""
    kinds = INSTRUCTIONS[opcode].operands
    position = min(index, len(kinds) - 1)
    return position, kinds[position].rstrip("?*")
