"""The order of the passes: coarse before fine."""

from collections.abc import Callable, Collection, Iterable

from spirv_ir import Module, from_binary, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.edit import Pass
from spirv_reducer.module.editor import ModuleEditor
from spirv_reducer.module.passes import (
    calls,
    code,
    control_flow,
    debug,
    declarations,
    definedness,
    entering,
    finishing,
    lengths,
    promotion,
    types,
    values,
    variables,
)
from spirv_reducer.search.batches import BatchSearch

_SMALL = 500
_SHARED_CHECKS = 4
_FINE = (
    *(declarations.UNUSED, calls.INLINE, control_flow.UNWRAP, control_flow.CUT),
    *(control_flow.CASES, control_flow.BLOCKS, calls.SIGNATURES, entering.ENTER),
    *(values.BYPASS, values.COPIES, values.SOURCES, variables.VARIABLES, promotion.PROMOTE),
    *(values.CONSTANT_VALUES, types.MEMBERS, types.TYPES, lengths.LENGTHS),
    *(declarations.DECORATIONS, declarations.ENTRY_POINTS, declarations.FEATURES),
)
_TIDYING = (control_flow.BLOCKS, types.SCALAR_SWAPS, values.DUPLICATES)
_BODY = (code.CODE, declarations.UNUSED, control_flow.UNWRAP, control_flow.BLOCKS, values.BYPASS)
_LAST = (
    definedness.UNDEFS,
    definedness.LOOPS,
    finishing.STAGE,
    finishing.HINTS,
    finishing.RENUMBER,
)
PASSES = (debug.DEBUG, code.CODE, *_FINE, declarations.REQUIRED, *_LAST)


def reduce_module(
    problem: ReductionProblem,
    skip: Collection[str] = (),
    only_function: int = 0,
    keep_valid: bool = True,
) -> None:
    """Reduce the problem's best module, or only the blocks of one function in it."""
    module = from_binary(problem.best.binary)
    if only_function and not module.function(only_function).blocks:
        return

    editor = ModuleEditor(problem, module, lambda edited: Variant(to_binary(edited)), only_function)
    search = BatchSearch(problem, editor, checks_left=_SHARED_CHECKS, sorts_by_risk=False)

    def allowed(passes: Iterable[Pass]) -> list[Pass]:
        return [p for p in passes if p.name not in skip and (p.is_local or not only_function)]

    def run(*passes: Pass) -> bool:
        editor.passes = allowed(passes)
        return search.run()

    # Debug information goes with the first code to go. It gets its own checks if none goes soon.
    run(debug.DEBUG, code.FIRST_CODE)
    search.checks_left, search.sorts_by_risk = None, True
    run(debug.DEBUG)
    # Unused declarations stay for now: if the bug lies in one, its users would seem to be needed.
    run(code.FIRST_CODE)
    editor.deletes_unused = declarations.UNUSED.name not in skip
    editor.tidying = allowed(_TIDYING)
    if sum(len(block.instructions) for f in module.functions for block in f.blocks) > _SMALL:
        # So much is left only if it forms long chains, of which any link seems to be needed.
        run(declarations.UNUSED, values.BYPASS, calls.INLINE)
    search.revisits_by = lambda edit: edit.action
    while run(debug.DEBUG, code.CODE, *_FINE):
        pass
    search.revisits_by = None  # A revisit could undo the last passes.
    if not keep_valid:
        run(declarations.REQUIRED, declarations.UNUSED)
    run(*_LAST)


def reduce_function_body(
    problem: ReductionProblem,
    module: Module,
    function_id: int,
    to_variant: Callable[[Module], Variant | None],
    most_checks: int,
) -> None:
    """Edit the blocks of one function, with no new id or declaration, in the current pass."""
    editor = ModuleEditor(problem, module, to_variant, function_id)
    search = BatchSearch(problem, editor, problem.current_pass, most_checks)
    editor.passes, editor.deletes_unused = [code.CODE], True
    search.run(all_at_once=True)
    editor.passes = _BODY
    search.run()
