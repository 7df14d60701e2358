"""Where a step could go once the instruction that it pointed at is gone or has moved."""

from collections.abc import Iterator
from contextlib import suppress

from spirv_ir import IdError, Instruction, Module, Op
from spirv_reducer.sequence.repair.site import Descriptor, InstructionLocation
from spirv_transformations.descriptors import IdUseDescriptor, InstructionDescriptor
from spirv_transformations.preconditions import Inapplicable

_MOST_LOCATIONS = 6


def other_descriptors(
    module: Module, old: Descriptor, location: InstructionLocation
) -> list[Descriptor]:
    """Descriptors that resolve in this module, the most like the old one first."""
    found: dict[tuple[Instruction, int], Descriptor] = {}
    with suppress(Inapplicable, IdError):
        index = old.in_operand_index if isinstance(old, IdUseDescriptor) else 0
        found[old.resolve(module), index] = old
    near = list(_near(module, location))
    if isinstance(old, InstructionDescriptor):
        for instruction in near:
            found.setdefault((instruction, 0), InstructionDescriptor.of(instruction))
    else:
        for user, index in _uses(module, old, location, near):
            described = IdUseDescriptor(user.operands[index], InstructionDescriptor.of(user), index)
            found.setdefault((user, index), described)
    return list(found.values())[:_MOST_LOCATIONS]


def _near(module: Module, location: InstructionLocation) -> Iterator[Instruction]:
    if (itself := _in_block(module, location.result_id)) and itself.opcode != Op.Label:
        yield itself
    earlier = next(filter(None, (_in_block(module, i) for i in location.before)), None)
    later = next(filter(None, (_in_block(module, i) for i in location.after)), None)
    stretches = []
    if earlier:
        start = 0 if earlier.opcode == Op.Label else earlier.position + 1
        stretches.append(earlier.home.instructions[start:])
    if later:
        stretches.append(later.home.instructions[later.position :: -1])
    for stretch in stretches:
        yield from [each for each in stretch if each.opcode == location.opcode][:1]
    for stretch in stretches:
        yield from [each for each in stretch if each.opcode not in (Op.Phi, Op.Variable)][:1]
        yield stretch[0].home.tail


def _uses(
    module: Module, old: IdUseDescriptor, location: InstructionLocation, near: list[Instruction]
) -> Iterator[tuple[Instruction, int]]:
    for user in near:
        if user.opcode == location.opcode and old.in_operand_index in user.id_positions:
            yield user, old.in_operand_index
    uses = [use for use in module.uses(old.id_of_interest) if use[0].block]
    yield from sorted(uses, key=lambda use: use[0].opcode != location.opcode)


def _in_block(module: Module, result_id: int) -> Instruction | None:
    definition = module.get(result_id)
    return definition if definition and definition.block else None
