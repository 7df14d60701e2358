"""Each variant is valid for Vulkan, defined, and computes what its original does.

`python -m benchmarks.fuzzing variants` tries as many as you like.
"""

import pytest

from spirv_fuzzer.fuzzing import Mix, fuzz
from spirv_ir import Op, from_binary
from spirv_transformations.memory.mutate_pointer import MutatePointer
from spirv_transformations.registry import KINDS
from tests.support.conformance import MODULES
from tests.support.glsl import compile_glsl, compute
from tests.support.modules import stage_module
from tests.support.variants import (
    Original,
    Survey,
    conformance_original,
    donors,
    fault_after_edits,
    vulkan_complaint,
)

pytestmark = pytest.mark.needs("spirv-val")

EVERY_KIND = Mix(dict.fromkeys(KINDS, 1))


def original_named(name):
    return conformance_original([path.stem for path in MODULES].index(name))


def check(survey):
    assert survey.faults == []
    assert not survey.not_run


def test_seeds_with_their_own_mixes():
    survey = Survey()
    for seed in range(10):
        survey.add(seed, 150)
    check(survey)


def test_every_kind_is_applied():
    survey = Survey()
    for name in ("vector_select_ssa", "masked_blur_opt", "matrix_products", "bit_mixer_ssa"):
        survey.add(0, 700, original_named(name), EVERY_KIND)
    survey.add(0, 100, original_named("empty"), EVERY_KIND)
    # The one shader that samples images has few places for this kind.
    survey.add(0, 20, original_named("masked_blur"), Mix({"add_image_sample_unused_components": 1}))
    check(survey)
    assert set(KINDS) - set(survey.kinds) == set()


@pytest.mark.needs("glslangValidator")
@pytest.mark.parametrize(
    "name", ["cutout.rahit", "fins.geom", "glaze.frag", "narrow.comp", "rays.rgen", "strip.mesh"]
)
def test_other_stages_stay_valid(name):
    original = Original(name, stage_module(name))
    fuzzed = fuzz(original.binary, 0, steps=300, donors=donors(), mix=EVERY_KIND)
    assert len(fuzzed.steps) == 300
    assert vulkan_complaint(fuzzed.variant) == ""


def test_the_reducers_edits_keep_a_variant_right():
    results = [fault_after_edits(seed, 120) for seed in range(4)]
    assert [fault for fault, _ in results if fault] == []
    assert sum(repaired for _, repaired in results) > 10


def test_without_its_hazards_a_kind_spoils_a_variant(monkeypatch):
    monkeypatch.setattr(MutatePointer, "hazards", lambda *_: iter(()))
    survey = Survey()
    survey.add(0, 60, original_named("shared_histogram_opt"), Mix({"mutate_pointer": 1}))
    assert "data race" in survey.faults[0]


@pytest.mark.needs("glslangValidator")
def test_a_donated_function_has_no_constant_index_out_of_bounds():
    """The donor's array gets shorter, and its subgroup operation becomes a constant."""
    extension = "#extension GL_KHR_shader_subgroup_arithmetic : enable\n"
    body = "long_one[40] = 1; long_one[subgroupAdd(1)] = 2;"
    donor = compute(body, f"{extension}layout(binding = 0) buffer B {{ int long_one[64]; }};")
    indices = set()
    for seed in range(12):
        made = fuzz(compute(""), seed, steps=30, donors=[donor], mix=Mix({"add_function": 1}))
        module = from_binary(made.variant)
        for chain in (each for each in module.walk() if each.opcode == Op.AccessChain):
            index = module[chain.operands[-1]]
            index = module[index.operands[0]] if index.opcode == Op.CopyObject else index
            indices |= {index.operands[0]} if index.opcode == Op.Constant else set()
    assert len(indices) > 3
    assert max(indices) < 16


def test_the_component_of_a_gather_stays_a_constant():
    declarations = "layout(binding = 1) uniform isampler2D image;"
    body = "a[0] = textureGather(image, vec2(0.25), 1).x;"
    source = f"#version 450\n{declarations} layout(binding = 0) buffer B {{ int a[1]; }};"
    original = compile_glsl("comp", f"{source}\nvoid main() {{ {body} }}")
    mix = Mix({"add_synonym": 1, "replace_id_with_synonym": 3})
    for seed in range(6):
        assert vulkan_complaint(fuzz(original, seed, steps=60, mix=mix).variant) == "", seed
