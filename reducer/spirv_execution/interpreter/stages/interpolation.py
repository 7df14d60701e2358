"""A fragment shader's inputs, from the outputs of a real vertex shader."""

import numpy as np

from spirv_execution.interface.locations import Channel, channels_of, width_of
from spirv_execution.interface.plan import location_name
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter.expected import Expected
from spirv_execution.interpreter.lanes import Array, Lanes, unknown_where, unsigned

_LARGEST = 2.0**100
"""Beyond this, a rasteriser's differences and slopes may overflow."""


class Vertices:
    def __init__(self, vertex: Planned, outputs: list[Expected]) -> None:
        self._outputs = {each.name: each for each in outputs}
        self._widths = {
            at: width_of(own) for at, own in channels_of(vertex.interface.outputs).items()
        }

    def flat(self, channel: Channel) -> Lanes:
        values, errors, is_known = (each[:1] for each in self._of_triangle(channel))
        if not channel.scalar.is_float:
            return Lanes(unsigned(values), unknown_where(~is_known | (errors > 0)))
        with np.errstate(all="ignore"):  # A driver may flush or interpolate even a flat value.
            is_known = is_known & (np.abs(values.astype(np.float64)) < _LARGEST)
        tiny = np.finfo(values.dtype).tiny
        error = np.where(is_known, errors + tiny * (np.abs(values) < tiny) * (values != 0), 0)
        return Lanes(values, unknown_where(~is_known), error.astype(np.float32))

    def interpolated(self, channel: Channel, weights: list[Array], error: Array) -> Lanes:
        """`error` is that of the interpolation, relative to the largest of the three values."""
        values, errors, is_known = self._of_triangle(channel)
        wide = values.astype(np.float64)
        largest = np.max(np.abs(wide) + errors)
        if not (is_known.all() and largest < _LARGEST):
            return Lanes(np.zeros(1, np.float32), unknown_where(np.ones(1, np.bool_)))
        data = sum(weight * value for weight, value in zip(weights, wide, strict=True))
        bound = errors.max() + error * largest + np.finfo(values.dtype).tiny
        return Lanes(np.asarray(data, np.float32), error=bound.astype(np.float32))

    def _of_triangle(self, channel: Channel) -> tuple[Array, Array, Array]:
        """The value at each of its vertices, the error of that, and whether it is known."""
        output = self._outputs[location_name(channel.location)]
        at = np.arange(3) * self._widths[channel.location] + channel.number
        values = np.frombuffer(output.output.data, channel.scalar.code)
        return values[at], output.errors[at], output.compared[at]
