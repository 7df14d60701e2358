"""The C that compares the outputs of a variant and its original, neither known to be right."""

import math
from collections.abc import Iterator
from itertools import accumulate

from spirv_execution.interface import comparison
from spirv_execution.interface.outputs import Output
from spirv_execution.interface.places import places
from spirv_execution.interface.shapes import Scalar
from spirv_reducer.export.c import syntax
from spirv_reducer.export.c.readings import Reading, runs_of


def saved_name(reading: Reading) -> str:
    """The variable that keeps the original's data."""
    return f"original_{syntax.identifier(reading.holder)}"


def comparing(original: Reading, variant: Reading) -> Iterator[str]:
    """It allows what `Output.difference_from` does, and a flipped sign within the tolerance."""
    output, is_given = variant.output, (original.offsets >= 0) & (variant.offsets >= 0)
    data = f"{syntax.identifier(variant.holder)}.data"
    start = syntax.string(output.name), saved_name(original), data
    if output.size:
        pixels, channels = len(is_given) // 4, sum(1 << n for n in range(4) if is_given[n])
        allowed = comparison.CHANNEL_TOLERANCE, math.floor(comparison.PIXEL_TOLERANCE * pixels)
        yield syntax.call("compare_pixels", *start, pixels, f"{channels:#x}", *allowed) + ";"
        return
    shift, declared = original.offsets - variant.offsets, places(output.shape)[1]
    for run in runs_of(variant.offsets, is_given, declared, shift):
        scalar = Scalar(variant.codes[run.first].decode())
        places_of = (each.offsets[run.first] for each in (original, variant))
        span = f"(Span){syntax.braces(map(str, (*places_of, run.length, run.stride)))}"
        bits = 8 * scalar.size
        if scalar.is_float:
            tolerance = _tolerance(output, Scalar(declared[run.first].decode()))
            yield syntax.call("compare_floats", *start, bits, tolerance, span) + ";"
            continue
        sign, widths = "SIGNED" if scalar.is_signed else "UNSIGNED", output.rounded_fields
        for first, width in zip(accumulate(widths, initial=0), widths or [bits], strict=False):
            most = (1 << width) - 1
            steps = max(comparison.CHANNEL_TOLERANCE, int(comparison.TOLERANCE * most))
            field = first, width, steps * bool(widths)
            yield syntax.call("compare_fields", *start, bits, sign, *field, span) + ";"


def sees_difference(expected: Output, actual: Output) -> bool:
    """Whether the program tells these two runs apart."""
    if actual.size:
        return actual.difference_from(expected.data) is not None
    wrong = actual.differing_values(expected.data)
    return any(
        not leaf.scalar.is_float
        or comparison.scalar_error(
            leaf.scalar,
            actual.data[leaf.span],
            expected.data[leaf.span],
            _tolerance(actual, leaf.scalar),
            actual.is_relaxed,
        )
        for _, leaf, _ in wrong
    )


def _tolerance(output: Output, scalar: Scalar) -> float:
    if output.tolerance is not None:
        return output.tolerance
    is_half = output.is_relaxed or scalar.size == 2
    return comparison.HALF_TOLERANCE if is_half else comparison.TOLERANCE
