"""The outcome of interpreting a module, and comparing other runs with it."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

import attrs

from spirv_execution.interface.outputs import Output
from spirv_execution.interpreter.expected import Expected, Mismatch
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.tracing.coverage import Coverage
from spirv_execution.interpreter.tracing.operands import OperandRecorder
from spirv_execution.interpreter.tracing.trace import Trace


class Definedness(StrEnum):
    DEFINED = "defined"
    UNDEFINED = "undefined"
    UNSUPPORTED = "unsupported"


@attrs.frozen(eq=False)
class Execution:
    """A position is an instruction's index in `Module.walk()`, so it holds for the same bytes."""

    status: Definedness
    reason: str = ""
    """Why it is not defined: the instruction, the invocation and the rule, or what is refused."""
    outputs: list[Expected] = attrs.field(factory=list)
    """Empty unless the run reached its end, as it does if an undefined value is only written."""
    coverage: Coverage | None = None
    """None unless the run reached its end, or could be followed to it."""
    operations: int = 0
    """The work done, in the units of the budget."""
    is_over_budget: bool = False
    least_trips: int = 0
    """How many trips a loop is proved to make, if that is why it is over its budget."""
    long_loop: str = ""
    """The text of that loop's merge instruction."""
    is_bounded: bool = False
    """Whether an unsupported module is still known to end and stay in bounds."""
    hazard: str = ""
    """Why it is not known to, if the reason does not say so."""
    uses_subgroups: bool = False
    rule: Rule | None = None
    """The rule that it breaks. An unsupported module may or may not break it."""
    position: int | None = None
    """That of the instruction which broke the rule. For an uninitialised read, the variable's."""
    trace: Trace | None = None
    operands: OperandRecorder | None = None

    @property
    def is_safe(self) -> bool:
        """Whether a device may run the module."""
        return self.status is Definedness.DEFINED or self.is_bounded


def mismatches(execution: Execution, actual: Iterable[Output] | Execution) -> Iterator[Mismatch]:
    """Each scalar of `actual` that no correct run could give. Outputs that it lacks have none."""
    found = actual.outputs if isinstance(actual, Execution) else actual
    by_name: dict[str, Output | Expected] = {output.name: output for output in found}
    for expected in execution.outputs:
        if expected.name in by_name:
            yield from expected.mismatches(by_name[expected.name])


def first_wrong(execution: Execution, actual: Iterable[Output] | Execution) -> Mismatch | None:
    return next(mismatches(execution, actual), None)
