"""Doing without a function that is only there to be the entry point."""

from collections.abc import Iterator

from spirv_ir import Function, Instruction, Module, Op, Section
from spirv_ir.analysis.availability import first_insertion_point
from spirv_ir.analysis.declarations import calls_to
from spirv_reducer.module.edit import Edit, Pass, View
from spirv_reducer.module.passes.calls import inlinable_call, inline, is_only_called
from spirv_reducer.module.passes.finishing import suits_any_stage
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.search.guesses import DOUBTFUL


def _edits(view: View) -> Iterator[Edit]:
    module, homes = view.module, {piece.function for piece in view.needed}
    not_inlined = {edit.subject for edit in view.refused if edit.action is inline}
    for function in view.functions:
        if not (main := _entry_like(module, function)):
            continue
        if not calls_to(module, function.id):
            if _stands_alone(module, function):
                yield Edit(_move_into_entry, function.definition, DOUBTFUL)
        elif main not in homes and inlinable_call(module, function) in (None, *not_inlined):
            yield Edit(_enter, function.definition, DOUBTFUL)


def _entry_like(module: Module, function: Function) -> Function | None:
    """The module's only entry point, if this other function has the same type."""
    entries = module.section(Section.ENTRY_POINTS)
    if len(entries) != 1 or not is_only_called(module, function):
        return None
    main = module.function(entries[0].operands[1])
    is_alike = main.definition.operands[1] == function.definition.operands[1]
    return main if is_alike and not main.parameters else None


def _stands_alone(module: Module, function: Function) -> bool:
    """Whether a function suits any entry point: it needs no stage, global variable or callee."""
    used = (module[each] for i in function.walk() for each in i.operand_ids)
    return suits_any_stage(function) and all(
        each.function is function for each in used if each.opcode in (Op.Variable, Op.Function)
    )


def _move_into_entry(draft: Draft, definition: Instruction) -> None:
    module, function = draft.module, draft.module.function(definition.result_id)
    if main := _entry_like(module, function):
        call = Instruction(Op.FunctionCall, definition.type_id, module.bound, (function.id,))
        module.insert_before(first_insertion_point(main.entry.instructions), call)
        inline(draft, call)


def _enter(draft: Draft, definition: Instruction) -> None:
    module, function = draft.module, draft.module.function(definition.result_id)
    main = _entry_like(module, function)
    if main and {call.function for call in calls_to(module, function.id)} == {main}:
        for user in module.users(main.id):
            if user.opcode in (Op.EntryPoint, Op.ExecutionMode, Op.ExecutionModeId):
                module.update(user, operands=user.renamed_operands({main.id: function.id}))
        draft.delete_function(main)


ENTER = Pass("enter", "make a function the entry point, or move it into that", _edits)
