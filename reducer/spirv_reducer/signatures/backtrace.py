"""Reading the backtraces of sanitizers, LLVM, gdb, lldb, Android's debuggerd and glibc."""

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
    # lldb: frame #1: 0x7f12 libx.so`f(n=1) + 12 at x.c:8
    rf"frame #\d+: {_HEX} (?P<place>[^`\s]+)(?:`(?P<function>.+?)(?: \+ \d+)?(?: at .*)?$)?",
    # LLVM without its symbolizer, and macOS: 1  libx.so  0x7f12 f(int) + 12
    r"^\d+ +(?P<place>\S+)\s+(?P<address>0x[\da-f]{8,})(?: (?P<function>.+?) \+ \d+.*)?\s*$",
    r"^#\d+ +(?P<function><signal handler called>)",
    # A sanitizer or LLVM without sources: #0 0x7f12 in f(int) (/lib/libx.so+0x1a2b4)
    rf"^\s*#\d+ (?:{_HEX} +)?(?:(?:in )?(?P<function>.+) )?"
    rf"\((?P<place>[^()]+)\+(?P<offset>{_HEX})\)",
    # gdb: #1  0x7f12 in f (n=1) at x.c:8
    rf"^#\d+ +(?:{_HEX} in )?(?P<function>.+?) \((?:\w+=.*)?\)(?: (?:at|from) (?P<place>.+))?$",
    # A sanitizer or LLVM with sources: #0 0x7f12 in f(int) /src/x.c:8:2
    rf"^\s*#\d+ {_HEX} (?:in )?(?P<function>.+?)(?: (?P<place>[^\s()]+))?$",
    # glibc: /lib/libx.so(f+0x1a)[0x7f12]
    rf"^(?P<place>.+)\((?P<function>[\w.]*)(?:\+(?P<offset>{_HEX}))?\) ?\[{_HEX}\]",
)
_RUNTIME_PLACE = (
    r"\b(?:lib(?:c|m|pthread|gcc_s|stdc\+\+|c\+\+\w*|[altm]san|ubsan|SegFault)(?:-[\d.]+)?\.so"
    r"|libclang_rt|ld-musl|vdso|compiler-rt/|libsanitizer/|sysdeps/|glibc"
    r"|libsystem_\w+\.dylib|libc\+\+(?:abi|\.1)\.dylib|lib(?:base|log|sigchain)\.so)"
    r"|^\.\.?/(?:nptl|stdlib|malloc|assert|libio|debug|string|signal)/"
)
_RUNTIME_FUNCTION = (
    r"__(?!lldb)|_int_|std::|operator (?:new|delete)|_start$"
    r"|(?:abort|raise|gsignal|pthread_kill|[mc]alloc|realloc|free|mem(?:cpy|move|set|cmp))$"
    # What reports a crash or a failed check, in LLVM, Android, Chromium, Tint and Rust.
    r"|llvm::sys::|_ZN4llvm3sys|.*(?:SignalHandler|CrashRecovery|PrintStackTrace)"
    r"|.*(?:report_fatal_error|report_bad_alloc_error|llvm_unreachable_internal|llvm_assert)"
    r"|android::base::|art::Runtime::Abort|scudo::|async_safe_fatal|abort_message$"
    r"|.*(?:LogMessage|ImmediateCrash|InternalCompilerError)|core::panicking::|rust_panic"
)
_UTILITY = (
    r"(?:llvm::)?(?:(?:dyn_)?cast(?:_or_null|_if_present)?$|isa(?:_impl\w*)?\b|doit$|CastI\w+"
    r"|(?:SmallVector\w*|\w*ArrayRef|Optional|DenseMap\w*|ilist_\w+)::)"
)
_SIGNAL_RETURN = ("__restore_rt", "_sigtramp", "__kernel_rt_sigreturn", "<signal handler called>")
_PAGE_BYTES = 4096
_RECURSION_DEPTH = 5


class _Frame(NamedTuple):
    function: str = ""
    place: str = ""
    offset: str = ""
    address: str = ""

    @property
    def name(self) -> str:
        """The function or, without symbols, the library and the offset into it."""
        if self.has_symbol:
            return self.function
        library = PurePosixPath(self.place).name
        if self.address:  # Where a library is loaded changes, but only by whole pages.
            return f"{library} at 0x*{int(self.address, 16) % _PAGE_BYTES:03x}"
        return f"{library}+{int(self.offset, 16):#x}" if self.offset else library

    @property
    def has_symbol(self) -> bool:
        return self.function not in ("", "??")

    @property
    def in_runtime(self) -> bool:
        return is_runtime(self.place) or bool(re.match(_RUNTIME_FUNCTION, self.function))


def blamed_frame(text: str) -> str | None:
    """The top frame of the first backtrace that is not the runtime's or a crash reporter's."""
    frames = _below_signal_handler(list(_first_backtrace(text)), "Stack dump" in text)
    names = [frame.name for frame in frames if frame.name and not frame.in_runtime]
    names = [name for name in names if not is_utility(name)] or names
    if "stack-overflow" in text:
        # Where the stack runs out is chance; which functions recur is not.
        recurring = [name for name, count in Counter(names).items() if count >= _RECURSION_DEPTH]
        names = sorted(recurring) or names
    return names[0] if names else None


def is_runtime(place: str) -> bool:
    """Whether a library or a source file belongs to the C, C++ or sanitizer runtime."""
    return re.search(_RUNTIME_PLACE, place) is not None


def is_utility(function: str) -> bool:
    """Whether this is one of LLVM's casts or containers, whose failures are their caller's."""
    return re.match(_UTILITY, function) is not None


def function_name(declaration: str) -> str:
    """A function's qualified name, without its types and template arguments."""
    name = declaration.replace("(anonymous namespace)::", "").replace("{anonymous}::", "")
    name = name.removeprefix("decltype(auto) ")
    if name in _SIGNAL_RETURN:
        return name
    count = 1
    while count:
        name, count = re.subn(r"(?<!operator)<[^<>]*>", "", name)
    found = re.search(r"(?:[\w~]+::)*operator(?:\(\)|[^(]+)|[^\s(*&]+(?=\(|$)", name)
    return found[0] if found else name


def _below_signal_handler(frames: list[_Frame], is_from_handler: bool) -> list[_Frame]:
    """Drop a signal handler's frames, which may lack symbols or have those of their neighbours."""
    for index, frame in enumerate(frames):
        if frame.function in _SIGNAL_RETURN:
            return frames[index + 1 :]
    # Without symbols, the C library's first frame is where the handler was entered.
    for index, frame in enumerate(frames if is_from_handler else ()):
        if is_runtime(frame.place):
            return frames[index + 1 :]
        if frame.has_symbol and not frame.in_runtime:
            break
    return frames


def _first_backtrace(text: str) -> Iterator[_Frame]:
    started = False
    for line in text.splitlines():
        if started and re.search(r"#0+:? |^0 ", line):
            return
        if "#" not in line and "0x" not in line:
            continue
        for pattern in _FRAME_FORMATS:
            if found := re.search(pattern, line):
                frame = _Frame(**found.groupdict(""))
                yield frame._replace(function=function_name(frame.function))
                started = True
                break
