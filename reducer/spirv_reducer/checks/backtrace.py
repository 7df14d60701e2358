"""Reading the backtraces of sanitizers, gdb, Android's debuggerd and glibc (catchsegv)."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

_HEX = r"0x[\da-f]+"
_FRAME_FORMATS = (
    # Android: #00 pc 0001a2b4  /system/lib64/libx.so (offset 0x1000) (f(int)+12) (BuildId: 1f)
    r"#\d+ pc (?P<offset>[\da-f]+) +(?P<place>\S+)(?: \(offset \w+\))?"
    r"(?: \((?!BuildId)(?P<function>.+?)(?:\+\d+)?\)(?: \(BuildId.*)?$)?",
    # A sanitizer without sources: #0 0x7f12 in f(int) (/lib/libx.so+0x1a2b4)
    rf"^\s*#\d+ (?:{_HEX} +)?(?:(?:in )?(?P<function>.+) )?"
    rf"\((?P<place>[^()]+)\+(?P<offset>{_HEX})\)",
    # gdb: #1  0x7f12 in f (n=1) at x.c:8
    rf"^#\d+ +(?:{_HEX} in )?(?P<function>.+?) \((?:\w+=.*)?\)(?: (?:at|from) (?P<place>.+))?$",
    # A sanitizer with sources: #0 0x7f12 in f(int) /src/x.c:8:2
    rf"^\s*#\d+ {_HEX} (?:in )?(?P<function>.+?)(?: (?P<place>[^\s()]+))?$",
    # glibc: /lib/libx.so(f+0x1a)[0x7f12]
    rf"^(?P<place>.+)\((?P<function>[\w.]*)(?:\+(?P<offset>{_HEX}))?\) ?\[{_HEX}\]",
)
_RUNTIME_PLACE = (
    r"\b(?:lib(?:c|m|pthread|gcc_s|stdc\+\+|c\+\+\w*|[altm]san|ubsan|SegFault)(?:-[\d.]+)?\.so"
    r"|libclang_rt|vdso|compiler-rt/|libsanitizer/|sysdeps/|glibc)"
    r"|^\.\.?/(?:nptl|stdlib|malloc|assert|libio|debug|string|signal)/"
)
_RUNTIME_FUNCTION = (
    r"__|_int_|std::|operator (?:new|delete)|llvm::sys::|SignalHandler$"
    r"|(?:abort|raise|gsignal|pthread_kill|[mc]alloc|realloc|free|mem(?:cpy|move|set|cmp))$"
)
_RECURSION_DEPTH = 5


class _Frame(NamedTuple):
    function: str = ""
    place: str = ""
    offset: str = ""

    @property
    def name(self) -> str:
        """The function or, without symbols, the library and the offset into it."""
        if self.function not in ("", "??"):
            return self.function
        library = PurePosixPath(self.place).name
        return f"{library}+{int(self.offset, 16):#x}" if self.offset else library

    @property
    def in_runtime(self) -> bool:
        return bool(
            re.search(_RUNTIME_PLACE, self.place) or re.match(_RUNTIME_FUNCTION, self.function)
        )


def blamed_frame(text: str) -> str | None:
    """The top frame outside the C, C++ and sanitizer runtimes, in the first backtrace."""
    names = [frame.name for frame in _first_backtrace(text) if frame.name and not frame.in_runtime]
    if "stack-overflow" in text:
        # Where the stack runs out is chance; which functions recur is not.
        recurring = [name for name, count in Counter(names).items() if count >= _RECURSION_DEPTH]
        names = sorted(recurring) or names
    return names[0] if names else None


def function_name(declaration: str) -> str:
    """A function's qualified name, without its types and template arguments."""
    name = declaration.replace("(anonymous namespace)::", "").replace("{anonymous}::", "")
    count = 1
    while count:
        name, count = re.subn(r"(?<!operator)<[^<>]*>", "", name)
    found = re.search(r"(?:[\w~]+::)*operator(?:\(\)|[^(]+)|[^\s(*&]+(?=\(|$)", name)
    return found[0] if found else name


def _first_backtrace(text: str) -> Iterator[_Frame]:
    started = False
    for line in text.splitlines():
        if started and re.search(r"#0+ ", line):
            return
        if "#" not in line and "[0x" not in line:
            continue
        for pattern in _FRAME_FORMATS:
            if found := re.search(pattern, line):
                frame = _Frame(**found.groupdict(""))
                yield frame._replace(function=function_name(frame.function))
                started = True
                break
