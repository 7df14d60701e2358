"""Reducing the body of one function, for the steps that add one."""

from collections.abc import Callable

from spirv_ir import Module, from_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.passes import code, control_flow, declarations, values
from spirv_reducer.module.search import Search
from spirv_reducer.module.workbench import Workbench

_FINE = (code.CODE, declarations.UNUSED, control_flow.UNWRAP, control_flow.BLOCKS, values.BYPASS)


def reduce_function_body(
    referee: ReductionProblem,
    module_binary: bytes,
    function_id: int,
    to_variant: Callable[[Module], Variant | None],
    most_checks: int,
) -> None:
    """Edit the blocks of one function, boldest first, with no new id and no new declaration.

    `to_variant` must not change or keep the module that it is given. The checks are charged
    to the referee's current pass.
    """
    bench = Workbench(from_binary(module_binary), function_id)
    bench.sweeps = True
    search = Search(referee, bench, to_variant, most_checks, charge_to=referee.current_pass)
    search.run([code.CODE], all_at_once=True)
    search.run(_FINE)
