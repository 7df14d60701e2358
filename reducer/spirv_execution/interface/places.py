"""Where a shape's scalars lie, as arrays. Importing this loads NumPy."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spirv_execution.interface.shapes import Repeat, Scalar, Shape


@lru_cache(maxsize=24)
def places(shape: Shape) -> tuple[NDArray[Any], NDArray[Any]]:
    """The offset and the `struct` code of each scalar, as `shapes.leaves` gives them."""
    if isinstance(shape, Scalar):
        return np.zeros(1, np.int32), np.array([shape.code], "S1")
    if isinstance(shape, Repeat):
        offsets, codes = places(shape.element)
        starts = np.arange(shape.length, dtype=np.int32) * shape.stride
        return np.add.outer(starts, offsets).ravel(), np.tile(codes, shape.length)
    parts = [(member.offset, *places(member.shape)) for member in shape.members]
    if not parts:
        return np.zeros(0, np.int32), np.zeros(0, "S1")
    offsets = np.concatenate([start + inner for start, inner, _ in parts])
    return offsets, np.concatenate([codes for _, _, codes in parts])
