"""Simplifying types."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decorations
from spirv_ir.analysis.types import is_block
from spirv_ir.enums import Decoration, StorageClass
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_reducer.module.edit import Edit, Pass, View, discounted
from spirv_reducer.module.rewrite import retyping
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.replacements import has_replacement
from spirv_reducer.module.rewrite.retyping import Usage
from spirv_reducer.search.guesses import ALONE, DOUBTFUL, HARMLESS, UNLIKELY

_NESTS = (Op.TypeStruct, Op.TypeArray, Op.TypeRuntimeArray, Op.TypeVector, Op.TypeMatrix)
_INTERNAL_STORAGE = {StorageClass.Private, StorageClass.Workgroup}
_BUFFER_STORAGE = {StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PushConstant}


def _usages(view: View, *opcodes: int) -> Iterator[Usage]:
    declared = (i for i in view.module.section(Section.GLOBALS) if i.opcode in opcodes)
    return filter(None, (retyping.usage(view.module, i) for i in declared if i not in view.needed))


def _members(view: View) -> list[Edit]:
    structs = _usages(view, Op.TypeStruct)
    spare = ((found.holders[0], _spare_members(view.module, found)) for found in structs)
    homes = needed_types(view)
    listed = [(struct, (member,)) for struct, members in spare for member in members]
    plain = (Edit(_delete_member, s, UNLIKELY, m) for s, m in listed if s.result_id not in homes)
    doubtful = (Edit(_delete_member, s, DOUBTFUL, m) for s, m in listed if s.result_id in homes)
    return discounted(plain) + discounted(doubtful)


def needed_types(view: View) -> set[int]:
    """The types of the needed instructions and of their operands."""
    operands = (view.module.get(each) for piece in view.needed for each in piece.operand_ids)
    return {value.type_id for value in (*view.needed, *operands) if value}


def _spare_members(module: Module, found: Usage) -> list[int]:
    """The members that nothing selects. The last comes first, which keeps the others' indices."""
    count = len(found.holders[0].operands)
    selected = {index for _, _, index in retyping.indices_into(module, found)}
    return [n for n in reversed(range(count)) if n not in selected and count > 1]


def _delete_member(draft: Draft, struct: Instruction, member: int) -> None:
    found = retyping.usage(draft.module, struct)
    if found and member in _spare_members(draft.module, found):
        retyping.delete_member(draft, found, member)


def _simplifications(view: View) -> list[Edit]:
    module = view.module
    nests = [
        found.holders[0]
        for found in _usages(view, *_NESTS)
        # One that nothing uses is deleted instead.
        if found.instructions or not view.needed.keys().isdisjoint(found.holders)
        if _can_unnest(module, found)
    ]
    homes = needed_types(view)
    edits = discounted(
        Edit(_unnest, each, UNLIKELY) for each in nests if each.result_id not in homes
    )
    edits += [Edit(_unnest, each, ALONE) for each in nests if each.result_id in homes]
    return edits + _swaps(view)


def _swaps(view: View) -> list[Edit]:
    scalars = (found for found in _usages(view, *SCALAR_TYPES) if _other_scalar(view.module, found))
    return [Edit(_swap_scalar, found.holders[0], HARMLESS) for found in scalars]


def _can_unnest(module: Module, found: Usage) -> bool:
    composite = found.holders[0]
    if composite.opcode == Op.TypeStruct and len(composite.operands) != 1:
        return False
    if is_block(module, composite.result_id):
        return False
    if composite.opcode == Op.TypeVector and _fills_others(module, found):
        return False
    if found.storage <= _INTERNAL_STORAGE:
        return True
    # The layout of a matrix is said on the member that holds it, however deep in arrays.
    laid_out = (d for holder in found.holders for d in decorations(module, holder.result_id))
    return found.storage <= _INTERNAL_STORAGE | _BUFFER_STORAGE and not any(
        d.opcode == Op.MemberDecorate and d.operands[2] == Decoration.MatrixStride for d in laid_out
    )


def _fills_others(module: Module, vector: Usage) -> bool:
    """Whether a matrix or a longer vector is made of this one."""
    built = (module[i.type_id] for i in vector.instructions if i.opcode == Op.CompositeConstruct)
    return any(each.opcode == Op.TypeMatrix for each in vector.holders) or any(
        each.opcode == Op.TypeVector and each is not vector.holders[0] for each in built
    )


def _unnest(draft: Draft, composite: Instruction) -> None:
    found = retyping.usage(draft.module, composite)
    if found and _can_unnest(draft.module, found):
        retyping.unnest(draft, found)


def _other_scalar(module: Module, found: Usage) -> int:
    """A scalar type to use in place of this one: one that must stay, if there is any."""
    if not found.storage <= _INTERNAL_STORAGE or any(
        h.opcode == Op.TypeMatrix for h in found.holders
    ):
        return 0
    scalars = [i for i in module.section(Section.GLOBALS) if i.opcode in SCALAR_TYPES]
    usable = [i for i in scalars if has_replacement(module, i.result_id)]
    best = min(usable, key=lambda each: retyping.usage(module, each) is not None, default=None)
    return best.result_id if best and best is not found.holders[0] else 0


def _swap_scalar(draft: Draft, scalar: Instruction) -> None:
    found = retyping.usage(draft.module, scalar)
    if found and (other := _other_scalar(draft.module, found)):
        retyping.substitute(draft, found, other)


MEMBERS = Pass("members", "delete the members of a struct that nothing selects", _members)
TYPES = Pass(
    "types",
    "replace a composite type by its member, and a scalar type by another",
    _simplifications,
)
SCALAR_SWAPS = TYPES._replace(edits=_swaps)
