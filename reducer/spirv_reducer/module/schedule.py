"""The order of the passes: coarse before fine."""

from collections.abc import Collection

from spirv_ir import from_binary, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.edit import Pass
from spirv_reducer.module.passes import (
    calls,
    code,
    control_flow,
    debug,
    declarations,
    finishing,
    types,
    values,
    variables,
)
from spirv_reducer.module.search import Search
from spirv_reducer.module.workbench import Workbench

_SMALL = 500
_FINE = (
    *(declarations.UNUSED, calls.INLINE, control_flow.UNWRAP, control_flow.CUT),
    *(
        control_flow.CASES,
        control_flow.BLOCKS,
        calls.SIGNATURES,
        values.BYPASS,
        values.COPIES,
        variables.VARIABLES,
    ),
    *(values.CONSTANT_VALUES, types.MEMBERS, types.TYPES, declarations.DECORATIONS),
    *(declarations.ENTRY_POINTS, declarations.FEATURES),
)
_LAST = (finishing.STAGE, finishing.HINTS, finishing.RENUMBER)
PASSES = (debug.DEBUG, code.CODE, *_FINE, declarations.REQUIRED, *_LAST)


def reduce_module(
    referee: ReductionProblem,
    skip: Collection[str] = (),
    only_function: int = 0,
    keep_valid: bool = True,
) -> None:
    """Reduce the referee's best module, or only the blocks of one function in it."""
    module = from_binary(referee.best.binary)
    if only_function and not module.function(only_function).blocks:
        return

    def chosen(*passes: Pass) -> list[Pass]:
        return [p for p in passes if p.name not in skip and (p.is_local or not only_function)]

    bench = Workbench(module, only_function)
    search = Search(referee, bench, lambda edited: Variant(to_binary(edited)))
    search.run(chosen(debug.DEBUG))
    # No sweeping yet: if the bug lies in a declaration, its users would seem to be needed.
    search.run(chosen(code.CODE))
    if referee.best.instructions > _SMALL:  # worth a check, to spare the fine passes the work
        search.run(chosen(declarations.UNUSED))
    bench.sweeps = declarations.UNUSED.name not in skip
    while search.run(chosen(debug.DEBUG, code.CODE, *_FINE)):
        pass
    if not keep_valid:
        search.run(chosen(declarations.REQUIRED, declarations.UNUSED))
    search.run(chosen(*_LAST))
