"""The interpreter beside independent drivers."""

import pytest

from spirv_execution.interpreter import interpret, mismatches
from tests.support.conformance import MODULES
from tests.support.drivers import device_of
from tests.support.glsl import compile_glsl
from tests.support.interpreting import DATA, on_driver, planned
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("glslangValidator", "vulkan")

SHADERS = ("integers.comp", "floats.comp", "subgroups.comp", "images.frag", "attributes.vert")
LACKING = {("swiftshader", "integers.comp"), ("swiftshader", "floats.comp")}  # 64-bit types


def shader(name):
    data = compile_glsl(name.rpartition(".")[2], (DATA / name).read_text())
    return planned(data, size=(16, 16), workgroups=(2 if name == "subgroups.comp" else 1, 1, 1))


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_family_of_instructions_agrees_with_a_driver(driver):
    names = [name for name in SHADERS if (driver, name) not in LACKING]
    shaders = list(map(shader, names))
    for name, each, outputs in zip(names, shaders, on_driver(driver, shaders), strict=True):
        execution = interpret(each, subgroup_size=device_of(driver).subgroup_size)
        assert execution.status == "defined", (name, execution.reason)
        assert not isinstance(outputs, str), (name, outputs)
        assert [o.name for o in outputs] == [e.name for e in execution.outputs]
        assert list(map(str, mismatches(execution, outputs))) == [], name
        least = 0.8 if name.endswith(".frag") else 0.99
        assert min(e.compared.mean() for e in execution.outputs) > least, name


def test_optimised_and_unoptimised_shaders_agree():
    """The two forms share their source alone: one has variables and calls, the other phis."""
    optimised = [path for path in MODULES if path.stem.endswith("_opt")]
    pairs = [(path.with_name(path.name.replace("_opt", "")), path) for path in optimised]
    compared = 0
    for pair in (pair for pair in pairs if pair[0].exists()):
        plain, other = (interpret(planned(path.read_bytes(), size=(16, 16))) for path in pair)
        assert plain.rule == other.rule, pair
        assert list(mismatches(plain, other)) == [], pair
        compared += plain.status == "defined"
    assert compared >= 8
