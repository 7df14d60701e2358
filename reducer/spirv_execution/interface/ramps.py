"""The values of a fragment shader's inputs, which are linear across the image."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.locations import Channel, channels_of
from spirv_execution.interface.reflection import Varying
from spirv_execution.interface.shapes import Scalar, leaves

CORNERS = ((0, 1), (0, -1), (2, 1))
"""The triangle's vertices, where the image runs from 0 to 1. Flat inputs come from the first."""

# Each is a least value and a span. They have few bits, so even halves hold them exactly.
_RANGES = (
    (-1, 2),
    (-1, 2),
    (0, 1),
    (-2, 4),
    (-0.5, 1),
    (0.5, 1.5),
    (-8, 16),
    (0.75, 0.25),
    (-1, 1),
)
_EIGHTHS = 8
_NARROWING = 32
_INTEGERS = (0, 1, 2, 3, 0, 1, 5, -2)


class Ramp(NamedTuple):
    start: float
    """The value at the image's top left corner. An integer has it everywhere."""
    across: float = 0
    down: float = 0

    def at(self, across: Any, down: Any) -> Any:
        """The value at one place, or at arrays of them."""
        return self.start + self.across * across + self.down * down


_PLAIN = (Ramp(0, 1, 0), Ramp(0, 0, 1), Ramp(0, 0.5, 0.5), Ramp(1))


def ramps_of(varyings: Sequence[Varying], inputs: Inputs) -> dict[int, list[Ramp]]:
    """By the id of each input variable, the ramp of each of its scalars."""
    channels = {(c.variable, c.path): c for each in channels_of(varyings).values() for c in each}
    return {
        varying.variable: [
            _mixed(channels[varying.variable, leaf.path], inputs.seed)
            if inputs.varyings == "mixed"
            else _plain(leaf.scalar, number % len(_PLAIN))
            for number, leaf in enumerate(leaves(varying.shape))
        ]
        for varying in varyings
    }


def _plain(scalar: Scalar, number: int) -> Ramp:
    return _PLAIN[number] if scalar.is_float else Ramp(number + 1)


def _mixed(channel: Channel, seed: int) -> Ramp:
    """It depends on no other input, so that a reduction may delete those."""
    key = f"{seed} {channel.location} {channel.number}".encode()
    choice, share, flips, place, *_ = hashlib.sha256(key).digest()
    if not channel.scalar.is_float:
        number = _INTEGERS[choice % len(_INTEGERS)]
        return Ramp(number if channel.scalar.is_signed else abs(number))
    least, span = _RANGES[choice % len(_RANGES)]
    if seed % 3 == 2:  # All pixels then tend to branch alike, as derivatives need.
        span /= _NARROWING
        least += span * (place % _NARROWING)
    across = span * (share % (_EIGHTHS + 1)) / _EIGHTHS
    down = span - across
    across, down = -across if flips & 1 else across, -down if flips & 2 else down
    return Ramp(least - min(across, 0) - min(down, 0), across, down)
