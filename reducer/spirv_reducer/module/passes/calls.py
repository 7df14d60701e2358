"""Inlining calls, and simplifying the signatures of the functions that stay."""

from collections.abc import Iterator

from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.analysis.declarations import calls_to
from spirv_ir.editing import split_block
from spirv_ir.enums import StorageClass
from spirv_ir.opaque import pinned_ids
from spirv_ir.opcodes import ABORTS, NAMES, RETURNS
from spirv_reducer.module.edit import Edit, Pass, View, discounted
from spirv_reducer.module.rewrite.branching import branch_to, return_from
from spirv_reducer.module.rewrite.draft import Draft, code_users
from spirv_reducer.module.rewrite.repair import reshape
from spirv_reducer.module.rewrite.replacements import declare, has_replacement
from spirv_reducer.search.guesses import DOUBTFUL, HARMLESS, UNLIKELY

_EXPOSING = (Op.EntryPoint, Op.ExecutionMode, Op.ExecutionModeId, Op.Decorate)


def is_only_called(module: Module, function: Function, may_be_exposed: bool = False) -> bool:
    """Whether only calls use a function. With `may_be_exposed`, it may be entered or exported."""
    if any(each.opcode != Op.FunctionParameter for each in function.parameters):
        return False
    if function.id in pinned_ids(module):
        return False
    return all(
        user.opcode in NAMES
        or (user.opcode == Op.Decorate and len(user.operands) == 2)
        or (user.opcode == Op.FunctionCall and user.function is not function)
        or (may_be_exposed and user.opcode in _EXPOSING)
        for user in module.users(function.id)
    )


def _inlinings(view: View) -> list[Edit]:
    homes = {piece.function for piece in view.needed}
    plain: list[Edit] = []
    holding: list[Edit] = []
    for function in view.functions:
        if call := inlinable_call(view.module, function):
            if function in homes:
                holding.append(Edit(inline, call, DOUBTFUL))
            else:
                plain.append(Edit(inline, call, UNLIKELY))
    return discounted(plain) + holding


def inlinable_call(module: Module, callee: Function) -> Instruction | None:
    """Returns a function's only call, if that can be inlined. With more, the module would grow."""
    calls = calls_to(module, callee.id)
    if len(calls) != 1 or not callee.blocks or not is_only_called(module, callee):
        return None
    block, endings = calls[0].home, [each.terminator.opcode for each in callee.blocks]
    leavings = [opcode for opcode in endings if opcode in RETURNS or opcode in ABORTS]
    if len(endings) == 1 and endings[0] in RETURNS:
        return calls[0]
    # A loop header cannot be split, and a continue construct must reach its back edge.
    if block.is_loop_header:
        return None
    if block.flow.in_any_continue(block.id) and (len(leavings) > 1 or not _last_return(callee)):
        return None
    return calls[0]


def _last_return(function: Function) -> Block | None:
    """A block that returns from outside all constructs."""
    returning = (b for b in reversed(function.blocks) if b.terminator.opcode in RETURNS)
    return next((b for b in returning if not function.flow.nesting(b.id).construct), None)


def inline(draft: Draft, call: Instruction) -> None:
    """Inlines a call by moving the callee's instructions, so what is known of them still holds."""
    module = draft.module
    callee, caller = module.function(call.operands[0]), call.home.function
    if inlinable_call(module, callee) is not call:
        return
    for parameter, argument in zip(callee.parameters, call.operands[1:], strict=False):
        draft.redirect(parameter.result_id, argument)
    for variable in [i for i in callee.entry.instructions if i.opcode == Op.Variable]:
        module.remove(variable)
        module.insert(caller.entry, 0, variable)
    if len(callee.blocks) == 1 and callee.entry.terminator.opcode in RETURNS:
        result = callee.entry.terminator.operands
        for instruction in callee.entry.instructions[:-1]:
            module.remove(instruction)
            module.insert_before(call, instruction)
    else:
        result = _move_blocks(draft, callee, call)
    if result:
        draft.redirect(call.result_id, result[0])
    draft.replaced.update((call, *callee.walk()))
    draft.delete(call)
    draft.delete_function(callee)


def _move_blocks(draft: Draft, callee: Function, call: Instruction) -> tuple[int, ...]:
    """Moves the blocks to the caller, and returns the result. Early returns leave the caller."""
    module, before = draft.module, call.home
    last, blocks = _last_return(callee), list(callee.blocks)
    result = last.terminator.operands if last else ()
    reshape(draft, before.function)
    after = split_block(module, call, module.bound)
    module.append(before, Instruction(Op.Branch, operands=(callee.entry.id,)))
    for place, block in enumerate(blocks, before.position + 1):
        module.move_block(block, before.function, place)
    for block in blocks:
        if block is last:
            branch_to(draft, block, after.id)
            draft.blocks_to_join.append(block)
        elif block.terminator.opcode in RETURNS:
            return_from(draft, block)
    draft.blocks_to_join.append(before)
    return result


def _signatures(view: View) -> Iterator[Edit]:
    module = view.module
    for function in view.functions:
        if not is_only_called(module, function, may_be_exposed=True):
            continue
        for parameter in function.parameters:
            if not code_users(module, parameter):
                yield Edit(_delete_parameter, parameter, HARMLESS)
            elif has_replacement(module, parameter.type_id) or _is_local_pointer(module, parameter):
                yield Edit(_delete_parameter, parameter, DOUBTFUL)
        if module[function.return_type].opcode != Op.TypeVoid:
            calls = calls_to(module, function.id)
            if not any(code_users(module, call) for call in calls):
                yield Edit(_return_nothing, function.definition, DOUBTFUL)


def _is_local_pointer(module: Module, value: Instruction) -> bool:
    pointer = module[value.type_id]
    return pointer.opcode == Op.TypePointer and pointer.operands[0] == StorageClass.Function


def _delete_parameter(draft: Draft, parameter: Instruction) -> None:
    module, function = draft.module, parameter.function
    assert function
    position = 1 + parameter.position
    for call in calls_to(module, function.id):
        module.update(call, operands=call.operands[:position] + call.operands[position + 1 :])
    kept = [each.type_id for each in function.parameters if each is not parameter]
    _set_signature(module, function, function.return_type, kept)
    if _is_local_pointer(module, parameter):
        local = Instruction(Op.Variable, parameter.type_id, module.bound, (StorageClass.Function,))
        module.insert(function.entry, 0, local)
        draft.redirect(parameter.result_id, local.result_id)
    draft.delete(parameter)


def _return_nothing(draft: Draft, definition: Instruction) -> None:
    module, function = draft.module, draft.module.function(definition.result_id)
    calls = calls_to(module, function.id)
    if any(code_users(module, call) for call in calls):
        return
    void = declare(module, Op.TypeVoid, 0)
    _set_signature(module, function, void, [each.type_id for each in function.parameters])
    for call in calls:
        module.update(call, type_id=void)
    for block in function.blocks:
        if block.terminator.opcode == Op.ReturnValue:
            module.update(block.terminator, opcode=Op.Return, operands=())


def _set_signature(
    module: Module, function: Function, returned: int, parameters: list[int]
) -> None:
    signature = declare(module, Op.TypeFunction, 0, returned, *parameters)
    control = function.definition.operands[0]
    module.update(function.definition, type_id=returned, operands=(control, signature))


INLINE = Pass("inline", "inline a function that is called once", _inlinings)
SIGNATURES = Pass("signatures", "delete parameters and returned values", _signatures)
