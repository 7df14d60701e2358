"""The schedule of passes for a crash: coarse before fine."""

from collections.abc import Callable, Collection

from spirv_ir import Module, from_binary, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.editor import ModuleEditor
from spirv_reducer.module.interface import InterfaceRule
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
    sinks,
    types,
    values,
    variables,
)
from spirv_reducer.module.phases import E, Phase, PhaseEditor, run_phases

_FINE = (
    *(declarations.UNUSED, calls.INLINE, control_flow.UNWRAP, control_flow.CUT),
    *(control_flow.CASES, control_flow.BLOCKS, calls.SIGNATURES, entering.ENTER),
    *(values.BYPASS, values.COPIES, values.SOURCES, variables.VARIABLES, promotion.PROMOTE),
    *(values.CONSTANT_VALUES, types.MEMBERS, types.TYPES, lengths.LENGTHS),
    *(declarations.DECORATIONS, declarations.ENTRY_POINTS, declarations.FEATURES),
)
_REWRITES = (sinks.SINKS, values.SHORTCUTS)
# The two that are left out would spend checks on undoing a sink.
_OPENED = tuple(each for each in _FINE if each not in (variables.VARIABLES, promotion.PROMOTE))
_LAST = (definedness.UNDEFS, definedness.LOOPS, finishing.STAGE, finishing.HINTS)
_TIDYING = (declarations.UNUSED, control_flow.BLOCKS, types.SCALAR_SWAPS, values.DUPLICATES)
_BODY = (code.CODE, declarations.UNUSED, control_flow.UNWRAP, control_flow.BLOCKS, values.BYPASS)

FOR_A_CRASH = (
    # Such a crash tends to lie deep in an optimiser, which has promoted the variables by then.
    # With phis in their place, the search need not find each load and store.
    Phase(
        (debug.DEBUG, promotion.PROMOTE),
        all_at_once=True,
        most_checks=1,
        most_code=5000,
        for_silent_crash=True,
    ),
    # Debug information goes with the first code to go. It gets its own checks if none goes soon.
    Phase((debug.DEBUG, code.FIRST_CODE), in_order=True, most_checks=4),
    Phase((debug.DEBUG,)),
    # Unused declarations stay for now: if the bug lies in one, its users would seem to be needed.
    Phase((code.FIRST_CODE,)),
    # So much is left only if it forms long chains, of which any link seems to be needed.
    Phase((declarations.UNUSED, values.BYPASS, calls.INLINE), _TIDYING, least_code=501),
    Phase((debug.DEBUG, code.CODE, *_FINE), _TIDYING, until_stable=True, revisits=True),
    Phase(_REWRITES, _TIDYING, in_order=True, after_each_gain=(code.CODE, *_OPENED)),
    Phase((declarations.REQUIRED, declarations.UNUSED), _TIDYING),
    Phase((*_LAST, finishing.RENUMBER), _TIDYING),  # A revisit could undo these.
)


def reduce_module(
    problem: ReductionProblem,
    skip: Collection[str] = (),
    only_function: int = 0,
    keep_valid: bool = True,
    interface: InterfaceRule = InterfaceRule.NONE,
) -> None:
    """Reduce the problem's best module, or only the blocks of one function in it."""
    module = from_binary(problem.best.binary)
    if only_function and not module.function(only_function).blocks:
        return

    editor = ModuleEditor(
        problem, module, lambda edited: Variant(to_binary(edited)), only_function, interface
    )
    run_crash_schedule(problem, editor, skip, keep_valid)


def run_crash_schedule(
    problem: ReductionProblem,
    editor: PhaseEditor[E],
    skip: Collection[str] = (),
    keep_valid: bool = True,
) -> None:
    invalidating = [declarations.REQUIRED.name] if keep_valid else []
    changing_stage = [sinks.SINKS.name] if finishing.STAGE.name in skip else []
    run_phases(FOR_A_CRASH, problem, editor, [*skip, *invalidating, *changing_stage])


def reduce_function_body(
    problem: ReductionProblem,
    module: Module,
    function_id: int,
    to_variant: Callable[[Module], Variant | None],
    most_checks: int,
) -> None:
    """Edit the blocks of one function, with no new id or declaration, in the current pass."""
    editor = ModuleEditor(problem, module, to_variant, function_id)
    tidying = (declarations.UNUSED,)
    phases = (
        Phase((code.CODE,), tidying, all_at_once=True, most_checks=most_checks),
        Phase(_BODY, tidying, most_checks=most_checks),
    )
    run_phases(phases, problem, editor, pass_name=problem.current_pass)
