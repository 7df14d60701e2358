"""The faces of a cube map, and the texels beyond their edges."""

from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.lanes import CLEAN, Array
from spirv_execution.interpreter.precision import Real

_TIE_MARGIN = 2.0**-10  # how nearly two axes of a direction may tie, relative to them
# For each face, the directions in which s, t and the major axis grow.
_BASES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ]
)
_AXES, _SIGNS = np.abs(_BASES).argmax(axis=2), _BASES.sum(axis=2).astype(np.int8)


class OnFace(NamedTuple):
    face: Array
    position: list[Real]
    is_tied: Array
    """Where a driver may choose another face."""


def on_face(direction: list[Real]) -> OnFace:
    """Where a direction meets the cube."""
    x, data = direction[0], [each.data for each in direction]
    face, error = _face_of(data), sum(each.error for each in direction[1:]) + x.error
    s, t, major = (x.result(each, error, CLEAN) for each in in_basis(face, data))
    lead = major.data - np.maximum(np.abs(s.data), np.abs(t.data))
    is_tied = ~(lead > error + _TIE_MARGIN * major.data)
    return OnFace(face, [0.5 * (each / major) + 0.5 for each in (s, t)], is_tied)


def is_at_corner(position: list[Real]) -> Array:
    """Where all three axes of a direction may tie. Drivers disagree there."""
    s, t = (np.abs(each.data - 0.5) + each.error + _TIE_MARGIN >= 0.5 for each in position)
    return np.asarray(s & t)


def in_basis(face: Array, vector: list[Array]) -> list[Array]:
    """A vector's components along a face's s, t and major axis."""
    return [np.choose(_AXES[face, n], vector) * _SIGNS[face, n] for n in range(3)]


def across_edge(face: Array, i: Array, j: Array, side: int) -> tuple[Array, Array, Array]:
    """The face and the indices of a texel, which may lie just beyond one edge of `face`."""
    own = (2 * i + 1 - side, 2 * j + 1 - side, side)
    direction = [
        np.asarray(sum(_BASES[face, n, axis] * own[n] for n in range(3))) for axis in range(3)
    ]
    face = _face_of(direction)
    s, t, major = in_basis(face, direction)
    return face, (s + major) * side // (2 * major), (t + major) * side // (2 * major)


def _face_of(direction: list[Array]) -> Array:
    axis = np.abs(np.stack(np.broadcast_arrays(*direction))).argmax(axis=0)
    return np.asarray(2 * axis + (np.choose(axis, direction) < 0))
