"""A device is asked for the subgroups that the interpreter assumes, or else it is not judged."""

import array
from collections import defaultdict

import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter import interpret, mismatches
from spirv_execution.vulkan.jobs import contents_from, jobs_for
from spirv_execution.vulkan.protocol import SIZE_IS_REQUIRABLE, Device, Feature
from tests.support.drivers import device_of
from tests.support.interpreting import on_driver
from tests.support.kernels import kernel
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("glslangValidator")

SUM = "o[n] = subgroupInclusiveAdd(n) + 100 * gl_SubgroupID;"
OLD, NEW = "vulkan1.1", "vulkan1.3"
OUTPUTS = {"set 0 binding 0": b"outputs"}


def device(sizes=(8, 32), can_require=True, most_subgroups=64):
    """One whose subgroups have 32 invocations by default."""
    names = ("subgroupSizeControl", "computeFullSubgroups", "maintenance4") if sizes else ()
    features = {name: Feature(n, 1, 0, "VK_VERSION_1_3") for n, name in enumerate(names)}
    offers = {f"VK_VERSION_1_{minor}" for minor in range(4)} | {*features}
    offers |= {"VK_SUBGROUP_FEATURE_BASIC_BIT", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"}
    offers |= {"subgroupSupportedStages COMPUTE", *[SIZE_IS_REQUIRABLE] * can_require}
    limits = defaultdict(lambda: 1 << 20, maxComputeWorkgroupSubgroups=most_subgroups)
    limits.update(zip(("minSubgroupSize", "maxSubgroupSize"), sizes, strict=False))
    return Device(0, "test", "", None, 3, 32, frozenset(offers), features, limits)


def report(count, place=lambda n: divmod(n, 32)):
    rows = ((32, -(-count // 32), *place(n)) for n in range(count))
    return {"set 0 binding 0": array.array("I", (x for row in rows for x in row)).tobytes()}


@pytest.mark.parametrize(
    ("gpu", "width", "environment", "control", "is_judged"),
    [
        (device(), 64, NEW, (32, True), True),
        (device(), 48, NEW, (32, False), True),
        (device(can_require=False), 64, OLD, (0, True), True),
        (device(can_require=False), 48, OLD, (0, False), False),
        (device(can_require=False), 64, NEW, (0, False), False),
        (device(most_subgroups=1), 64, NEW, (0, False), False),
        (device((32, 32), can_require=False), 64, NEW, (0, True), True),
        (device((), can_require=False), 64, OLD, (0, False), True),
    ],
)
def test_a_size_is_required_or_else_must_be_fixed(gpu, width, environment, control, is_judged):
    shader = kernel(SUM, size=(width, 1), environment=environment)
    jobs = jobs_for(shader, gpu)
    assert jobs[0].subgroups == control
    for name, is_needed in zip(
        ("subgroupSizeControl", "computeFullSubgroups"), control, strict=True
    ):
        assert (gpu.features.get(name) in jobs[0].features) == bool(is_needed)
    if is_judged:
        assert contents_from(shader, jobs, [OUTPUTS, report(width)]) == OUTPUTS
    else:
        with pytest.raises(UnsupportedError, match="may vary"):
            contents_from(shader, jobs, [OUTPUTS, report(width)])


@pytest.mark.parametrize("probed", [[report(64, lambda n: (n % 2, n // 2))], []])
def test_a_device_that_does_not_confirm_the_mapping_is_not_judged(probed):
    shader = kernel(SUM, size=(32, 2))
    with pytest.raises(UnsupportedError, match="not runs of 32"):
        contents_from(shader, jobs_for(shader, device()), [OUTPUTS, *probed])


def test_a_module_without_subgroups_is_given_as_it_is():
    (job,) = jobs_for(kernel("o[n] = n;", size=(32, 1)), device())
    assert job.subgroups == (0, False)


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_drivers_confirm_the_subgroups_of_ordinary_kernels(driver):
    sizes = [(32, 1), (16, 2), (12, 1), (3, 1)]
    shaders = [kernel(SUM, size=size, environment=each) for size in sizes for each in (OLD, NEW)]
    for shader, outputs in zip(shaders, on_driver(driver, shaders), strict=True):
        execution = interpret(shader, subgroup_size=device_of(driver).subgroup_size)
        assert not isinstance(outputs, str), outputs
        assert execution.outputs[0].compared.all()
        assert list(mismatches(execution, outputs)) == []
