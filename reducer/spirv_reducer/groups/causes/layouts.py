"""Giving buffers and images a plainer form, to see whether a failure needs their own."""

from spirv_ir import Instruction, Module, Op, Section, from_binary, to_binary
from spirv_ir.analysis.declarations import decoration, has_extension
from spirv_ir.analysis.types import scalar_type, vector_size
from spirv_ir.enums import Decoration, StorageClass
from spirv_ir.grammar import ENUMS, INSTRUCTIONS
from spirv_ir.literals import string_literal
from spirv_reducer.groups.causes.dependence import code_of
from spirv_reducer.groups.causes.retyping import component
from spirv_reducer.groups.causes.traits import image_of, unpadded_stride
from spirv_reducer.module.rewrite.building import Builder
from spirv_reducer.module.rewrite.replacements import declare

_STORAGE_BUFFERS = "SPV_KHR_storage_buffer_storage_class"
_WITH_ONE_FOR_EACH_DIMENSION = ("Grad", "ConstOffset", "Offset")


def column_major(binary: bytes) -> bytes:
    module = from_binary(binary)
    for each in module.section(Section.ANNOTATIONS):
        if each.opcode == Op.MemberDecorate and each.operands[2] == Decoration.RowMajor:
            module.set_operand(each, 2, Decoration.ColMajor)
    return to_binary(module)


def in_storage_buffers(binary: bytes, storage: int) -> bytes:
    """With the uniform buffers, or the push constants, as storage buffers."""
    module = from_binary(binary)
    if module.version < (1, 3) and not has_extension(module, _STORAGE_BUFFERS):
        module.declare(Instruction(Op.Extension, operands=(string_literal(_STORAGE_BUFFERS),)))
    for each in module.section(Section.ANNOTATIONS):
        if each.operands[1:] == (Decoration.BufferBlock,) and storage == StorageClass.Uniform:
            module.set_operand(each, 1, Decoration.Block)  # Its pointers change their class too.
    for each in list(module.section(Section.GLOBALS)):
        if each.opcode in (Op.TypePointer, Op.Variable) and each.operands[0] == storage:
            module.set_operand(each, 0, StorageClass.StorageBuffer)
            is_unbound = decoration(module, each.result_id, Decoration.Binding) is None
            if each.opcode == Op.Variable and is_unbound:
                bind_to_free_place(module, each.result_id)
    return to_binary(module)


def bind_to_free_place(module: Module, variable: int) -> None:
    decorations = (
        i.operands for i in module.section(Section.ANNOTATIONS) if i.opcode == Op.Decorate
    )
    last = max((each[2] for each in decorations if each[1] == Decoration.Binding), default=-1)
    for words in (Decoration.DescriptorSet, 0), (Decoration.Binding, last + 1):
        module.declare(Instruction(Op.Decorate, operands=(variable, *words)))


def without_padding(binary: bytes) -> bytes:
    """Only a storage buffer may have such arrays."""
    module = from_binary(in_storage_buffers(binary, StorageClass.Uniform))
    for each in module.section(Section.ANNOTATIONS):
        if each.opcode == Op.Decorate and each.operands[1] == Decoration.ArrayStride:
            stride = unpadded_stride(module, module[each.operands[0]])
            module.set_operand(each, 2, stride or each.operands[2])
    return to_binary(module)


def with_plain_images(binary: bytes) -> bytes:
    """With two dimensions and one layer for each image."""
    module = from_binary(binary)
    for each in code_of(module):
        if image_of(module, each) or each.opcode == Op.ImageTexelPointer:
            for position in _coordinates(each):
                module.set_operand(
                    each, position, _pair(Builder(module, each), each.operands[position])
                )
    for each in list(module.def_use.declared_with(Op.TypeImage)):
        sampled, _, is_depth, _, *rest = each.operands
        module.update(each, operands=(sampled, ENUMS["Dim"].numbers["2D"], is_depth, 0, *rest))
    return to_binary(module)


def _coordinates(access: Instruction) -> list[int]:
    """The positions of the operands that have a component for each dimension."""
    kinds = [kind.rstrip("?") for kind in INSTRUCTIONS[access.opcode].operands]
    if "ImageOperands" not in kinds:
        return [1] * (access.opcode == Op.ImageTexelPointer)
    found, position = [1], kinds.index("ImageOperands") + 1
    mask = access.operands[position - 1] if len(access.operands) >= position else 0
    for each in filter(None, ENUMS["ImageOperands"].parts(mask)):
        own = range(position, position := position + len(each.operands))
        found += own if each.name in _WITH_ONE_FOR_EACH_DIMENSION else ()
    return found


def _pair(builder: Builder, value: int) -> int:
    module, type_id = builder.module, builder.module[value].type_id
    parts = [component(builder, value, n % vector_size(module, type_id)) for n in range(2)]
    pair = declare(module, Op.TypeVector, 0, scalar_type(module, type_id), 2)
    if any(module[each].block for each in parts):
        return builder.value(Op.CompositeConstruct, pair, *parts)
    return declare(module, Op.ConstantComposite, pair, *parts)
