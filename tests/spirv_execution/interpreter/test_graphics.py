"""Built-in outputs, subpass inputs, points, mixed inputs and robust access to images."""

import numpy as np
import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter import Rule, interpret, mismatches
from tests.support.graphics import CASES, SUBPASS, shaded
from tests.support.interpreting import on_driver, vertex
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("glslangValidator")


def outputs_of(shader):
    """The values of each output, with None for those that are not compared."""
    execution = interpret(shader)
    assert execution.status == "defined", execution.reason
    return {
        each.name: [v if c else None for v, c in zip(each.values(), each.compared, strict=True)]
        for each in execution.outputs
    }


def test_a_depth_is_compared_within_the_viewports_range():
    assert outputs_of(CASES["depth"]())["depth"] == [None, 0.25, 1, 0.75, None]


def test_a_depth_that_a_driver_may_ignore_is_not_shown():
    shader = shaded("gl_FragDepth = 0.5;", "layout(early_fragment_tests) in;", size=(1, 1))
    assert "depth" not in outputs_of(shader)
    (depth,) = interpret(shader).coverage.built_ins
    assert (depth.values(), depth.compared.all()) == ([0.5], True)


def test_a_sample_masks_first_bit_decides_the_pixel():
    outputs = outputs_of(CASES["sample mask"]())
    assert outputs["sample mask"] == [6, 7, 8, None]
    assert outputs["location 0"][::4] == [0, 2, 0, None]
    assert outputs["depth"] == [1, 0.5, 1, None]


def test_a_vertex_shader_shows_the_built_ins_that_it_uses():
    assert outputs_of(CASES["vertex"]()) == {
        "position": [1] * 16,
        "point size": [1, 2, 3, 4],
        "clip distance": [None, 0, None, -1, None, -2, None, -3],
        "cull distance": [0.5] * 4,
    }
    assert list(outputs_of(vertex("gl_Position = vec4(1);"))) == ["position"]


def test_an_unwritten_channel_is_only_not_compared():
    shader = shaded("colour.rg = vec2(-3, 7);", size=(1, 1))
    assert outputs_of(shader) == {"location 0": [-3, 7, None, None]}
    assert interpret(shader).coverage.written["location 0"].tolist() == [True, True, False, False]
    assert interpret(shaded("float x; colour = vec4(x);")).rule == Rule.UNINITIALISED


def test_a_subpass_input_is_read_at_the_fragments_pixel():
    buffers = {(0, 0, 0): tuple(range(24))}
    declaration = SUBPASS.format(2, 0, "usubpassInput given")
    shader = shaded("colour = subpassLoad(given);", declaration, size=(3, 2), buffers=buffers)
    assert outputs_of(shader)["location 0"] == list(range(24))


def test_subpass_inputs_that_share_an_attachment_are_refused():
    declarations = SUBPASS.format(0, 0, "subpassInput a[2]") + SUBPASS.format(
        1, 1, "subpassInput b"
    )
    with pytest.raises(UnsupportedError, match="same InputAttachmentIndex"):
        shaded("colour = subpassLoad(a[1]) + subpassLoad(b);", declarations)
    assert len(shaded("colour = subpassLoad(b);", declarations).plan.subpass_inputs) == 1


def test_a_point_covers_a_small_image():
    first_row = outputs_of(CASES["point"]())["location 0"][:16]
    assert first_row == [n for s in (1, 3, 5, 7) for n in (s / 8, 3 / 8, 1, 1)]
    assert "PointCoord" in interpret(shaded("colour = gl_PointCoord.xyxy;", size=(64, 1))).reason


def test_barycentrics_weigh_the_vertices_to_give_the_interpolated_value():
    declarations = """#extension GL_EXT_fragment_shader_barycentric : require
        layout(location = 1) pervertexEXT in vec2 at[];"""
    body = """vec3 weights = gl_BaryCoordEXT;
        colour = vec4(mat3x2(at[0], at[1], at[2]) * weights, dot(weights, vec3(1)), 0);"""
    values = outputs_of(shaded(body, declarations, size=(2, 1)))["location 0"]
    assert values == [0.25, 0.5, 1, 0, 0.75, 0.5, 1, 0]


def test_mixed_inputs_differ_by_location_and_seed_and_have_both_signs():
    def values(name, seed):
        declaration = "layout(location = 1) in vec2 other;"
        shader = shaded(f"colour = {name}.xyxy;", declaration, varyings="mixed", seed=seed)
        return tuple(outputs_of(shader)["location 0"])

    found = {values(name, seed) for name in ("uv", "other") for seed in range(3)}
    assert len(found) == 6
    assert np.min(list(found)) < 0 < np.max(list(found))


def test_every_third_seed_gives_narrow_ramps():
    def span(seed):
        shader = shaded("colour = uv.xxxx;", varyings="mixed", seed=seed)
        return np.ptp(outputs_of(shader)["location 0"])

    assert all(0 < span(seed) < 0.5 for seed in range(2, 60, 3))
    assert max(span(seed) for seed in range(0, 60, 3)) > 1


def test_packed_texels_are_read_and_integers_are_packed():
    outputs = outputs_of(CASES["packed"]())
    assert outputs["location 0"] == pytest.approx([1 / 3, 2 / 3, 1.5, 2.5])
    assert outputs["set 0 binding 3"][0] == 1 << 30 | 5 << 20 | 6 << 10 | 700


def test_robust_access_reads_zeros_and_drops_writes():
    outputs = outputs_of(CASES["robust"]())
    assert outputs["location 0"] == [1, 1, None, 1, 0, 0, None, None]
    for name in ("set 0 binding 2", "set 0 binding 3"):
        assert outputs[name] == [1] * 255 + [7]
    assert interpret(CASES["robust"](robust=False)).rule == Rule.OUT_OF_BOUNDS


def test_a_read_outside_an_image_may_see_a_write_there():
    declaration = "layout(binding = 0, r32f) uniform image2D image;"
    body = """colour = imageLoad(image, ivec2(-1)); imageStore(image, ivec2(-1), vec4(1));
        colour.g = imageLoad(image, ivec2(-1)).r;"""
    shader = shaded(body, declaration, size=(1, 1), robust=True)
    assert outputs_of(shader)["location 0"] == [0, None, 0, None]


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_driver_gives_the_same_outputs(driver):
    shaders = {name: make() for name, make in CASES.items()}
    results = on_driver(driver, list(shaders.values()))
    for (name, shader), outputs in zip(shaders.items(), results, strict=True):
        if (driver, name) == ("swiftshader", "robust"):
            assert "robustBufferAccess2" in outputs
            continue
        execution = interpret(shader)
        assert not isinstance(outputs, str), (name, outputs)
        assert [each.name for each in outputs] == [each.name for each in execution.outputs], name
        assert all(each.compared.any() for each in execution.outputs), name
        assert list(map(str, mismatches(execution, outputs))) == [], name
