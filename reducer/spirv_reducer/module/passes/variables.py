"""Simplifying the memory that code uses."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decorations, has_capability
from spirv_ir.editing import declare_global_variable
from spirv_ir.enums import Capability, StorageClass
from spirv_reducer.module.edit import Edit, Pass, View, first_allowed
from spirv_reducer.module.rewrite.draft import Draft, code_users
from spirv_reducer.module.rewrite.replacements import declare, has_replacement
from spirv_reducer.search.guesses import ALONE, DOUBTFUL, UNLIKELY

_OWN_STORAGE = (StorageClass.Function, StorageClass.Private)
_CHAINS = (Op.AccessChain, Op.InBoundsAccessChain)
_ACCESSES: dict[int, int] = {Op.Load: 1, Op.Store: 2, Op.CopyMemory: 2}  # with their ids' count


def _edits(view: View) -> Iterator[Edit]:
    module = view.module
    code = (i for function in view.functions for i in function.walk())
    first_of_type: dict[tuple[object, int], Instruction] = {}
    for pointer in (*module.section(Section.GLOBALS), *code):
        if pointer.opcode not in (Op.Variable, *_CHAINS) or not code_users(module, pointer):
            continue
        is_own = module[pointer.type_id].operands[0] in _OWN_STORAGE
        if pointer.opcode == Op.Variable and is_own:
            first = first_of_type.setdefault((pointer.function, pointer.type_id), pointer)
            if first is not pointer and pointer.function:
                yield Edit(_merge, pointer, DOUBTFUL, (first.result_id,))
            if len(pointer.operands) > 1:
                yield Edit(_drop_initialiser, pointer, UNLIKELY)
        is_local_variable = pointer.opcode == Op.Variable and pointer.function
        if not is_local_variable and _movable_uses(module, pointer) is not None:
            # An optimiser sees through a local variable, but less often through a private one.
            is_shader = has_capability(module, Capability.Shader)
            choices = _OWN_STORAGE[: 2 if is_shader and not is_own else 1]
            yield from first_allowed(view, (Edit(_move, pointer, ALONE, (s,)) for s in choices))


def _movable_uses(module: Module, pointer: Instruction) -> list[Instruction] | None:
    """What must change with a pointer's storage class. None if a local variable will not do."""
    storage, pointee = module[pointer.type_id].operands[:2]
    functions = {user.function for user in code_users(module, pointer)}
    if len(functions) != 1 or not has_replacement(module, pointee):
        return None
    uses: dict[Instruction, None] = {}
    pending = [] if storage == StorageClass.Function else [pointer]
    while pending:
        current = pending.pop()
        for user in code_users(module, current):
            is_stored = user.opcode == Op.Store and user.operands[1] == current.result_id
            if user.opcode in (*_CHAINS, Op.CopyObject):
                pending += [] if user in uses else [user]
            elif user.opcode not in _ACCESSES or is_stored:
                return None
            uses[user] = None
    return list(uses)


def _move(draft: Draft, pointer: Instruction, storage: int) -> None:
    module = draft.module

    def moved_type(value: Instruction) -> int:
        return declare(module, Op.TypePointer, 0, storage, module[value.type_id].operands[1])

    uses = _movable_uses(module, pointer)
    if uses is None:
        return
    for user in uses:
        if user.opcode in _ACCESSES:
            module.update(user, operands=user.operands[: _ACCESSES[user.opcode]])
        else:
            module.update(user, type_id=moved_type(user))
            for decoration in decorations(module, user.result_id):
                draft.delete(decoration)
    type_id = moved_type(pointer) if uses else pointer.type_id
    variable = Instruction(Op.Variable, type_id, module.bound, (storage,))
    if storage == StorageClass.Function:
        module.insert(code_users(module, pointer)[0].home.function.entry, 0, variable)
    else:
        declare_global_variable(module, variable.result_id, type_id)
    draft.replace(pointer, variable.result_id)


def _merge(draft: Draft, variable: Instruction, other: int) -> None:
    found = draft.module.get(other)
    if found and (found.type_id, found.function) == (variable.type_id, variable.function):
        draft.replace(variable, other)


def _drop_initialiser(draft: Draft, variable: Instruction) -> None:
    draft.module.update(variable, operands=variable.operands[:1])


VARIABLES = Pass(
    "variables",
    "use a local or private variable for another or for part of one, merge them, drop initialisers",
    _edits,
)
