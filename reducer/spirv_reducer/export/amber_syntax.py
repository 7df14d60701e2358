"""Names, numbers and blocks as AmberScript writes them."""

import struct
import textwrap

from spirv_execution.interface.shapes import Scalar


def named(*parts: str) -> str:
    return "_".join(parts).replace(" ", "_")


def number_text(scalar: Scalar, data: bytes) -> str:
    """Amber knows a float by its decimal point."""
    (value,) = struct.unpack(f"<{scalar.code}", data)
    return f"{value:#.{17 if scalar.size == 8 else 9}g}" if scalar.is_float else str(value)


def data_block(head: str, values: list[str]) -> str:
    return block(f"{head} DATA", textwrap.wrap(" ".join(values), 98, break_on_hyphens=False))


def block(head: str, lines: list[str]) -> str:
    return "\n  ".join([head, *lines]) + "\nEND"
