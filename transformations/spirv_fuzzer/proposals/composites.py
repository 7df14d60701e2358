"""Proposals that build composites around values in use, and take them apart."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_ir import Instruction, Op
from spirv_ir.analysis.types import scalar_type, vector_size
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_transformations import InstructionDescriptor, Transformation
from spirv_transformations.composites.add_image_sample_unused_components import (
    SAMPLES,
    AddImageSampleUnusedComponents,
)
from spirv_transformations.composites.composite_construct import CompositeConstruct
from spirv_transformations.composites.composite_extract import CompositeExtract
from spirv_transformations.composites.composite_insert import CompositeInsert
from spirv_transformations.composites.expand_vector_reduction import ExpandVectorReduction
from spirv_transformations.composites.make_vector_operation_dynamic import (
    MakeVectorOperationDynamic,
)
from spirv_transformations.composites.vector_shuffle import VectorShuffle

_SAMPLES = sorted(SAMPLES)


def add_image_sample_unused_components(builder: Builder) -> Transformation:
    module, sampling = builder.module, sample.instruction(builder, *_SAMPLES)
    coordinate = module[sampling.operands[1]]
    scalar, size = scalar_type(module, coordinate.type_id), vector_size(module, coordinate.type_id)
    unused = [
        sample.value_of_type(builder, sampling, scalar)
        for _ in range(builder.chance.pick(range(1, 5 - size)))
    ]
    longer = declare.type_(builder, Op.TypeVector, scalar, size + len(unused))
    where = InstructionDescriptor.of(sampling)
    parts = (coordinate.result_id, *unused)
    vector = builder.take(CompositeConstruct(longer, parts, where, builder.fresh_id()))
    return AddImageSampleUnusedComponents(vector.fresh_id, InstructionDescriptor.of(sampling))


def composite_construct(builder: Builder) -> Transformation:
    value, point = sample.operand(builder)
    type_id, position = _holder_of(builder, value.type_id)
    return construct_around(builder, point, type_id, position, value.result_id)


def construct_around(
    builder: Builder, point: Instruction, type_id: int, position: int, value_id: int
) -> CompositeConstruct:
    """The step that builds a composite with this value as one member."""
    parts = tuple(
        value_id if index == position else sample.value_of_type(builder, point, member)
        for index, member in enumerate(declare.member_types(builder, type_id))
    )
    return CompositeConstruct(type_id, parts, InstructionDescriptor.of(point), builder.fresh_id())


def composite_extract(builder: Builder) -> Transformation:
    composite, point = sample.operand(
        builder, lambda i: sample.has_members(builder.module, i.type_id)
    )
    path, _ = sample.path(builder, composite.type_id)
    where = InstructionDescriptor.of(point)
    return CompositeExtract(where, builder.fresh_id(), composite.result_id, path)


def composite_insert(builder: Builder) -> Transformation:
    value, point = sample.operand(builder)
    if sample.has_members(builder.module, value.type_id) and builder.chance.flip():
        path, member = sample.path(builder, value.type_id)
        composite, inserted = value.result_id, sample.value_of_type(builder, point, member)
    else:
        type_id, position = _holder_of(builder, value.type_id)
        composite, inserted = sample.value_of_type(builder, point, type_id), value.result_id
        path = (position,)
    where = InstructionDescriptor.of(point)
    return CompositeInsert(where, builder.fresh_id(), composite, inserted, path)


def expand_vector_reduction(builder: Builder) -> Transformation:
    reduction = sample.instruction(builder, Op.Any, Op.All)
    count = ExpandVectorReduction(reduction.result_id, ()).ids_needed(builder.module)
    return ExpandVectorReduction(reduction.result_id, builder.fresh_ids(count))


def make_vector_operation_dynamic(builder: Builder) -> Transformation:
    access = sample.instruction(builder, Op.CompositeExtract, Op.CompositeInsert)
    index = declare.integer(builder, access.operands[-1], signed=builder.chance.flip())
    return MakeVectorOperationDynamic(access.result_id, index)


def vector_shuffle(builder: Builder) -> Transformation:
    module, chance = builder.module, builder.chance
    first, point = sample.operand(builder, lambda i: module[i.type_id].opcode == Op.TypeVector)
    second = sample.value_of_type(builder, point, first.type_id)
    scalar, size = module[first.type_id].operands
    components = tuple(chance.below(2 * size) for _ in range(chance.pick((2, 3, 4))))
    declare.type_(builder, Op.TypeVector, scalar, len(components))
    where = InstructionDescriptor.of(point)
    return VectorShuffle(where, builder.fresh_id(), first.result_id, second, components)


def _holder_of(builder: Builder, member: int) -> tuple[int, int]:
    """A composite type with a member of this type, and that member's index."""
    module, chance = builder.module, builder.chance
    count = chance.pick((2, 3, 4))
    position = chance.below(count)
    if module[member].opcode in SCALAR_TYPES and chance.flip():
        return declare.type_(builder, Op.TypeVector, member, count), position
    if module[scalar_type(module, member)].opcode == Op.TypeFloat and chance.one_in(3):
        return declare.type_(builder, Op.TypeMatrix, member, count), position
    if chance.flip():
        length = declare.integer(builder, count, signed=False)
        return declare.type_(builder, Op.TypeArray, member, length), position
    members = [member, sample.scalar_type(builder)]
    position = chance.below(2)
    return declare.type_(builder, Op.TypeStruct, *members[:: -1 if position else 1]), position
