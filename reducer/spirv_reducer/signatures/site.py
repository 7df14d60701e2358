"""A crash site: where in a program's code it crashed. It tells silent crashes apart."""

import hashlib
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import attrs

from spirv_reducer.signatures.backtrace import is_runtime

_SILENT_CRASH = r"SIG(?:SEGV|BUS|ILL|FPE|ABRT|TRAP)(?:$|: | while )"
_FRAMES_OF_AN_OVERFLOW = 200
_HEADER_BYTES = 4096


@attrs.frozen
class Site:
    library: str = ""
    """The name of a library or an executable. It is empty for code that is in no file."""
    offset: int = 0
    build: str = ""
    """A digest that changes when the library is rebuilt, as its offsets do."""
    is_overflow: bool = False
    """Whether the stack overflowed. The offset is then that of a call which recurs."""

    def __str__(self) -> str:
        place = f"{self.library}+{self.offset:#x}" if self.library else "an unknown address"
        return place + " (stack overflow)" * self.is_overflow


def differ(one: Site | None, other: Site | None) -> bool:
    """Whether two sites are known to be different places. Offsets in two builds tell nothing."""
    if one is None or other is None:
        return False
    if (one.library, one.is_overflow) != (other.library, other.is_overflow):
        return True
    return one.build == other.build and one.offset != other.offset


def is_silent_crash(signature: str | None) -> bool:
    """Whether a signature is that of a crash, and lacks its place."""
    return re.match(_SILENT_CRASH, signature or "") is not None


def site_in(stack: str) -> Site:
    """The site of a stack that has a line `PATH+0xOFFSET` for each frame, from the top."""
    frames = [
        (Path(path), int(offset, 16))
        for path, offset in re.findall(r"(?m)^(.+)\+(0x[\da-f]+)$", stack)
        if not is_runtime(Path(path).name)
    ]
    if not frames:
        return Site()
    if is_overflow := len(frames) >= _FRAMES_OF_AN_OVERFLOW:
        # Where the stack runs out is chance; which calls recur is not.
        counts = Counter(frames)
        frames = sorted(frame for frame in counts if 2 * counts[frame] > max(counts.values()))
    path, offset = frames[0]
    return Site(path.name, offset, _build_of(path), is_overflow)


def _build_of(library: Path) -> str:
    """An ELF file's first page has the sizes of its parts, and any build id."""
    with suppress(OSError), library.open("rb") as file:
        return hashlib.sha256(file.read(_HEADER_BYTES)).hexdigest()[:16]
    return ""
