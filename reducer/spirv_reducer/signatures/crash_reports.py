"""Signatures of the reports with a known form: assertions, panics, exceptions and sanitizers'."""

import re

from spirv_reducer.signatures.backtrace import blamed_frame, function_name, is_utility
from spirv_reducer.signatures.messages import generalise, significant_lines, with_cause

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
    ("what():", r"throwing an instance of '(.*)'\n\s*what\(\):(.*)", "uncaught {}: {}"),
    ("terminate called", r"throwing an instance of '(.*)'", "uncaught {}"),
    ("uncaught exception", r"uncaught exception of type (.*)", "uncaught {}"),
    ("threw an exception", r"(\S+ threw an exception: .*)", "{}"),
    ("pure virtual", r"(pure virtual method called)", "{}"),
    ("Traceback (most", r"\A(?s:.*)^Traceback \(most.*\n(?: .*\n)+(.*)", "uncaught {}"),
)
# Reports whose place in the tool's source tells them apart, since many share a message.
_LOCATED_REPORTS = (
    ("panicked at", r"panicked at (?P<site>.+?:\d+:\d+):\n(?P<message>(?s:.{0,20000}))", "panic"),
    (
        "panicked at",
        r"panicked at '(?P<message>(?s:.{0,20000}?))', (?P<site>[^'\n]+?:\d+:\d+)",
        "panic",
    ),
    (
        " internal compiler error",
        r"(?<!\S)(?P<site>\S+\.(?:cc|h):\d+) internal compiler error: ?(?P<message>.*)",  # Tint
        "internal compiler error",
    ),
)
_ASSERTIONS = (
    # glibc and bionic
    r":(?P<line>\d+): (?P<function>.*): [Aa]ssertion [`'\"](?P<condition>.*)['\"] failed",
    r"Assertion failed: \((?P<condition>.*)\), function (?P<function>.*), file ",  # macOS
    r"Assertion failed: (?P<condition>.*) \(\S+: (?P<function>\S+): \d+\)",  # musl
    r"Error: assert\((?P<condition>.*)\)\nFile:\n.*\nFunc:\s*(?P<function>.*)",  # DXC
    # The rest name no function. Wine's log escapes its strings, and cuts long ones short.
    r':_w?assert \(L?"(?P<condition>.*)"(?:\.\.\.)?,L?"(?P<file>.*)"(?:\.\.\.)?,(?P<line>\d+)\)',
    # Microsoft's C runtime: on a console, in a dialog, and in a debug report.
    r"Assertion failed: (?P<condition>.*), file (?P<file>.*), line (?P<line>\d+)",
    r"File: (?P<file>.*)\s+Line: (?P<line>\d+)\s+Expression: (?P<condition>.*)",
    r"(?m)^(?P<file>.*)\((?P<line>\d+)\) : Assertion failed[:!] ?(?P<condition>.*)",
)


def reported_failure(text: str) -> str | None:
    return _report(text) or _located_report(text) or _assertion(text) or _sanitizer_report(text)


def _report(text: str) -> str | None:
    for word, pattern, form in _REPORTS:
        if word in text and (found := re.search(pattern, text, re.MULTILINE)):
            groups, rest = list(found.groups("")), text[found.end() :]
            if found.end(len(groups)) == found.end():  # The last group may be a heading.
                groups[-1] = with_cause([groups[-1].rstrip(), *significant_lines(rest)])
            return generalise(form.format(*groups))
    return None


def _located_report(text: str) -> str | None:
    for word, pattern, kind in _LOCATED_REPORTS:
        if word in text and (found := re.search(pattern, text)):
            first, _, rest = found["message"].partition("\n")
            rest = rest.partition("stack backtrace:")[0]
            message = generalise(with_cause([first.rstrip(), *significant_lines(rest)]))
            return f"{kind} in {_source_site(found['site'])}: {message}".rstrip(": ")
    return None


def _source_site(site: str) -> str:
    """A file and line without the folder that the tool was built in."""
    parts = re.split(r"[/\\]", site)
    # A Rust module in a file of this name is known by its folder.
    return "/".join(parts[-2:]) if parts[-1].startswith("mod.rs:") else parts[-1]


def _assertion(text: str) -> str | None:
    """The signature of a failed assertion. Its condition is source text, so its numbers stay."""
    for pattern in _ASSERTIONS if "ssert" in text or "Expression: " in text else ():
        if found := re.search(pattern, text):
            if "file" in found.groupdict():
                place = _source_site(f"{found['file'].strip()}:{found['line']}")
                return f"assertion failed in {place}: {found['condition']}".rstrip(": ")
            place, condition = function_name(found["function"]), found["condition"]
            if condition in ("0", "false") and found.groupdict().get("line"):
                place += f" at line {found['line']}"  # One function can have many of these.
            elif is_utility(place) and (caller := blamed_frame(text)):
                place += f" from {caller}"
            return f"assertion failed in {place}: {condition}"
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
