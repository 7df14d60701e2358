"""`any` and `all` for short arrays, on which NumPy's own cost more than the arithmetic does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_BOOL = np.dtype(np.bool_)


def any_of(array: NDArray[Any]) -> bool:
    return 1 in array.tobytes() if array.dtype is _BOOL else bool(np.count_nonzero(array))


def all_of(array: NDArray[Any]) -> bool:
    if array.dtype is _BOOL:
        return 0 not in array.tobytes()
    return bool(np.count_nonzero(array) == array.size)
