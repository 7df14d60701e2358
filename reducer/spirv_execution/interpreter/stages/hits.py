"""What rays and ray queries have in common: a ray's operands, and the made-up thing it hits."""

import numpy as np

from spirv_execution.interpreter.lanes import Array, Lanes, Value, taint_of
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.stages.handed import Column

_ROTATION = np.roll(np.eye(3), 1, axis=0)
"""An object's x, y and z are the world's y, z and x."""


def ray_columns(site: Site, numbers: list[tuple[Value, int]], ray: Value) -> list[Column]:
    """Each integer with the bits of it that count, and the origin, Tmin, direction and Tmax."""
    integers = [Lanes(x.data & x.data.dtype.type((1 << n) - 1), x.taint) for (x,), n in numbers]
    site.machine.batch.require_defined(taint_of([*integers, *ray]), "a ray", site.position)
    least, most = ray[3], ray[7]
    is_outside = (least.data + least.error < 0) | (
        least.data - least.error > most.data + most.error
    )
    site.forbid(Rule.DOMAIN, is_outside, taint_of([least, most]), "Tmin is not from 0 to Tmax")
    return [Column(each) for each in (*integers, *ray)]


def object_to_world(scale: float, shift: Array) -> list[Array]:
    """A matrix, column by column. `shift` has three rows of lanes."""
    return [*(scale * _ROTATION.T).reshape(-1, 1), *shift]


def world_to_object(scale: float, shift: Array) -> list[Array]:
    return [*(_ROTATION / scale).reshape(-1, 1), *to_object(-shift, scale)]


def to_object(direction: Array, scale: float) -> Array:
    return np.asarray(_ROTATION.T @ direction / scale)
