"""Running checks on modules' bytes: processes, timeouts, the cache, and built-in checks."""

from spirv_reducer.oracle.check import Check, FunctionCheck, Outcome, Verdict
from spirv_reducer.oracle.oracle import Oracle
from spirv_reducer.oracle.process import Finished, Trial
from spirv_reducer.oracle.run import RunCheck
from spirv_reducer.oracle.script import ScriptCheck
from spirv_reducer.oracle.settings import Settings, Statistics
from spirv_reducer.oracle.signature import signature_of
from spirv_reducer.oracle.stopping import Stopped, stop_on_signals
from spirv_reducer.oracle.validator import Validator

__all__ = [
    "Check",
    "Finished",
    "FunctionCheck",
    "Oracle",
    "Outcome",
    "RunCheck",
    "ScriptCheck",
    "Settings",
    "Statistics",
    "Stopped",
    "Trial",
    "Validator",
    "Verdict",
    "signature_of",
    "stop_on_signals",
]
