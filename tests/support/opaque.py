"""Modules with opcodes that are newer than the grammar."""

import struct

UNKNOWN = 60_000
"""Added to an opcode, this gives one that Khronos has not assigned."""


def with_unknown(binary, *opcodes):
    """The module with `UNKNOWN` added to each of these opcodes."""
    return _shifted(binary, lambda opcode: UNKNOWN if opcode in opcodes else 0)


def without_unknown(binary):
    """The reverse of `with_unknown`, which gives a module that spirv-val can judge."""
    return _shifted(binary, lambda opcode: -UNKNOWN if opcode >= UNKNOWN else 0)


def _shifted(binary, shift):
    words, start = list(struct.unpack(f"<{len(binary) // 4}I", binary)), 5
    while start < len(words):
        words[start] += shift(words[start] & 0xFFFF)
        start += words[start] >> 16
    return struct.pack(f"<{len(words)}I", *words)
