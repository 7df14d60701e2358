"""Whether an EXPECT holds, by Amber's rules, for every value within the bounds."""

from collections.abc import Callable, Mapping
from enum import StrEnum

import attrs
import numpy as np

from spirv_reducer.amber.contents import Bounds, Contents
from spirv_reducer.amber.data_types import Array
from spirv_reducer.amber.script import (
    Buffer,
    Expect,
    ExpectBuffers,
    ExpectPixels,
    ExpectValues,
    Tolerance,
)

_FLOAT_TOLERANCE = Tolerance(1e-6, is_percent=True)
_PIXEL_TOLERANCE = Tolerance(0.002)
_BINS = 256
# Amber tests for the opposite, so a NaN passes.
_OPPOSITES = {"LT": np.greater_equal, "LE": np.greater, "GT": np.less_equal, "GE": np.less}

_Test = Callable[[Array], Array]


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"


@attrs.frozen
class Checked:
    line: int
    verdict: Verdict
    reason: str = ""
    is_met: bool = False
    """It is undecided, but the interpreter's own values pass."""


class OutsideError(Exception):
    """An EXPECT reads what its buffer does not have."""


def check(expect: Expect, memory: Mapping[Buffer, Contents]) -> Checked:
    with np.errstate(all="ignore"):
        match expect:
            case ExpectValues():
                return _values(expect, memory[expect.buffer])
            case ExpectPixels():
                return _pixels(expect, memory[expect.buffer])
            case ExpectBuffers():
                return _buffers(expect, memory[expect.buffer], memory[expect.other])


def is_met(expect: Expect, memory: Mapping[Buffer, Contents]) -> bool:
    """Whether it holds for the nominal values, whatever their bounds."""
    read = [expect.buffer, *([expect.other] if isinstance(expect, ExpectBuffers) else [])]
    nominal = {each: Contents(memory[each].data.tobytes()) for each in read}
    return check(expect, nominal).verdict is Verdict.HOLDS


def _read(buffer: Buffer, contents: Contents, offsets: Array) -> Bounds:
    if offsets.size and offsets.max() + buffer.type.dtype.itemsize > len(contents):
        raise OutsideError(f"EXPECT reads past the {len(contents):,} bytes of {buffer.name}")
    return contents.read(offsets, buffer.type.dtype)


def _decided(found: Bounds, passes: _Test, best: Array) -> tuple[Array, Array]:
    """Which scalars surely pass, and which surely fail.

    The values that pass must form one interval, which has the `best` value in it.
    """
    nominal, is_bounded = passes(found.values), np.isfinite(found.high - found.low)
    all_pass = is_bounded & passes(found.low) & passes(found.high)
    nearest = np.clip(best, found.low, found.high)
    if found.values.dtype.itemsize == 8:  # A double cannot tell all wide integers apart.
        is_bounded &= found.values.dtype.kind == "f"
    none_pass = is_bounded & ~passes(nearest)
    return np.where(found.is_exact, nominal, all_pass), np.where(
        found.is_exact, ~nominal, none_pass
    )


def _is_near(value: Array, centre: Array, tolerance: Tolerance) -> Array:
    value, centre = value.astype(np.float64), centre.astype(np.float64)
    allowed = tolerance.value / 100 * np.abs(centre) if tolerance.is_percent else tolerance.value
    return np.asarray((np.isnan(value) == np.isnan(centre)) & ~(np.abs(value - centre) > allowed))


def _verdict(
    line: int, holds: Array, fails: Array, noun: str, describe: Callable[[int], str]
) -> Checked:
    if holds.all():
        return Checked(line, Verdict.HOLDS)
    verdict, culprits = (Verdict.FAILS, fails) if fails.any() else (Verdict.UNDECIDED, ~holds)
    share = f" ({culprits.sum():,} of {culprits.size:,} {noun})" * (culprits.size > 1)
    return Checked(line, verdict, describe(int(culprits.argmax())) + share)


def _values(expect: ExpectValues, contents: Contents) -> Checked:
    buffer, wanted, comparator = expect.buffer, expect.values, expect.comparator
    offsets = buffer.type.offsets(len(wanted), expect.offset)
    found = _read(buffer, contents, offsets)
    tolerance = expect.tolerance or (_FLOAT_TOLERANCE if buffer.type.is_float else None)
    if opposite := _OPPOSITES.get(comparator):
        best = np.array(-np.inf if comparator[0] == "L" else np.inf)
        holds, fails = _decided(found, lambda x: ~opposite(x, wanted), best)
    elif tolerance:
        holds, fails = _decided(found, lambda x: _is_near(x, wanted, tolerance), wanted)
    else:
        holds, fails = _decided(found, lambda x: x == wanted, wanted)
    if comparator == "NE":
        holds, fails = fails, holds

    def describe(n: int) -> str:
        given = expect.tolerance
        within = f" within {given.value:g}{'%' * given.is_percent}" if given else ""
        place = f"the value at byte {offsets[n]} of {buffer.name}"
        return f"{place} is {found.text(n)}, and should be {comparator} {wanted[n]!s}{within}"

    return _verdict(expect.line, holds, fails, "values", describe)


def _pixels(expect: ExpectPixels, contents: Contents) -> Checked:
    buffer, (x, y, width, height) = expect.buffer, expect.area
    kind, (row_length, rows, _) = buffer.type, buffer.extent
    if x + width > row_length or y + height > rows:
        raise OutsideError(f"EXPECT reads outside the {row_length}x{rows} pixels of {buffer.name}")
    texels = np.add.outer(np.arange(y, y + height) * row_length, np.arange(x, x + width)).ravel()
    found = _read(
        buffer, contents, np.add.outer(texels * kind.size, kind.offsets(len(kind.places)))
    )
    given = expect.tolerances or (_PIXEL_TOLERANCE,)
    tolerances = given if len(given) == 4 else given[:1] * 4
    holds, fails = np.ones(len(texels), np.bool_), np.zeros(len(texels), np.bool_)
    for place, channel in enumerate(kind.channels):
        if 0 <= (number := "RGBA".find(channel)) < len(expect.colour):
            scalars, wanted = found.at(np.s_[:, place]), expect.colour[number]
            own = _channel(scalars, kind.scale, wanted, tolerances[number])
            holds, fails = holds & own[0], fails | own[1]

    def describe(n: int) -> str:
        order = np.argsort(["RGBAD".index(each) for each in kind.channels], kind="stable")
        colour = ", ".join(found.text((n, place)) for place in order)
        pixel = f"pixel ({x + n % width}, {y + n // width}) of {buffer.name}"
        return f"{pixel} is ({colour}), and should be {expect.colour}"

    return _verdict(expect.line, holds, fails, "pixels", describe)


def _channel(found: Bounds, scale: int, wanted: int, tolerance: Tolerance) -> tuple[Array, Array]:
    """A percentage is of the pixel here, and not of what is expected."""
    share = np.array(np.float32(wanted) / np.float32(255), np.float64)
    best = np.rint(share * scale) if found.values.dtype.kind != "f" else share
    holds, fails = _decided(
        found, lambda x: _is_near(share, x.astype(np.float64) / scale, tolerance), best
    )
    if tolerance.is_percent and tolerance.value >= 100:  # What passes is no interval then.
        return holds & found.is_exact, fails & found.is_exact
    return holds, fails


def _buffers(expect: ExpectBuffers, first: Contents, second: Contents) -> Checked:
    buffer, other = expect.buffer, expect.other
    offsets = buffer.type.offsets(buffer.count * len(buffer.type.places))
    a, b = _read(buffer, first, offsets), _read(other, second, offsets)
    if expect.comparator == "EQ_BUFFER":
        return _equal(expect, first, second, offsets, a, b)
    measure, name = (_rmse, "RMSE") if expect.comparator == "RMSE_BUFFER" else (_emd, "EMD")
    least, most = measure(a, b)
    if not most > expect.tolerance:
        return Checked(expect.line, Verdict.HOLDS)
    size = f"{least:.3g}" if least == most else f"from {least:.3g} to {most:.3g}"
    return Checked(
        expect.line,
        Verdict.FAILS if least > expect.tolerance else Verdict.UNDECIDED,
        f"the {name} of {buffer.name} and {other.name} is {size}, "
        f"and should be at most {expect.tolerance:.3g}",
    )


def _equal(
    expect: ExpectBuffers, first: Contents, second: Contents, offsets: Array, a: Bounds, b: Bounds
) -> Checked:
    """Amber compares bytes, so padding counts too. It goes with the scalar before it."""
    if len(first) != len(second):
        raise OutsideError(f"{expect.buffer.name} and {expect.other.name} have different sizes")
    are_fixed, are_same = first.is_fixed & second.is_fixed, first.data == second.data
    holds = np.logical_and.reduceat(are_fixed & are_same, offsets)
    fails = np.logical_or.reduceat(are_fixed & ~are_same, offsets)

    def describe(n: int) -> str:
        values = f"{a.text(n)} in {expect.buffer.name}, and {b.text(n)} in {expect.other.name}"
        bits = ", perhaps with other bits" * (a.text(n) == b.text(n) and bool(a.is_exact[n]))
        return f"the value at byte {offsets[n]} is {values}{bits}"

    fails |= (a.low > b.high) | (b.low > a.high)
    return _verdict(expect.line, holds, fails, "values", describe)


def _rmse(a: Bounds, b: Bounds) -> tuple[float, float]:
    """The least and the greatest root mean square error. Amber lets a NaN pass."""
    dtype, is_exact = a.values.dtype, a.is_exact & b.is_exact
    wraps = dtype.kind != "f" and dtype.itemsize >= 4
    wide = dtype if wraps else np.promote_types(dtype, np.float32)
    exact = np.abs((a.values.astype(wide) - b.values.astype(wide)).astype(np.float64))
    least = np.maximum(0, np.maximum(a.low - b.high, b.low - a.high))
    most = np.maximum(a.high - b.low, b.high - a.low)
    if not is_exact.all() and (wraps or not np.isfinite(most[~is_exact]).all()):
        return 0, np.inf
    low, high = (np.sqrt(np.mean(np.where(is_exact, exact, x) ** 2)) for x in (least, most))
    return float(low), float(high)


def _emd(a: Bounds, b: Bounds) -> tuple[float, float]:
    """The least and the greatest earth mover's distance, of the channel in which it is largest."""

    def cumulative(values: Array) -> Array:
        channels = values.astype(np.intp).reshape(-1, 4).T
        counts = np.array([np.bincount(each, minlength=_BINS) for each in channels])
        return np.asarray(counts.cumsum(axis=1) / channels.shape[1])

    # At each level, one cumulative histogram is above the other by an amount in this range.
    least, most = cumulative(a.high) - cumulative(b.low), cumulative(a.low) - cumulative(b.high)
    low, high = np.maximum(0, np.maximum(least, -most)), np.maximum(most, -least)
    return float(low.mean(axis=1).max()), float(high.mean(axis=1).max())
