"""Which functions call which."""

from spirv_ir import Function, Module
from spirv_ir.analysis import graphs
from spirv_ir.analysis.declarations import calls_to


def functions_reaching(module: Module, function: Function) -> set[int]:
    """Returns the ids of a function and of all that call it, directly or not."""
    callers = tuple(
        (callee.id, tuple([call.home.function.id for call in calls_to(module, callee.id)]))
        for callee in module.functions
    )
    return graphs.reachable(callers, [function.id])
