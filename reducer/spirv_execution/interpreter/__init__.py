"""Runs a module on NumPy, and knows what the specifications leave open."""

from spirv_execution.interpreter.execution import Definedness, Execution, first_wrong, mismatches
from spirv_execution.interpreter.expected import Expected, Mismatch
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.running import DEFAULT_BUDGET, Conditions, interpret
from spirv_execution.interpreter.tracing.coverage import Coverage
from spirv_execution.interpreter.tracing.recorder import Observed
from spirv_execution.interpreter.tracing.trace import Trace

__all__ = [
    "DEFAULT_BUDGET",
    "Conditions",
    "Coverage",
    "Definedness",
    "Execution",
    "Expected",
    "Mismatch",
    "Observed",
    "Rule",
    "Trace",
    "first_wrong",
    "interpret",
    "mismatches",
]
