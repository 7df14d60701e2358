"""Ids that a step could use in place of one that it had."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import is_available_before
from spirv_ir.enums import StorageClass
from spirv_ir.module import ORIGINAL
from spirv_ir.opcodes import COMPOSITE_TYPES, CONSTANTS, TYPES
from spirv_ir.sections import Section
from spirv_reducer.sequence.repair.site import IdDescription
from spirv_transformations import Context

_MOST_SUBSTITUTES = 12
_UNSHARED = (StorageClass.Function, StorageClass.Private)


def substitute_ids(
    module: Module,
    context: Context,
    old: IdDescription,
    relatives: Sequence[int],
    point: Instruction | None,
) -> list[int]:
    """Lists ids to use for an old one, the likeliest first, such as those of its `relatives`.

    Whether the step accepts one is for its precondition to say. `point` is where it is used.
    """
    related = [module[i] for i in relatives if i in module]
    if old.opcode == Op.Label:
        found = _blocks(module, old, related)
    elif old.opcode == Op.Function:
        found = _functions(module, old, related)
    elif old.opcode in TYPES:
        found = _types(module, old, related)
    else:
        found = _values(module, context, old, related, point)
    # Overflow ids change whenever the step with the highest fresh id goes.
    ids = dict.fromkeys(i for i in found if i < context.first_overflow_id)
    return list(islice(ids, _MOST_SUBSTITUTES))


def _blocks(module: Module, old: IdDescription, related: list[Instruction]) -> Iterator[int]:
    held = [module[i] for i in old.contents if i in module]
    near = [each.home for each in chain(held, related) if each.block]
    yield from (block.id for block in near)
    for block in near[:1]:
        position, blocks = block.position, block.function.blocks
        by_distance = sorted(enumerate(blocks), key=lambda other: abs(other[0] - position))
        yield from (other.id for _, other in by_distance)


def _functions(module: Module, old: IdDescription, related: list[Instruction]) -> Iterator[int]:
    held = [module[i] for i in old.contents if i in module]
    yield from (each.function.id for each in chain(held, related) if each.function)
    yield from (function.id for function in module.functions)


def _types(module: Module, old: IdDescription, related: list[Instruction]) -> Iterator[int]:
    alike = module.def_use.declared_with(old.opcode)
    yield from (each.result_id for each in alike if each.operands[:1] == old.operands[:1])
    yield from (each.result_id for each in chain(related, alike) if each.opcode in TYPES)


def _values(
    module: Module,
    context: Context,
    old: IdDescription,
    related: list[Instruction],
    point: Instruction | None,
) -> Iterator[int]:
    def is_suitable(value: Instruction) -> bool:
        if not value.type_id or value.opcode == Op.Function:
            return False
        declaration = module[value.type_id]
        if not _same_sort(declaration.opcode, old.type_opcode):
            return False
        # No precondition sees that a new access to shared memory can race.
        if declaration.opcode == Op.TypePointer and declaration.operands[0] not in _UNSHARED:
            return False
        return point is None or is_available_before(module, value.result_id, point)

    def difference(value: Instruction) -> tuple[object, ...]:
        constant = value.opcode in CONSTANTS
        return (
            value.type_id != old.type_id,
            old.irrelevant_pointee and not context.facts.has_irrelevant_pointee(value.result_id),
            not (constant and (value.opcode, value.operands) == (old.opcode, old.operands)),
            value not in related,
            constant != (old.opcode in CONSTANTS),
            value.opcode != old.opcode,
            value.created_by != ORIGINAL,
            value.operands if constant else (),
        )

    pool = chain(related, _local_values(point, related), module.section(Section.GLOBALS))
    return (value.result_id for value in sorted(filter(is_suitable, pool), key=difference))


def _local_values(point: Instruction | None, related: list[Instruction]) -> Iterable[Instruction]:
    near = (each.function for each in (point, *related) if each)
    function = next(filter(None, near), None)
    return reversed(list(function.walk())) if function else ()


def _same_sort(first: int, second: int) -> bool:
    return first == second or {first, second} <= COMPOSITE_TYPES
