"""From a script to the cases that are reduced, and from a module back to a script."""

import struct

import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.fitting import fitted
from spirv_execution.interface.input_file import inputs_json, parse_inputs
from spirv_execution.interface.inputs import Inputs, Source
from spirv_execution.interface.planning import plan_for
from spirv_reducer.amber.cases import runs_of
from spirv_reducer.errors import UsageError
from spirv_reducer.export.amber import amber_test
from spirv_reducer.export.case import variant_amber
from tests.support.amber import ADD_ONE, DRAW, drawing, result_of
from tests.support.conformance import MODULES
from tests.support.glsl import NO_FACTS, compute, fragment, shader_file
from tests.support.interpreting import values_of

pytestmark = pytest.mark.needs("glslangValidator")

SMALL = Inputs(size=(8, 6))
VARYINGS = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;"


def planned_from_file(run):
    """A RUN's plan, after its inputs have been through an input file."""
    return plan_for(run.module, fitted(Feed({}, parse_inputs(inputs_json(run.inputs))), run.module))


def test_each_run_is_a_case_with_the_inputs_that_it_gets(tmp_path):
    (path := tmp_path / "my.amber").write_text(ADD_ONE)
    runs = runs_of(path)
    assert [each.name for each in runs] == ["the RUN of p at line 40"] * 2
    assert [values_of(planned_from_file(each)) for each in runs] == [[41], [42]]


def test_a_draw_is_one_case_however_often_it_is_repeated(tmp_path):
    script = drawing(
        "colour = vec4(pushed, 0, 0, 1);",
        *(DRAW, DRAW),
        declarations="layout(push_constant) uniform P { float pushed; };",
        before="BUFFER c DATA_TYPE float DATA 1 END",
        state="BIND BUFFER c AS push_constant\nBIND BUFFER c AS uniform DESCRIPTOR_SET 0 BINDING 5",
        size=2,
    )
    (path := tmp_path / "my.amber").write_text(script)
    (run,) = runs_of(path)
    assert values_of(planned_from_file(run)) == [255, 0, 0, 255] * 4


def test_a_variant_keeps_the_scripts_values_and_drops_those_that_it_has_lost():
    sources = {
        (0, 0, 0): Source(data=struct.pack("<4i", 40, 0, 0, 0)),
        (0, 9, 0): Source(data=b"x"),
    }
    test = variant_amber(
        compute("data[0] += 2;"), Inputs(sources=sources), "It subtracts."
    ).decode()
    assert "# It subtracts.\n" in test
    assert "IDX 0 EQ 42\n" in test
    assert result_of(test).conclusion == "passed"
    assert result_of(test.replace("OpIAdd", "OpISub")).conclusion == "failed"


@pytest.mark.parametrize("name", ["buffers.comp", "images.comp", "varyings.frag"])
def test_the_stated_values_of_each_kind_of_resource_hold(name):
    result = result_of(variant_amber(shader_file(name), SMALL, "").decode())
    assert result.expectations
    assert result.conclusion == "passed", [each for each in result.steps if each.reason][:3]


@pytest.mark.parametrize(
    "inputs",
    [
        Inputs(size=(8, 6), varyings="mixed", seed=4),
        Inputs(size=(8, 6), attachments="float32"),
    ],
)
def test_an_exported_draw_gets_its_varyings_again(inputs):
    test = variant_amber(fragment("colour = vec4(uv, 0, 1);", VARYINGS), inputs, "").decode()
    assert "EXPECT" in test
    assert result_of(test).conclusion == "passed"


def test_two_exported_runs_are_compared():
    def conclusion(original, variant):
        return result_of(amber_test(original, variant, NO_FACTS, SMALL, "")).conclusion

    assert conclusion(compute("data[0] = 1;"), compute("data[0] = 1;")) == "passed"
    assert conclusion(compute("data[0] = 1;"), compute("data[0] = 2;")) == "failed"
    depths = [fragment(f"gl_FragDepth = {z};", "") for z in (0.5, 0.51)]
    assert conclusion(depths[0], depths[0]) == "passed"
    assert conclusion(*depths) == "failed"


def test_the_exports_of_real_shaders_pass():
    conclusions = [
        result_of(variant_amber(path.read_bytes(), SMALL, "").decode(), validate=False).conclusion
        for path in MODULES
        if plan_for(path.read_bytes(), Feed({}, SMALL)).plan.stage != "VERTEX"
    ]
    assert "failed" not in conclusions
    assert conclusions.count("passed") > len(conclusions) / 2


def test_a_texel_that_amber_cannot_read_is_not_exported():
    module = compute("imageStore(i, 0, vec4(1));", "layout(binding = 0, r32f) uniform image1D i;")
    source = Source(data=struct.pack("<2f", 1, float("inf")), size=(2,))
    with pytest.raises(UsageError, match="Amber cannot read an infinity"):
        variant_amber(module, Inputs(sources={(0, 0, 0): source}), "")
