"""Names, numbers and blocks as AmberScript writes them."""

import math
import struct
import textwrap

from spirv_execution.interface.shapes import Scalar

_LEAST_HALF = 6.1e-5  # between the denormal halves and the normal ones


def named(*parts: str) -> str:
    return "_".join(parts).replace(" ", "_")


def number_text(scalar: Scalar, data: bytes) -> str:
    """Amber knows a float by its decimal point."""
    (value,) = struct.unpack(f"<{scalar.code}", data)
    return f"{value:#.{17 if scalar.size == 8 else 9}g}" if scalar.is_float else str(value)


def is_readable(number: str, is_half: bool) -> bool:
    """Amber has no word for an infinity, and makes only normal halves."""
    size = abs(float(number))
    return size == 0 or _LEAST_HALF <= size < math.inf or not (is_half or math.isinf(size))


def data_block(head: str, values: list[str]) -> str:
    return block(f"{head} DATA", textwrap.wrap(" ".join(values), 98, break_on_hyphens=False))


def block(head: str, lines: list[str]) -> str:
    return "\n  ".join([head, *lines]) + "\nEND"
