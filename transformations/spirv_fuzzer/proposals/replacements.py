"""Proposals that put another value in the place of one operand."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_ir import Instruction, Op
from spirv_ir.analysis.types import member_count
from spirv_ir.enums import StorageClass
from spirv_transformations import Inapplicable, InstructionDescriptor, Transformation, require
from spirv_transformations.composites.composite_extract import CompositeExtract
from spirv_transformations.facts.uniforms import UniformElement
from spirv_transformations.synonyms.replace_boolean_constant_with_constant_binary import (
    ReplaceBooleanConstantWithConstantBinary,
    compare_constants,
)
from spirv_transformations.synonyms.replace_constant_with_uniform import ReplaceConstantWithUniform
from spirv_transformations.synonyms.replace_id_with_synonym import ReplaceIdWithSynonym
from spirv_transformations.synonyms.replace_irrelevant_id import ReplaceIrrelevantId

_NEARBY = 8  # instructions
_TRIES = 4


def replace_boolean_constant_with_constant_binary(builder: Builder) -> Transformation:
    module, chance = builder.module, builder.chance
    booleans = (Op.ConstantTrue, Op.ConstantFalse)
    used = [i for found in builder.focus for i in found.operand_ids if module[i].opcode in booleans]
    constant = module[chance.pick(used)] if used else sample.instruction(builder, *booleans)
    use = sample.use_of(builder, constant.result_id)
    if builder.facts.uniforms.elements and chance.flip():
        type_id, bits = _uniform_value(builder, chance.pick(builder.facts.uniforms.elements))
    else:
        type_id = declare.integer_type(builder, signed=chance.flip())
        bits = declare.likely_bits(builder, type_id)
    other = declare.likely_bits(builder, type_id)
    left, right = chance.shuffled(declare.scalar(builder, type_id, each) for each in (bits, other))
    outcome = constant.opcode == Op.ConstantTrue
    results = compare_constants(module, module[left], module[right])
    opcode = chance.pick([opcode for opcode, result in results.items() if result == outcome])
    return ReplaceBooleanConstantWithConstantBinary(use, left, right, opcode, builder.fresh_id())


def replace_constant_with_uniform(builder: Builder) -> Transformation:
    module, elements = builder.module, builder.facts.uniforms.elements
    require(elements, "no uniform has a known value")
    used = {
        (constant.type_id, constant.operands[0])
        for found in builder.focus
        for constant in map(module.__getitem__, found.operand_ids)
        if constant.opcode == Op.Constant
    }
    wanted = [each for each in elements if _uniform_value(builder, each) in used] if used else []
    element = builder.chance.pick(wanted or elements)
    type_id, bits = _uniform_value(builder, element)
    use = sample.use_of(builder, declare.scalar(builder, type_id, bits))
    declare.pointer_type(builder, StorageClass.Uniform, type_id)
    for index in element.index:
        declare.integer(builder, index, signed=True)
    return ReplaceConstantWithUniform(use, element, builder.fresh_id(), builder.fresh_id())


def replace_id_with_synonym(builder: Builder) -> Transformation:
    facts = builder.facts
    made = [found for found in builder.focus if facts.has_synonyms(found.result_id)]
    new = made[-1] if made else builder.index.with_synonyms.draw(builder.chance)
    user, position, path = _use_of_equal(builder, new)
    if not path:
        return ReplaceIdWithSynonym(sample.describe_use(user, position), new.result_id)
    where = InstructionDescriptor.of(sample.point_of_use(builder.module, user, position))
    member = builder.take(CompositeExtract(where, builder.fresh_id(), new.result_id, path))
    return ReplaceIdWithSynonym(sample.describe_use(user, position), member.fresh_id)


def replace_irrelevant_id(builder: Builder) -> Transformation:
    module, is_irrelevant = builder.module, builder.facts.is_irrelevant
    user = sample.from_pool(
        builder,
        builder.index.irrelevant_users,
        lambda found: found.block and any(map(is_irrelevant, found.operand_ids)),
    )
    position = builder.chance.pick(
        [i for i in user.id_positions if is_irrelevant(user.operands[i])]
    )
    point = sample.point_of_use(module, user, position)
    replacement = sample.value_of_type(builder, point, module[user.operands[position]].type_id)
    require(replacement != user.operands[position], "the operand would stay as it is")
    return ReplaceIrrelevantId(sample.describe_use(user, position), replacement)


def _uniform_value(builder: Builder, element: UniformElement) -> tuple[int, int]:
    return require(builder.facts.uniforms.value(element), "the uniform's value is unknown")


def _use_of_equal(builder: Builder, new: Instruction) -> tuple[Instruction, int, tuple[int, ...]]:
    """An operand that equals a value or one of its members, and the path to that member."""
    module, facts, chance = builder.module, builder.facts, builder.chance
    members = range(min(4, member_count(module, new.type_id)))
    parts = [(new.result_id,), *((new.result_id, index) for index in members)]
    parts = [part for part in parts if facts.synonyms_of(part)]
    # A synonym is mostly made just before a use of its equal.
    start = new.position + 1
    for user in new.home.instructions[start : start + _NEARBY] if new.block else ():
        for position in user.id_positions[:_NEARBY]:
            old = user.operands[position]
            for part in parts:
                if old != new.result_id and facts.are_synonyms(old, part):
                    return user, position, part[1:]
    for _ in range(_TRIES):
        part = chance.pick(parts)
        old, *path = chance.pick(facts.synonyms_of(part))
        if not path and old != new.result_id:
            use = sample.use_of(builder, old)
            return use.resolve(module), use.in_operand_index, part[1:]
    raise Inapplicable("no use of an equal value was found")
