"""Where a program finds the scalars of a module's outputs, once it has run."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spirv_execution.interface.outputs import Output, outputs_in
from spirv_execution.interface.places import places
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import size_of
from spirv_execution.interpreter.lanes import Array
from spirv_execution.vulkan.capture import slots_of

_PERIODS = (1, 2, 3, 4, 8, 16)
"""The numbers of scalars after which an output is likely to repeat, as a picture's channels do."""


class Reading(NamedTuple):
    output: Output
    """Its data means nothing."""
    holder: str
    """The name of the buffer or the image that holds it."""
    offsets: Array
    """For each scalar, its byte in the holder, or -1 if the device gives it no value."""
    codes: Array
    """For each scalar, its `struct` code there."""


class Run(NamedTuple):
    """Scalars that are evenly spaced."""

    first: int
    """The number of the first in its output."""
    length: int
    stride: int
    step: int
    """How far apart their numbers are."""


def direct_readings(planned: Planned, tolerance: float | None) -> list[Reading]:
    """Those of the buffers, images and attachments."""
    plan = planned.plan
    sizes = {name: size_of(planned.shapes[name]) for name in plan.attachments}
    for resource in (each for each in plan.resources if each.is_output):
        sizes |= {resource.name(n): len(data) for n, data in enumerate(resource.contents)}
    # A byte that does not follow the contents is not the device's, as an unwritten channel is not.
    zeros, ones = (
        outputs_in(planned, {name: byte * size for name, size in sizes.items()}, tolerance)
        for byte in (b"\0", b"\xff")
    )
    found = []
    for output, other in zip(zeros, ones, strict=True):
        offsets, codes = places(output.shape)
        is_given = np.frombuffer(output.data, np.uint8) != np.frombuffer(other.data, np.uint8)
        found.append(Reading(output, output.name, np.where(is_given[offsets], offsets, -1), codes))
    return found


def captured_readings(planned: Planned, capture: Planned, tolerance: float | None) -> list[Reading]:
    """Those of the outputs that `capture` stores in its last buffer."""
    holder, slots = capture.plan.resources[-1].name(0), slots_of(planned)
    blank = {name: bytes(size_of(planned.shapes[name])) for name in slots}
    found = []
    for output in outputs_in(planned, blank, tolerance):
        codes = places(output.shape)[1]
        offsets = np.full(len(codes), -1)
        offsets[list(slots[output.name])] = list(slots[output.name].values())
        found.append(Reading(output, holder, offsets, np.where(codes == b"e", b"f", codes)))
    return found


def runs_of(offsets: Array, is_wanted: Array, *keys: Array) -> list[Run]:
    """The wanted scalars in few runs, in each of which all have the same `keys`."""
    tried = ([*_cuts(offsets, is_wanted, keys, period)] for period in _PERIODS)
    cuts = min(tried, key=lambda each: sum(len(firsts) for firsts, *_ in each))
    return sorted(
        Run(first, length, stride, step)
        for firsts, lengths, stride, step in cuts
        for first, length in zip(firsts.tolist(), lengths.tolist(), strict=True)
    )


def _cuts(
    offsets: Array, is_wanted: Array, keys: tuple[Array, ...], period: int
) -> Iterator[tuple[Array, Array, int, int]]:
    for phase in range(period):
        numbers = np.flatnonzero(is_wanted[phase::period]) * period + phase
        if not len(numbers):
            continue
        gaps = np.diff(offsets[numbers])
        stride = max(0, int(np.median(gaps))) if len(gaps) else 0
        goes_on = (gaps == stride) & (np.diff(numbers) == period)
        for key in keys:
            goes_on &= key[numbers[1:]] == key[numbers[:-1]]
        starts = np.flatnonzero(np.concatenate([[True], ~goes_on]))
        yield numbers[starts], np.diff(starts, append=len(numbers)), stride, period
