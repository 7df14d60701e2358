"""Changing a type together with all the code that moves its values or takes them apart."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.graphs import closure
from spirv_ir.editing import replace_uses, strip_annotations
from spirv_ir.enums import StorageClass
from spirv_ir.opaque import pinned_ids
from spirv_ir.opcodes import ACCESS_CHAINS, ANNOTATIONS, COMPOSITE_TYPES, NAMES
from spirv_reducer.module.rewrite.building import constant
from spirv_reducer.module.rewrite.draft import Draft, is_code
from spirv_reducer.module.rewrite.replacements import declare_before

_HOLDERS = COMPOSITE_TYPES | {Op.TypeRuntimeArray, Op.TypePointer, Op.TypeFunction}
_ABOUT = NAMES | ANNOTATIONS
_UNIQUE_TYPES = (Op.TypeVector, Op.TypeFunction, Op.TypePointer)
_SCALAR_CONSTANTS = (Op.Constant, Op.ConstantTrue, Op.ConstantFalse)
_BUILDERS = (Op.CompositeConstruct, Op.ConstantComposite)
# For each opcode that indexes: the operand that is indexed, and where the indices start.
_INDEXERS: dict[int, tuple[int, int]] = {
    Op.CompositeExtract: (0, 1),
    Op.CompositeInsert: (1, 2),
    **dict.fromkeys((Op.AccessChain, Op.InBoundsAccessChain, Op.ArrayLength), (0, 1)),
    **dict.fromkeys((Op.PtrAccessChain, Op.InBoundsPtrAccessChain), (0, 2)),
}
_TYPE_INDEPENDENT = {
    *(Op.Load, Op.Store, Op.CopyMemory, Op.CopyObject, Op.Phi, Op.Variable, Op.Undef),
    *(Op.Function, Op.FunctionParameter, Op.FunctionCall, Op.ReturnValue, Op.EntryPoint),
    *(Op.ConstantNull, Op.TypeForwardPointer),
    *_SCALAR_CONSTANTS,
    *_BUILDERS,
    *(_INDEXERS.keys() - {Op.ArrayLength}),
}
# These do not depend on what a pointer points to, though they may on their other operands' types.
_POINTEE_INDEPENDENT = {
    *(Op.Bitcast, Op.ConvertPtrToU, Op.ConvertUToPtr, Op.PtrCastToGeneric, Op.GenericCastToPtr),
    *(Op.GenericCastToPtrExplicit, Op.Select, Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff),
    *(Op.LifetimeStart, Op.LifetimeStop, Op.EmitMeshTasksEXT, Op.ArrayLength),
    *(Op.TraceRayKHR, Op.TraceRayMotionNV, Op.ExecuteCallableKHR),
}


class Usage(NamedTuple):
    """All that touches a type, or a type that holds it."""

    holders: list[Instruction]
    instructions: list[Instruction]
    storage: set[int]


def usage(module: Module, declaration: Instruction) -> Usage | None:
    """Returns all that touches a type, or None if anything relies on what the type is."""
    holders = _holders(module, declaration)
    users = (user for holder in holders for user in module.users(holder.result_id))
    instructions = {u: None for u in users if u not in holders and u.opcode not in _ABOUT}
    for value in list(instructions):
        for user, position in module.uses(value.result_id):
            if user.opcode in ACCESS_CHAINS and position > 0:
                return None
            if user.opcode not in _ABOUT:
                instructions[user] = None
    if not pinned_ids(module).isdisjoint(each.result_id for each in (*holders, *instructions)):
        return None
    if not all(_is_independent(module, each, declaration, holders) for each in instructions):
        return None
    storage = {each.operands[0] for each in holders if each.opcode == Op.TypePointer}
    return Usage(list(holders), list(instructions), storage - {StorageClass.Function})


def _holders(module: Module, declaration: Instruction) -> dict[Instruction, None]:
    """Returns a type, and then the types that hold it."""
    return closure(
        [declaration], lambda t: (u for u in module.users(t.result_id) if u.opcode in _HOLDERS)
    )


def _is_independent(
    module: Module, user: Instruction, declaration: Instruction, holders: Container[Instruction]
) -> bool:
    if user.opcode == Op.ArrayLength and declaration.opcode == Op.TypeRuntimeArray:
        return False
    if user.opcode in _POINTEE_INDEPENDENT:
        types = (module.get(i.type_id) for i in (user, *map(module.__getitem__, user.operand_ids)))
        return all(each.opcode == Op.TypePointer for each in types if each and each in holders)
    return user.opcode in _TYPE_INDEPENDENT


def indices_into(module: Module, found: Usage) -> Iterator[tuple[Instruction, int, int]]:
    """Each index that selects a member of the type: its instruction, position and value."""
    for user in found.instructions:
        if user.opcode not in _INDEXERS:
            continue
        base, start = _INDEXERS[user.opcode]
        current = module.type_of(user.operands[base])
        if current.opcode == Op.TypePointer:
            current = module[current.operands[1]]
        for position, index in enumerate(user.operands[start:], start):
            is_struct = current.opcode == Op.TypeStruct
            if user.opcode in ACCESS_CHAINS:
                index = module[index].operands[0] if module[index].opcode == Op.Constant else 0
            if current is found.holders[0]:
                yield user, position, index
            current = module[current.operands[index if is_struct else 0]]


def set_index(module: Module, user: Instruction, position: int, index: int) -> None:
    """Change one of the indices that `indices_into` gives."""
    if user.opcode in ACCESS_CHAINS:
        index = constant(module, module[user.operands[position]].type_id, [index])
    module.set_operand(user, position, index)


def builders(found: Usage) -> list[Instruction]:
    type_id = found.holders[0].result_id
    return [i for i in found.instructions if i.opcode in _BUILDERS and i.type_id == type_id]


def delete_member(draft: Draft, found: Usage, member: int) -> None:
    """Delete a member of a struct that nothing selects."""
    module, struct = draft.module, found.holders[0]
    for user, position, index in list(indices_into(module, found)):
        if index > member:
            set_index(module, user, position, index - 1)
    for each in (struct, *builders(found)):
        module.update(each, operands=each.operands[:member] + each.operands[member + 1 :])
    for user in module.users(struct.result_id):
        if user.opcode in (Op.MemberName, Op.MemberDecorate, Op.MemberDecorateString):
            if user.operands[1] == member:
                draft.delete(user)
            elif user.operands[1] > member:
                module.set_operand(user, 1, user.operands[1] - 1)


def unnest(draft: Draft, found: Usage) -> None:
    """Replace a composite type by its first member."""
    module, composite = draft.module, found.holders[0]
    for user, position, _ in list(indices_into(module, found)):
        module.update(user, operands=user.operands[:position] + user.operands[position + 1 :])
        if len(user.operands) == _INDEXERS[user.opcode][1]:
            draft.replace(user, user.operands[0])
            module.update(user, opcode=Op.CopyObject, operands=user.operands[:1])
    for builder in builders(found):
        if not is_code(builder):
            replace_declaration(draft, builder, builder.operands[0])
        elif module[builder.operands[0]].type_id == composite.operands[0]:
            draft.replace(builder, builder.operands[0])
        else:
            draft.delete(builder)
    draft.flush()
    substitute(draft, found, composite.operands[0])


def substitute(draft: Draft, found: Usage, new: int) -> None:
    """Use another type in place of one that nothing takes apart."""
    module, old = draft.module, found.holders[0]
    for each in found.instructions:
        if each.type_id == old.result_id and each.opcode in _SCALAR_CONSTANTS:
            module.update(each, opcode=Op.ConstantNull, operands=())
    merge_types(draft, old, new)


def merge_types(draft: Draft, old: Instruction, new: int) -> None:
    """Use a scalar type in place of another, and merge the types that this makes equal."""
    module = draft.module
    declare_before(module, module[new], old)  # It is a scalar, so it needs nothing before it.
    holders = list(_holders(module, old))
    replace_declaration(draft, old, new)
    for holder in sorted(holders[1:], key=lambda each: each.position):
        if holder.opcode in _UNIQUE_TYPES and holder.parent:
            alike = module.def_use.declared(holder.opcode, 0, holder.operands)
            first, *others = sorted(alike, key=lambda each: each.position)
            for other in others:
                replace_declaration(draft, other, first.result_id)


def replace_declaration(draft: Draft, old: Instruction, new: int) -> None:
    strip_annotations(draft.module, old.result_id)
    replace_uses(draft.module, old.result_id, new)
    draft.module.remove(old)
