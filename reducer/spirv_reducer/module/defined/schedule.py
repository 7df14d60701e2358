"""The order of the passes: find the first wrong value, then simplify what leads to it."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from spirv_ir import from_binary
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.defined.draft import TracePass
from spirv_reducer.module.defined.editor import DefinedEditor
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
from spirv_reducer.module.edit import Pass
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
from spirv_reducer.search.batches import BatchSearch

if TYPE_CHECKING:
    from spirv_reducer.references.interpreter import Interpreter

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
_LAST = (definedness.LOOPS, inputs.INPUTS, finishing.HINTS, finishing.RENUMBER)
DEFINED_PASSES: tuple[Pass | TracePass, ...] = (
    *(invocations.INVOCATIONS, slicing.OUTPUTS, *_SLICING),
    *(*_STRUCTURE, *_CODE, *_DECLARATIONS, loops.TRIPS, *_LAST),
)


def reduce_defined_module(
    problem: ReductionProblem,
    reference: "Interpreter",
    skip: Collection[str] = (),
    shrink_inputs: bool = True,
) -> None:
    """Reduce the problem's best module, which must be defined on its inputs."""
    editor = DefinedEditor(
        problem, from_binary(problem.best.binary), reference, skip, shrink_inputs
    )
    search = BatchSearch(problem, editor)

    def run(*passes: Pass | TracePass) -> bool:
        editor.passes = [editor.bound(each) for each in passes if each.name not in skip]
        return search.run()

    run(invocations.INVOCATIONS)
    run(slicing.OUTPUTS)
    run(*_SLICING)
    run(observing.OBSERVE)
    run(*_SLICING, *_STRUCTURE, *_CODE)
    while run(*_SLICING, *_STRUCTURE, *_CODE, *_DECLARATIONS, invocations.INVOCATIONS):
        pass
    run(loops.TRIPS)  # only now, since merging constants would undo it
    search.sorts_by_risk = False  # No refusal may follow the renumbering.
    run(*_LAST)
