"""The fast forms of `any` and `all`."""

import numpy as np
import pytest

from spirv_execution.interpreter.masks import all_of, any_of


@pytest.mark.parametrize("dtype", [np.bool_, np.int32, np.float32])
@pytest.mark.parametrize("values", [[], [0], [256], [0, 0, 2], [3, 256], [0, 5, 0, 7]])
def test_they_agree_with_numpy(values, dtype):
    for array in (np.array(values, dtype), np.array(values, dtype)[::2]):
        assert (any_of(array), all_of(array)) == (array.any(), array.all())
