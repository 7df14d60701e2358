"""Atomics on floats and on 64-bit integers."""

import numpy as np
import pytest

from spirv_execution.interpreter import interpret
from tests.support.kernels import compared
from tests.support.memory_kernels import assert_agreement, kernel

pytestmark = pytest.mark.needs("glslangValidator")


def updating(kind, body, start, size=4):
    return kernel(body, f"layout(binding = 1) buffer D {{ {kind} d[2]; }};", size, {1: start})


EXTREMES = "atomicMin(d[0], {0}(n) - {0}(1.5)); atomicMax(d[1], {0}(n) + {0}(0.5));"
WIDE = "atomicAdd(d[0], int64_t(n) << 33); atomicMin(d[1], -(int64_t(n) << 40));"


@pytest.mark.parametrize("kind", ["float16_t", "float", "double"])
def test_the_least_and_the_greatest_float(kind):
    assert compared(updating(kind, EXTREMES.format(kind), (0, 0)), output=1) == [-1.5, 3.5]


@pytest.mark.parametrize("kind", ["float16_t", "float", "double"])
def test_a_sum_has_a_bound_of_its_width(kind):
    sums = interpret(updating(kind, f"atomicAdd(d[0], {kind}(n));", (1, 0))).outputs[1]
    epsilon = np.finfo({"float16_t": "f2", "float": "f4", "double": "f8"}[kind]).eps
    assert sums.values()[0] == 7
    assert 0 < sums.errors[0] < 100 * epsilon


def test_a_bound_covers_small_terms_that_come_between_large_ones():
    body = """if (n == 0) { atomicAdd(d[0], 16777216.0); atomicAdd(d[0], -16777216.0); }
        if (n > 0) atomicAdd(d[0], 1.0);"""
    low, high = interpret(updating("float", body, (0, 0), 101)).outputs[1].bounds(0)
    assert low <= 0 < 100 <= high  # Each 1 is lost if it comes between the two.


def test_wide_integers():
    assert compared(updating("int64_t", WIDE, (1, 0)), output=1) == [1 + (6 << 33), -3 << 40]


@pytest.mark.needs("vulkan")
def test_a_driver_agrees(monkeypatch):
    shaders = [
        updating("float", EXTREMES.format("float"), (0, 0)),
        updating("float", "atomicAdd(d[0], 0.1 * float(n));", (1, 0), 64),
        updating("int64_t", WIDE, (1, 0)),
    ]
    assert_agreement("conda-lavapipe", shaders, monkeypatch)
