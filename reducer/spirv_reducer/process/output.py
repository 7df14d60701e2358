"""Keeping a bounded amount of what a process prints."""

import hashlib
import re

KEPT_BYTES = 256 * 1024
"""How much of each end of a stream is kept."""

_LONGEST_LINE = 1024 * 1024
_GAP = "\n[...]\n"


class Capture:
    """One stream's head, tail and digest, and whether `pattern` occurs anywhere in it.

    `scratch` is a path that differs from check to check. It is replaced by a fixed word, so
    that equal behaviour gives equal output.
    """

    def __init__(self, scratch: bytes, pattern: re.Pattern[str] | None = None) -> None:
        self.matched = False
        self._scratch = scratch
        self._pattern = pattern
        self._hash = hashlib.sha256()
        self._size = 0
        self._head, self._tail = bytearray(), bytearray()
        self._line = bytearray()

    def feed(self, chunk: bytes) -> None:
        """Take in whole lines, so that no read cuts a path or a match in two."""
        lines, newline, rest = chunk.rpartition(b"\n")
        self._line += lines + newline
        if newline or len(self._line) > _LONGEST_LINE:
            self._flush()
        self._line += rest

    def finish(self) -> str:
        self._flush()
        gap = _GAP.encode() if self._size > 2 * KEPT_BYTES else b""
        text = (self._head + gap + self._tail).decode(errors="replace")
        if self._pattern and self._pattern.search(text):
            self.matched = True
        return text

    def digest(self) -> str:
        return self._hash.hexdigest()

    def _flush(self) -> None:
        block = bytes(self._line).replace(self._scratch, b"<scratch>")
        self._line.clear()
        self._hash.update(block)
        self._size += len(block)
        room = KEPT_BYTES - len(self._head)
        self._head += block[:room]
        self._tail += block[room:]
        del self._tail[:-KEPT_BYTES]
        if self._pattern and not self.matched and self._size > KEPT_BYTES:
            lines = block.decode(errors="replace").removesuffix("\n")
            self.matched = bool(lines and self._pattern.search(lines))


def excerpt(text: str, each_end: int = 1500) -> str:
    """Shorten `text` to what a message or a report can show."""
    text = text.strip("\n")
    return text if len(text) <= 2 * each_end else text[:each_end] + _GAP + text[-each_end:]
