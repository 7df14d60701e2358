"""What the module looked like where a step applied, so that the like can be found elsewhere."""

from collections.abc import Iterable
from typing import Self

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.enums import StorageClass
from spirv_transformations import Context, Transformation
from spirv_transformations.descriptors import IdUseDescriptor, InstructionDescriptor
from spirv_transformations.records import Role

Descriptor = InstructionDescriptor | IdUseDescriptor

UNSHARED = (StorageClass.Function, StorageClass.Private)

_MOST_LANDMARKS = 24


@attrs.frozen
class Place:
    """An instruction, by the ids around it. Each list begins with the nearest."""

    result_id: int
    opcode: int
    before: tuple[int, ...]
    after: tuple[int, ...]

    @classmethod
    def of(cls, instruction: Instruction) -> Self:
        block, position = instruction.home, instruction.position
        before = _landmarks(reversed([block.label, *block.instructions[:position]]))
        after = _landmarks(block.instructions[position + 1 :])
        return cls(instruction.result_id, instruction.opcode, before, after)


@attrs.frozen
class Likeness:
    """The definition of an id."""

    opcode: int
    type_id: int
    type_opcode: int
    operands: tuple[int, ...]
    contents: tuple[int, ...]
    """For a block or a function, ids that it held."""
    irrelevant_pointee: bool
    shared_pointee: bool
    """Whether it points to memory that other invocations may see."""

    @classmethod
    def of(cls, definition: Instruction, module: Module, context: Context) -> Self:
        contents: tuple[int, ...] = ()
        if definition.opcode == Op.Label:
            contents = _landmarks(definition.home.instructions)
        elif definition.opcode == Op.Function:
            blocks = module.function(definition.result_id).blocks
            contents = _landmarks(each for block in blocks for each in block.instructions)
        declaration = module.get(definition.type_id)
        return cls(
            definition.opcode,
            definition.type_id,
            declaration.opcode if declaration else 0,
            definition.operands,
            contents,
            context.facts.has_irrelevant_pointee(definition.result_id),
            declaration is not None and points_to_shared_memory(declaration),
        )


@attrs.frozen
class Scene:
    places: dict[str, Place]
    """By the name of the step's field that describes it."""
    ids: dict[int, Likeness]

    @classmethod
    def of(cls, step: Transformation, module: Module, context: Context) -> Self:
        """The scene of a step that applies to the module as it is."""
        places = {name: Place.of(each.resolve(module)) for name, each in descriptors(step).items()}
        mentioned = sorted(step.used_ids().union(step.ids(Role.KEY)))
        ids = {i: Likeness.of(module[i], module, context) for i in mentioned if i in module}
        return cls(places, ids)


def points_to_shared_memory(declaration: Instruction) -> bool:
    return declaration.opcode == Op.TypePointer and declaration.operands[0] not in UNSHARED


def fields(step: Transformation) -> dict[str, object]:
    return attrs.asdict(step, recurse=False)


def descriptors(step: Transformation) -> dict[str, Descriptor]:
    return {name: value for name, value in fields(step).items() if isinstance(value, Descriptor)}


def operands(step: Transformation) -> set[int]:
    """The ids that a step uses outside its descriptors."""
    ids = step.ids(Role.USED)
    for descriptor in descriptors(step).values():
        for anchor in descriptor.ids(Role.USED):
            ids.remove(anchor)
    return step.used_ids().intersection(ids)


def _landmarks(instructions: Iterable[Instruction]) -> tuple[int, ...]:
    ids = tuple(each.result_id for each in instructions if each.result_id)
    # The far end counts too: it is often a label, or all that an added stretch leaves of a block.
    return ids if len(ids) <= _MOST_LANDMARKS else (*ids[:_MOST_LANDMARKS], ids[-1])
