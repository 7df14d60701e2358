"""What a shader tells its compiler about a value."""

from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import Value
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

instruction(Op.ExpectKHR)(lambda site, value, expected: value)


@instruction(Op.AssumeTrueKHR)
def assume(site: Site, condition: Value) -> Value:
    (holds,), batch = condition, site.machine.batch
    batch.require_defined(holds.taint, "an assumption", site.position)
    site.forbid(Rule.UNREACHABLE, ~holds.data, holds.taint, "an assumption is false")
    batch.lose_track(holds.taint)
    return []
