"""Whole pipelines on drivers, recorded and derived. The validation layer may say nothing."""

import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.pipeline import Pipeline, pipeline_of
from spirv_execution.pipelines.rules import complaints_about
from spirv_execution.pipelines.stages import Stage
from spirv_execution.vulkan.builds import build_for
from spirv_execution.vulkan.protocol import Built
from spirv_reducer.targets.validator import Validator
from tests.support.archives import Recording, module
from tests.support.drivers import ask_child, device_of
from tests.support.tools import use_current_spirv_tools

pytestmark = pytest.mark.needs("vulkan", "glslangValidator")

DERIVED = {
    "vert": "vert frag",
    "frag": "vert frag",
    "comp": "comp",
    "geom": "vert geom frag",
    "tesc": "vert tesc tese",
    "tese": "vert tesc tese frag",
    "tesc frag": "vert tesc tese frag",
    "tese tesc": "vert tesc tese frag",
    "frag vert": "vert frag",
}
DERIVED_WITH_EXTENSIONS = {
    "task": "task mesh",
    "mesh": "task mesh frag",
    "rchit": "rgen rchit",
    "rmiss rgen rmiss": "rmiss rgen rmiss2",
}


def derived(suffixes):
    return Pipeline.derived([Stage.of_module(module(s)) for s in suffixes.split()])


def recorded(kind, **state):
    getattr(recording := Recording(), kind)(**state)
    return pipeline_of(recording.data())


@pytest.mark.parametrize(("given", "whole"), (DERIVED | DERIVED_WITH_EXTENSIONS).items())
def test_missing_stages_are_derived_and_valid(given, whole, monkeypatch):
    use_current_spirv_tools(monkeypatch)
    pipeline = derived(given)
    assert " ".join(pipeline.modules) == whole
    assert complaints_about(pipeline.root) == []
    assert Validator.find(["--target-env", "vulkan1.2"])(pipeline.to_bytes()) is None


@pytest.mark.parametrize("given", ["vert vert", "comp frag", "mesh geom", "rgen frag"])
def test_stages_of_different_pipelines_are_refused(given):
    with pytest.raises(UnsupportedError, match="no pipeline can have these stages together"):
        derived(given)


@pytest.mark.parametrize("driver", ["debian-lavapipe", "conda-lavapipe"])
def test_they_are_built_without_a_message(driver, ask_validated):
    pipelines = [
        *map(recorded, ("compute", "graphics", "rendering", "linked")),
        *map(derived, DERIVED),
    ]
    answers, printed = ask_validated([build_for(each, device_of(driver)) for each in pipelines])
    assert (answers, printed) == ([Built()] * len(pipelines), "")


def test_mesh_and_ray_tracing_pipelines_are_built():
    """Debian's validation layer is older than this driver's features, so it is not asked."""
    pipelines = [recorded("ray_tracing"), *map(derived, DERIVED_WITH_EXTENSIONS)]
    _, replies = ask_child([build_for(each, device_of("conda-lavapipe")) for each in pipelines])
    assert replies.answers == [Built()] * len(pipelines)


@pytest.mark.parametrize(
    ("make", "driver", "cause"),
    [
        (lambda: recorded("ray_tracing"), "debian-lavapipe", "needs VK_KHR_ray_tracing_pipeline"),
        (lambda: derived("geom"), "swiftshader", "needs geometryShader"),
        (
            lambda: recorded("graphics", multisampleState={"rasterizationSamples": 32}),
            "debian-lavapipe",
            "32 samples",
        ),
    ],
)
def test_what_a_device_lacks_is_named(make, driver, cause):
    with pytest.raises(UnsupportedError, match=cause):
        build_for(make(), device_of(driver))


def test_a_format_that_a_device_lacks_costs_only_that_pipeline():
    compressed = {"sType": 1000044002, "colorAttachmentFormats": [131]}
    pipelines = [recorded("graphics", renderPass="0", pNext=[compressed]), recorded("compute")]
    _, replies = ask_child([build_for(each, device_of("debian-lavapipe")) for each in pipelines])
    lack = "the device has no COLOR_ATTACHMENT of format BC1_RGB_UNORM_BLOCK"
    assert replies.answers == [Built(lack), Built()]
