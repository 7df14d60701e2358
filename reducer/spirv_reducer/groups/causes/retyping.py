"""Giving a module or one instruction plainer types, to see whether a failure needs its own."""

import struct

from spirv_ir import Instruction, Module, Op, Section, from_binary, to_binary
from spirv_ir.analysis.types import scalar_type, vector_size
from spirv_ir.enums import StorageClass
from spirv_reducer.groups.causes.converting import is_number, value_operands, width_of, with_scalar
from spirv_reducer.groups.causes.dependence import code_of
from spirv_reducer.groups.causes.siblings import put_in_place
from spirv_reducer.module.rewrite.building import Builder, constant
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.replacements import declare
from spirv_reducer.module.rewrite.retyping import merge_types, replace_declaration

_FLOAT_FORMATS = {16: "<e", 64: "<d"}
_LARGEST_SINGLE = 3.4e38


def with_one_signedness(binary: bytes, is_signed: bool) -> bytes:
    """With all types of integer signed, or all unsigned. That changes no value."""
    module = from_binary(binary)
    draft = Draft(module)
    for old in list(module.def_use.declared_with(Op.TypeInt)):
        width, sign = old.operands
        if sign == is_signed:
            continue
        for each in module.users(old.result_id):
            if width < 32 and each.opcode in (Op.Constant, Op.SpecConstant):
                bits = each.operands[0] % (1 << width)
                extension = (1 << 32) - (1 << width) if is_signed and bits >> width - 1 else 0
                module.set_operand(each, 0, bits | extension)
        merge_types(draft, old, declare(module, Op.TypeInt, 0, width, int(is_signed)))
    return to_binary(module)


def all_at_32_bits(binary: bytes) -> bytes:
    """With numbers of no other width. It is invalid if a block's members then overlap."""
    module = from_binary(binary)
    draft = Draft(module)
    for opcode in (Op.TypeInt, Op.TypeFloat):
        for old in [
            each for each in module.def_use.declared_with(opcode) if each.operands[0] != 32
        ]:
            for each in module.users(old.result_id):
                if each.opcode in (Op.Constant, Op.SpecConstant):
                    module.set_operand(each, 0, _literal_of_32_bits(old, each.operands[0]))
            merge_types(draft, old, _type_of_32_bits(module, old.result_id))
    for each in code_of(module):
        if each.opcode in (Op.SConvert, Op.UConvert, Op.FConvert):
            is_same = module[each.operands[0]].type_id == each.type_id
            module.update(each, opcode=Op.CopyObject if is_same else Op.Bitcast)
    return to_binary(module)


def all_scalar(binary: bytes) -> bytes:
    """With its first component for each vector. It is invalid unless all code is by component."""
    module = from_binary(binary)
    draft, vectors = Draft(module), list(module.def_use.declared_with(Op.TypeVector))
    pointers = module.def_use.declared_with(Op.TypePointer)
    inputs = {each.operands[1] for each in pointers if each.operands[0] == StorageClass.Input}
    vectors = [each for each in vectors if each.result_id not in inputs]
    gone = {each.result_id for each in vectors}
    for each in code_of(module):
        is_extraction = (
            each.opcode == Op.CompositeExtract and module[each.operands[0]].type_id in gone
        )
        is_built = (
            each.opcode in (Op.CompositeConstruct, Op.CompositeInsert) and each.type_id in gone
        )
        if is_extraction or is_built:
            module.update(each, opcode=Op.CopyObject, operands=each.operands[:1])
    for each in list(module.section(Section.GLOBALS)):
        if each.opcode in (Op.ConstantComposite, Op.SpecConstantComposite) and each.type_id in gone:
            replace_declaration(draft, each, each.operands[0])
    for each in vectors:
        merge_types(draft, each, each.operands[0])
    return to_binary(module)


def at_32_bits(binary: bytes, value_id: int) -> bytes | None:
    module = from_binary(binary)
    value = module.get(value_id)
    if value is None or not is_number(module, value.type_id):
        return None
    builder = Builder(module, value)
    operands = {
        each: _resized(builder, each, _type_of_32_bits(module, module[each].type_id))
        for each in value_operands(module, value)
    }
    narrow = _type_of_32_bits(module, value.type_id)
    result = builder.value(value.opcode, narrow, *value.renamed_operands(operands))
    put_in_place(module, value, _resized(builder, result, value.type_id))
    return to_binary(module)


def by_component(binary: bytes, value_id: int) -> bytes:
    """With one instruction for each component of a vector."""
    module = from_binary(binary)
    value = module[value_id]
    builder, scalar = Builder(module, value), scalar_type(module, value.type_id)
    parts = []
    for n in range(vector_size(module, value.type_id)):
        operands = {each: component(builder, each, n) for each in value_operands(module, value)}
        parts.append(builder.value(value.opcode, scalar, *value.renamed_operands(operands)))
    module.update(value, opcode=Op.CompositeConstruct, operands=parts)
    return to_binary(module)


def _literal_of_32_bits(scalar: Instruction, bits: int) -> int:
    width = scalar.operands[0]
    if scalar.opcode == Op.TypeInt or width not in _FLOAT_FORMATS:
        return int(bits) & 0xFFFFFFFF
    (value,) = struct.unpack(_FLOAT_FORMATS[width], bits.to_bytes(8, "little")[: width // 8])
    value = max(-_LARGEST_SINGLE, min(value, _LARGEST_SINGLE))
    return int.from_bytes(struct.pack("<f", value), "little")


def _type_of_32_bits(module: Module, type_id: int) -> int:
    if width_of(module, type_id) == 32:
        return type_id
    scalar = module[scalar_type(module, type_id)]
    return with_scalar(
        module, type_id, declare(module, scalar.opcode, 0, 32, *scalar.operands[1:2])
    )


def _resized(builder: Builder, value: int, type_id: int) -> int:
    module = builder.module
    if module[value].type_id == type_id:
        return value
    if module[scalar_type(module, type_id)].opcode == Op.TypeFloat:
        return builder.value(Op.FConvert, type_id, value)
    if module[value].opcode == Op.Constant:  # A constant stays one, since a fault may need that.
        return constant(module, type_id, module[value].operands)
    return builder.value(Op.SConvert, type_id, value)


def component(builder: Builder, value: int, number: int) -> int:
    module, vector = builder.module, builder.module[value]
    scalar = scalar_type(module, vector.type_id)
    if scalar == vector.type_id:
        return value
    if vector.opcode == Op.ConstantNull:
        return constant(module, scalar)
    is_built = vector.opcode in (Op.ConstantComposite, Op.CompositeConstruct)
    if is_built and len(vector.operands) == vector_size(module, vector.type_id):
        return vector.operands[number]
    return builder.value(Op.CompositeExtract, scalar, value, number)
