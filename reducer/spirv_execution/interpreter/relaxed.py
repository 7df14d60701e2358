"""RelaxedPrecision: a driver may hold a 32-bit value in as few as 16 bits."""

import numpy as np

from spirv_execution.interpreter.lanes import Lanes, Value, unknown_where
from spirv_execution.interpreter.precision import RELAXED, RELAXED_LIMIT
from spirv_execution.interpreter.types import Layout, Type


def relax(value: Value, of_type: Type) -> Value:
    return [_relax(*pair) for pair in zip(value, of_type.scalars, strict=True)]


def relax_members(value: Value, layout: Layout) -> Value:
    """Relax the scalars that lie in a relaxed variable or struct member."""
    return [
        _relax(scalar, place.type) if place.is_relaxed else scalar
        for scalar, (_, place) in zip(value, layout.scalars, strict=True)
    ]


def _relax(scalar: Lanes, of_type: Type) -> Lanes:
    if of_type.dtype == np.uint32:
        shifted = scalar.data + np.uint32(1 << 15) if of_type.is_signed else scalar.data
        return scalar.tainted(unknown_where(shifted >= 1 << 16))
    if of_type.dtype != np.float32:
        return scalar
    size = np.abs(scalar.data)
    error = scalar.error + RELAXED.epsilon * size + RELAXED.tiny
    if (is_exact := scalar.error == 0).any():
        is_normal = (size >= RELAXED.tiny) | (size == 0)
        error = error * ~(is_exact & is_normal & (size.astype(RELAXED.grid) == size))
    if not (in_range := size < RELAXED_LIMIT).all():
        error = np.where(in_range, error, np.inf)
    return Lanes(scalar.data, scalar.taint, error, scalar.magnitude, scalar.additions)
