"""Measuring how far values differ, leaving out what legal rounding explains."""

import heapq
import math
import struct
from collections.abc import Sequence

from spirv_execution.interface.shapes import Scalar
from spirv_ir import Module, Op, Section
from spirv_ir.enums import Decoration

TOLERANCE = 0.001
"""For 32- and 64-bit floats. Vulkan lets `sin` and `atan` each be off by half of this."""
HALF_TOLERANCE = 0.02
"""For 16-bit floats, whose `sin` may be off by 2^-7."""
CHANNEL_TOLERANCE = 2
"""By how many steps a normalised or packed channel may differ."""
PIXEL_TOLERANCE = 0.001
"""The share of a picture's pixels that may differ."""
GROSS = 1.0
"""The error of a wrong integer, and the most that any error counts for."""

_RESIDUE = 16
"""In ULP of the terms: how much rounding may leave of a sum that cancels."""
# By size: the bits that Vulkan promises of a float's significand, and its least normal value.
_FORMATS = {2: (11, 2.0**-14), 4: (24, 2.0**-126), 8: (24, 2.0**-1022)}


def uses_relaxed_precision(module: Module) -> bool:
    places = {Op.Decorate: 1, Op.MemberDecorate: 2}
    return any(
        i.opcode in places and i.operands[places[i.opcode]] == Decoration.RelaxedPrecision
        for i in module.section(Section.ANNOTATIONS)
    )


def scalar_error(
    scalar: Scalar, actual: bytes, expected: bytes, tolerance: float | None, is_relaxed: bool
) -> float:
    """Returns 0 if the two agree, and else how far they differ, up to 1.

    Two floats' error is their difference over the larger. Nothing tells what was summed to give
    them, so small ones count as sums of terms near 1, unless their sign is plainly flipped.
    """
    if not scalar.is_float:
        return 0 if actual == expected else GROSS
    a, b = struct.unpack(f"<2{scalar.code}", actual + expected)
    if a == b or (math.isnan(a) and math.isnan(b)):
        return 0
    if not (math.isfinite(a) and math.isfinite(b)):
        return GROSS
    if tolerance is None:
        size = 2 if is_relaxed and scalar.size == 4 else scalar.size
        tolerance = HALF_TOLERANCE if is_relaxed or size == 2 else TOLERANCE
        if _is_flipped(a, b, tolerance, *_FORMATS[size]):
            return GROSS
    error: float = abs(a - b) / max(1, abs(a), abs(b))
    return min(error, GROSS) if error > tolerance else 0


def _is_flipped(a: float, b: float, tolerance: float, bits: int, least_normal: float) -> bool:
    """Whether two floats have opposite signs that rounding does not explain.

    What is left of terms that cancel is small, has few significant bits, and is seldom the mirror
    image of another driver's. Any one of these can be otherwise by chance, but hardly two.
    """
    least = min(abs(a), abs(b))
    if (a < 0) == (b < 0) or least < least_normal:
        return False
    is_large = least > _RESIDUE * 2.0 ** (1 - bits)
    has_many_bits = all(math.frexp(x)[0] * _RESIDUE % 1 for x in (a, b))
    is_mirrored = abs(a + b) <= tolerance * least
    return is_large + has_many_bits + is_mirrored >= 2


def channel_error(scalar: Scalar, actual: bytes, expected: bytes, fields: Sequence[int]) -> float:
    """The same for channels that a driver rounds. `fields` has their bits, the lowest first."""
    a, b = (int.from_bytes(each, "little", signed=scalar.is_signed) for each in (actual, expected))
    worst = 0.0
    for width in fields:
        most = (1 << width) - 1
        steps = abs(a - b) if len(fields) == 1 else abs((a & most) - (b & most))
        if steps > max(CHANNEL_TOLERANCE, TOLERANCE * most):
            worst = max(worst, steps / most)
        a, b = a >> width, b >> width
    return worst


def picture_error(actual: bytes, expected: bytes) -> tuple[float, int]:
    """The error of an RGBA8 picture apart from its worst few pixels, and how many pixels differ."""
    steps: dict[int, int] = {}
    for at, (a, b) in enumerate(zip(actual, expected, strict=True)):
        if abs(a - b) > CHANNEL_TOLERANCE:
            steps[at // 4] = max(steps.get(at // 4, 0), abs(a - b))
    excused = math.floor(PIXEL_TOLERANCE * (len(actual) // 4))
    if len(steps) <= excused:
        return 0, len(steps)
    return heapq.nlargest(excused + 1, steps.values())[-1] / 255, len(steps)
