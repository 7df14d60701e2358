"""A failure's signature: one line that is equal for two runs that failed in the same way."""

import re

from spirv_execution.interface.plan import WRONG_IMAGE, WRONG_RESULT
from spirv_reducer.checks.backtrace import blamed_frame, function_name
from spirv_reducer.checks.messages import first_error, generalise, significant_lines
from spirv_reducer.process.runner import Finished

HANG = "hang"
WRONG_OUTPUTS = (WRONG_RESULT, WRONG_IMAGE)

_STATUS_OF_TIMEOUT_COMMAND = 124
_LONGEST_LINE = 4000

# Reports that mean a failure whatever the status, since gdb, adb or a pipe can hide that.
# Each is a word to look for first, a pattern, and the signature to fill with its groups.
# A cause comes before what it leads to: Mesa reports, then aborts, and a sanitizer reports that.
# Patterns that span lines are tried once, from \A, which keeps long logs quick.
_REPORTS = (
    (
        "NIR validation failed",
        r"\A(?>(?s:.*?)NIR validation failed( after .*|))"
        r"(?s:.*?)^ *error: (.*?)(?: \(\S+:\d+\))?$",
        "NIR validation failed{} ({})",
    ),
    ("NIR validation failed", r"NIR validation failed(.*)", "NIR validation failed{}"),
    (
        "SPIR-V parsing FAILED",
        r"SPIR-V parsing FAILED:\s+(?:In file .*\s+)?(.*)",
        "SPIR-V parsing failed: {}",
    ),
    ("Bad machine code", r"\*\*\* Bad machine code: (.*) \*\*\*", "bad machine code: {}"),
    (
        "Broken ",
        r"\A(?=(?s:.*?)Broken (?:function|module) found)(?s:.*?)^(?!.*Broken )(\w.*!)\n  ",
        "LLVM verifier: {}",
    ),
    ("LLVM ", r"LLVM (?:FATAL )?ERROR: ?(Cannot select): \w+: \S+ = (\S+)", "LLVM error: {} {}"),
    ("LLVM ", r"LLVM (?:FATAL )?ERROR: ?(.*)", "LLVM error: {}"),
    (
        "UNREACHABLE executed",
        r"^(?:(.*)\n)?UNREACHABLE executed at (?:.*/)?(.*):\d+",
        "unreachable code in {1}: {0}",
    ),
    (" ABORT:", r":\d+ ABORT: ?(.*)", "abort: {}"),
    ("panicked at", r"panicked at '(.*)', (?:.*/)?(\S+?):\d+", "panic in {1}: {0}"),
    ("panicked at", r"panicked at (?:.*/)?(\S+?):\d+:\d+:\n(.*)", "panic in {}: {}"),
    ("what():", r"throwing an instance of '(.*)'\n\s*what\(\):(.*)", "uncaught {}: {}"),
    ("terminate called", r"throwing an instance of '(.*)'", "uncaught {}"),
    ("uncaught exception", r"uncaught exception of type (.*)", "uncaught {}"),
    ("threw an exception", r"(\S+ threw an exception: .*)", "{}"),
    ("pure virtual", r"(pure virtual method called)", "{}"),
    ("Traceback (most", r"\A(?s:.*)^Traceback \(most.*\n(?: .*\n)+(.*)", "uncaught {}"),
)
_ASSERTIONS = (
    r":\d+: (?P<function>.*): [Aa]ssertion [`'\"](?P<condition>.*)['\"] failed",  # glibc, bionic
    r"Assertion failed: \((?P<condition>.*)\), function (?P<function>.*), file ",  # macOS
    r"Assertion failed: (?P<condition>.*) \(\S+: (?P<function>\S+): \d+\)",  # musl
)
_SIGNAL_NAMED = r"(?:received signal |terminated with signal |signal \d+ \()(SIG[A-Z]+)"
_SIGNALS_DESCRIBED = {
    "Segmentation fault": "SIGSEGV",
    "Aborted": "SIGABRT",
    "Bus error": "SIGBUS",
    "Illegal instruction": "SIGILL",
    "Floating point exception": "SIGFPE",
    "Killed": "SIGKILL",
}
# As dash, catchsegv and bash say it.
_SIGNAL_DESCRIBED = (
    rf"(?m)^(?:\*\*\* |\S.*: +\d+ | +\d+ )?({'|'.join(_SIGNALS_DESCRIBED)})"
    r"(?: +\(core dumped\).*|  .*)?$"
)
_COMPARISON_FAILED = r"is greater th[ae]n tolerance|Buffers have different values|Probe failed at"


def signature_of(finished: Finished) -> str | None:
    """How a command failed, or None if it did not."""
    if finished.timed_out:
        return HANG
    stderr, stdout = _cleaned(finished.stderr), _cleaned(finished.stdout)
    text = f"{stderr}\n{stdout}"
    if signature := _report(text) or _assertion(text) or _sanitizer_report(text):
        return signature
    if signal := _signal_reported(text) or finished.signal_name:
        return _crash(signal, stderr, text)
    if finished.status == 0:
        return None
    if finished.status == _STATUS_OF_TIMEOUT_COMMAND:
        return HANG
    if re.search(_COMPARISON_FAILED, text):
        return WRONG_RESULT
    errors, printed = significant_lines(stderr), significant_lines(stdout)
    message = first_error(errors + printed) or _last_message(errors) or _last_message(printed)
    return generalise(message) if message else finished.ending


def _cleaned(output: str) -> str:
    """Remove colours and carriage returns, and cut lines long enough to slow the patterns."""
    lines = re.sub(r"\x1b\[[\d;]*[mK]", "", output).splitlines()
    return "\n".join(line[:_LONGEST_LINE] for line in lines)


def _report(text: str) -> str | None:
    for word, pattern, form in _REPORTS:
        if word in text and (found := re.search(pattern, text, re.MULTILINE)):
            return generalise(form.format(*found.groups("")))
    return None


def _assertion(text: str) -> str | None:
    """The signature of a failed assertion. Its condition is source text, so its numbers stay."""
    for pattern in _ASSERTIONS if "ssertion" in text else ():
        if found := re.search(pattern, text):
            return f"assertion failed in {function_name(found['function'])}: {found['condition']}"
    return None


def _sanitizer_report(text: str) -> str | None:
    fatal = r"(?:ERROR|WARNING): (\w+Sanitizer): (.*?)(?: on | \(|: |$)"
    if "Sanitizer" in text and (found := re.search(fatal, text, re.MULTILINE)):
        frame = blamed_frame(text[found.start() :])
        return f"{found[1]}: {generalise(found[2])}" + (f" in {frame}" if frame else "")
    undefined = r"(?m)^(?:.*/)?(.+?:\d+):\d+: runtime error: (.*)"
    if "runtime error: " in text and (found := re.search(undefined, text)):
        return f"undefined behaviour at {found[1]}: {generalise(found[2])}"
    return None


def _signal_reported(text: str) -> str | None:
    if " signal " in text and (found := re.search(_SIGNAL_NAMED, text)):
        return found[1]
    described = any(words in text for words in _SIGNALS_DESCRIBED)
    if described and (found := re.search(_SIGNAL_DESCRIBED, text)):
        return _SIGNALS_DESCRIBED[found[1]]
    return None


def _crash(signal: str, stderr: str, text: str) -> str:
    if frame := blamed_frame(text):
        return f"{signal} in {frame}"
    lines = significant_lines(re.sub(_SIGNAL_DESCRIBED, "", stderr))
    # A program that aborts has usually just said why. Before other crashes it says nothing.
    message = first_error(lines) or (_last_message(lines) if signal == "SIGABRT" else None)
    return f"{signal}: {generalise(message)}" if message else signal


def _last_message(lines: list[str]) -> str | None:
    return lines[-1] if lines and re.search(r"[^\W\d]{2}", lines[-1]) else None
