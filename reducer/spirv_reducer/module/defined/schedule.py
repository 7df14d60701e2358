"""The schedule for a wrong result: find the first wrong value, then simplify what leads to it."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from spirv_ir import from_binary
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.defined.editor import LARGE_MODULE, DefinedEditor
from spirv_reducer.module.defined.passes import (
    control,
    inputs,
    invocations,
    loops,
    observing,
    scalars,
    slicing,
    values,
)
from spirv_reducer.module.interface import InterfaceRule
from spirv_reducer.module.passes import (
    calls,
    control_flow,
    debug,
    declarations,
    definedness,
    finishing,
    forwarding,
    lengths,
    promotion,
    types,
)
from spirv_reducer.module.passes.values import CONSTANT_VALUES
from spirv_reducer.module.phases import Phase, run_phases

if TYPE_CHECKING:
    from spirv_reducer.references.interpreter import Interpreter

_LARGE_RESULT, _WORTH_ANOTHER_ROUND = 50, 0.9
_SLICING = (debug.DEBUG, slicing.UNREACHED, slicing.SLICE, declarations.UNUSED)
_STRUCTURE = (
    inputs.INITIALISE,
    calls.INLINE,
    promotion.PROMOTE,
    forwarding.FORWARD,
    control_flow.BLOCKS,
)
_CODE = (
    values.LOADS,
    values.FOLD,
    control.BRANCHES,
    loops.ONCE,
    control.EFFECTS,
    values.OPERANDS,
    scalars.SCALARS,
    observing.OBSERVE,
)
_DECLARATIONS = (
    scalars.SIGNS,
    *(control_flow.CASES, calls.SIGNATURES, CONSTANT_VALUES, types.MEMBERS, types.TYPES),
    *(lengths.LENGTHS, declarations.DECORATIONS, declarations.ENTRY_POINTS, declarations.FEATURES),
)
_LAST = (definedness.LOOPS, inputs.SETTINGS, inputs.INPUTS, finishing.HINTS, finishing.RENUMBER)
_ALL = (*_SLICING, *_STRUCTURE, *_CODE, *_DECLARATIONS, invocations.INVOCATIONS)
_TIDYING = (declarations.UNUSED, forwarding.FORWARD, control_flow.BLOCKS)

FOR_A_WRONG_RESULT = (
    Phase((loops.ONCE_IF_LONG,), _TIDYING),
    Phase((slicing.OUTPUTS,), _TIDYING, least_code=LARGE_MODULE),
    Phase(_SLICING, _TIDYING, least_code=LARGE_MODULE),
    Phase((inputs.SETTINGS,), _TIDYING),
    Phase((invocations.INVOCATIONS,), _TIDYING),
    Phase((loops.ONCE_IF_LONG,), _TIDYING),
    Phase((slicing.OUTPUTS,), _TIDYING),
    Phase(_SLICING, _TIDYING),
    Phase((loops.ONCE_IF_LONG,), _TIDYING),
    # If another output turns out wrong, code drops out of the slice, and must go at once.
    Phase((slicing.UNREACHED, slicing.SLICE, observing.OBSERVE), _TIDYING),
    Phase((*_SLICING, *_STRUCTURE, *_CODE), _TIDYING),
    Phase(_ALL, _TIDYING, until_stable=True),
    Phase((loops.TRIPS,), _TIDYING),  # Merging constants would undo it.
    Phase(_LAST, _TIDYING, in_order=True),  # No refusal may follow the renumbering.
)


def reduce_defined_module(
    problem: ReductionProblem,
    reference: "Interpreter",
    skip: Collection[str] = (),
    shrink_inputs: bool = True,
    interface: InterfaceRule = InterfaceRule.NONE,
) -> None:
    """Reduce the problem's best module, which must be defined on its inputs."""
    while True:
        before = problem.best.instructions
        module = from_binary(problem.best.binary)
        editor = DefinedEditor(problem, module, reference, shrink_inputs, interface)
        run_phases(FOR_A_WRONG_RESULT, problem, editor, skip)
        # An edit may have been refused only because the wrong value was then another one.
        if not _LARGE_RESULT < problem.best.instructions < _WORTH_ANOTHER_ROUND * before:
            return
