"""A small sample of the benchmark of random float shaders."""

from functools import partial

import pytest

from benchmarks.floats import PLANTED, measure, on_device
from spirv_reducer.targets.driver import Driver
from tests.support.drivers import device_of


@pytest.mark.needs("vulkan")
def test_a_driver_is_not_blamed_for_the_shaders_that_it_rearranges_most():
    seeds = [18, 28, 70, 472, 715, 1812, 1961, 2130, 2245]
    run = partial(on_device, Driver(device_of("conda-lavapipe")))
    assert measure(seeds, {"driver": run}, ())["driver"] == {"not blamed": len(seeds)}


def test_planted_faults_are_caught():
    counts = measure(range(12), {}, ("fadd-to-fsub", "fmul-to-fadd"))[PLANTED]
    assert counts["caught"] > 15
    assert counts["missed"] == 0
