"""Walking up the call graph."""

from spirv_ir import Function, Module
from spirv_ir.analysis.declarations import calls_to


def functions_reaching(module: Module, function: Function) -> set[int]:
    """The ids of a function and of all that call it, directly or not."""
    pending, found = [function.id], {function.id}
    while pending:
        callers = {call.home.function.id for call in calls_to(module, pending.pop())}
        pending += callers - found
        found |= callers
    return found
