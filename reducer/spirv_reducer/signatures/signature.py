"""A failure's signature: one line that is equal for two runs that failed in the same way."""

import re

from spirv_execution.interface.plan import WRONG_IMAGE, WRONG_RESULT
from spirv_reducer.process.trial import Finished
from spirv_reducer.signatures.backtrace import blamed_frame
from spirv_reducer.signatures.crash_reports import reported_failure
from spirv_reducer.signatures.messages import first_error, generalise, significant_lines

HANG = "hang"
WRONG_OUTPUTS = (WRONG_RESULT, WRONG_IMAGE)

_STATUS_OF_TIMEOUT_COMMAND = 124
_LONGEST_LINE = 4000

_SIGNAL_NAMED = (
    r"(?:received signal |terminated with signal |stop reason = signal |signal \d+ \()(SIG[A-Z]+)"
)
_SIGNALS_DESCRIBED = {
    "Segmentation fault": "SIGSEGV",
    "Aborted": "SIGABRT",
    "Bus error": "SIGBUS",
    "Illegal instruction": "SIGILL",
    "Floating point exception": "SIGFPE",
    "Killed": "SIGKILL",
    "Abort trap": "SIGABRT",
    "Trace/breakpoint trap": "SIGTRAP",
    "Trace/BPT trap": "SIGTRAP",
}
# As dash, catchsegv and bash say it.
_SIGNAL_DESCRIBED = (
    rf"(?m)^(?:\*\*\* |\S.*: +\d+ | +\d+ )?({'|'.join(_SIGNALS_DESCRIBED)})"
    r"(?:: \d+)?(?: +\(core dumped\).*|  .*)?$"
)
_NO_COMPLAINT = (
    r"SIG[A-Z]|hang\b|status \d|no output|output matches|crash in|assertion failed|panic in|abort:"
    r"|internal compiler error|uncaught |\w+Sanitizer|undefined behaviour at|unreachable code"
    r"|pure virtual|LLVM |NIR validation|bad machine code|.* while (?:compiling|running)$"
    r"|slow compile"
)
_COMPARISON_FAILED = r"is greater th[ae]n tolerance|Buffers have different values|Probe failed at"


def signature_of(finished: Finished) -> str | None:
    """How a command failed, or None if it did not."""
    if finished.timed_out:
        return HANG
    stderr, stdout = _cleaned(finished.stderr), _cleaned(finished.stdout)
    text = f"{stderr}\n{stdout}"
    if signature := reported_failure(text):
        return signature
    if signal := _signal_reported(text) or finished.signal_name:
        return _crash(signal, stderr, text)
    if "Stack dump" in text and (place := _place_of_crash(text)):
        return f"crash in {place}"
    if finished.status == 0:
        return None
    if finished.status == _STATUS_OF_TIMEOUT_COMMAND:
        return HANG
    if re.search(_COMPARISON_FAILED, text):
        return WRONG_RESULT
    errors, printed = significant_lines(stderr), significant_lines(stdout)
    message = first_error(errors + printed) or _last_message(errors) or _last_message(printed)
    return generalise(message) if message else finished.ending


def is_complaint(signature: str) -> bool:
    """Whether it is a message about the module. Any other tells where or how a program gave up."""
    return re.match(_NO_COMPLAINT, signature) is None


def reported_in(output: str) -> str | None:
    """The signature of a crash report that a user's script has printed."""
    return signature_of(Finished(0, stderr=output))


def _cleaned(output: str) -> str:
    """Remove colours, carriage returns and UTF-16's zeros, and cut lines that slow the patterns."""
    lines = re.sub(r"\x1b\[[\d;]*[mK]|\x00", "", output).splitlines()
    return "\n".join(line[:_LONGEST_LINE] for line in lines)


def _signal_reported(text: str) -> str | None:
    if " signal " in text and (found := re.search(_SIGNAL_NAMED, text)):
        return found[1]
    described = any(words in text for words in _SIGNALS_DESCRIBED)
    if described and (found := re.search(_SIGNAL_DESCRIBED, text)):
        return _SIGNALS_DESCRIBED[found[1]]
    return None


def _crash(signal: str, stderr: str, text: str) -> str:
    place = _place_of_crash(text)
    crash = f"{signal} in {place}" if place else signal
    if aborted := re.search(r"(?m)Abort message: '(.*?)'?$", text):  # Android
        return f"{crash}: {generalise(aborted[1])}"
    if place:
        return crash
    lines = significant_lines(re.sub(_SIGNAL_DESCRIBED, "", stderr))
    # A program that aborts has usually just said why. Before other crashes it says nothing.
    message = first_error(lines) or (_last_message(lines) if signal == "SIGABRT" else None)
    return f"{signal}: {generalise(message)}" if message else signal


def _place_of_crash(text: str) -> str | None:
    """The blamed frame or, without a backtrace, the pass that LLVM says it was running."""
    passes = re.findall(r"""(?m)^\d+\.\s+Running pass ['"]([^'"]*)""", text)
    return blamed_frame(text) or (f"pass {passes[-1]}" if passes else None)


def _last_message(lines: list[str]) -> str | None:
    return lines[-1] if lines and re.search(r"[^\W\d]{2}", lines[-1]) else None
