"""Telling a target that declines a module from one whose failure can only be a fault."""

import re

from spirv_reducer.checks.failure import Failure
from spirv_reducer.checks.slow_compile import SLOW_COMPILE
from spirv_reducer.options import Options
from spirv_reducer.process.trial import Finished
from spirv_reducer.signatures.crash_reports import reported_failure
from spirv_reducer.targets.target import Executor, Phase
from spirv_reducer.targets.tool import is_about_output

# A runner or a script may pass on the crash of another process, and end cleanly itself.
_OF_A_FAULT = (
    r"\bSIG[A-Z]+\b|(?i:crash|assert|panic|\babort|uncaught|unreachable code|sanitizer|\bhang"
    r"|internal (compiler )?error|device.* lost|validation failed|LLVM |bad machine code)"
)
_CAUGHT = "threw an exception"  # SPIRV-Cross says this of whatever it cannot translate.


def is_decline(
    failure: Failure, finished: Finished, options: Options, executor: Executor | None
) -> bool:
    """Whether a tool or a runner ended by itself with an error, before the module ran.

    A Vulkan driver gets only what it says that it supports, so it has nothing to decline.
    """
    signature = failure.signature
    if (failure.phase and options.vulkan) or options.match is not None:
        return False
    if failure.phase is Phase.RUNNING and (executor is None or executor.can_compile_only):
        return False
    if finished.signal_name or failure.site or signature == SLOW_COMPILE:
        return False
    report = reported_failure(f"{finished.stderr}\n{finished.stdout}")
    is_crash = re.search(_OF_A_FAULT, signature) or (report and _CAUGHT not in report)
    return not (is_crash or is_about_output(signature))
