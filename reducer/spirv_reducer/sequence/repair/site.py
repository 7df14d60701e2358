"""Describes the instructions and ids that a step worked on, so that similar ones can be found."""

from collections.abc import Iterable
from typing import Self

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import Context, Transformation
from spirv_transformations.descriptors import IdUseDescriptor, InstructionDescriptor
from spirv_transformations.records import Role

Descriptor = InstructionDescriptor | IdUseDescriptor

_MOST_NEARBY_IDS = 24


@attrs.frozen
class InstructionLocation:
    """An instruction, by the ids around it. Each list begins with the nearest."""

    result_id: int
    opcode: int
    before: tuple[int, ...]
    after: tuple[int, ...]

    @classmethod
    def of(cls, instruction: Instruction) -> Self:
        block, position = instruction.home, instruction.position
        before = _nearby_ids(reversed([block.label, *block.instructions[:position]]))
        after = _nearby_ids(block.instructions[position + 1 :])
        return cls(instruction.result_id, instruction.opcode, before, after)


@attrs.frozen
class IdDescription:
    """What defined an id."""

    opcode: int
    type_id: int
    type_opcode: int
    operands: tuple[int, ...]
    contents: tuple[int, ...]
    """For a block or a function, ids that it held."""
    irrelevant_pointee: bool

    @classmethod
    def of(cls, definition: Instruction, module: Module, context: Context) -> Self:
        contents: tuple[int, ...] = ()
        if definition.opcode == Op.Label:
            contents = _nearby_ids(definition.home.instructions)
        elif definition.opcode == Op.Function:
            blocks = module.function(definition.result_id).blocks
            contents = _nearby_ids(each for block in blocks for each in block.instructions)
        declaration = module.get(definition.type_id)
        return cls(
            definition.opcode,
            definition.type_id,
            declaration.opcode if declaration else 0,
            definition.operands,
            contents,
            context.facts.has_irrelevant_pointee(definition.result_id),
        )


@attrs.frozen
class StepSite:
    locations: dict[str, InstructionLocation]
    """By the name of the step's field that describes it."""
    ids: dict[int, IdDescription]
    simpler_forms: list[Transformation]
    may_race: bool

    @classmethod
    def of(cls, step: Transformation, module: Module, context: Context) -> Self:
        """The site of a step that applies to the module as it is."""
        locations = {
            name: InstructionLocation.of(each.resolve(module))
            for name, each in descriptors(step).items()
        }
        mentioned = sorted(step.used_ids().union(step.ids(Role.KEY)))
        ids = {i: IdDescription.of(module[i], module, context) for i in mentioned if i in module}
        return cls(locations, ids, step.simpler_forms(module), step.may_race(module))


def descriptors(step: Transformation) -> dict[str, Descriptor]:
    fields = attrs.asdict(step, recurse=False)
    return {name: value for name, value in fields.items() if isinstance(value, Descriptor)}


def operands(step: Transformation) -> set[int]:
    """The ids that a step uses outside its descriptors."""
    ids = step.ids(Role.USED)
    for descriptor in descriptors(step).values():
        for anchor in descriptor.ids(Role.USED):
            ids.remove(anchor)
    return step.used_ids().intersection(ids)


def _nearby_ids(instructions: Iterable[Instruction]) -> tuple[int, ...]:
    ids = tuple(each.result_id for each in instructions if each.result_id)
    # The far end counts too: it is often a label, or all that an added stretch leaves of a block.
    return ids if len(ids) <= _MOST_NEARBY_IDS else (*ids[:_MOST_NEARBY_IDS], ids[-1])
