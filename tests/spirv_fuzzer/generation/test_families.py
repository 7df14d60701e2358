"""The forms that aim at a GPU's back end, one family at a time."""

import contextlib
import itertools
import json

import attrs
import pytest

from spirv_execution.interpreter import first_wrong, interpret
from spirv_fuzzer.generation import (
    features,
    generate,
    generate_with_inputs,
    names_in,
    outputs,
    shader,
    skeletons,
    subgroups,
)
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.grammar import FAMILIES
from spirv_fuzzer.generation.values import UINT
from spirv_ir import Op
from spirv_ir.grammar import EXTENDED_SETS
from tests.support.generated import planned, why_undefined
from tests.support.shaders import complaint

# One of these shows that a shader has used the family.
MARKS = {
    features.UNIFORM_VARIABLES: "OpLoad",
    features.BARRIERS: "OpControlBarrier",
    features.TOTALS: "OpAtomicIAdd OpAtomicXor OpAtomicSMin OpAtomicUMax OpAtomicAnd",
    features.SUBGROUPS: "GroupNonUniform",
    features.PRESSURE: "OpIMul",
    features.LARGE_ARRAYS: "OpLoopMerge",
    features.LAYOUTS: "PushConstant",
    features.ADDRESSES: "PhysicalStorageBufferAddresses",
    features.STORAGE_IMAGES: "OpImageWrite",
    features.TEXTURES: "OpTypeSampledImage",
    features.INEXACT_FLOATS: "OpFMul",
    features.PACKING: "PackSnorm4x8 PackUnorm4x8 PackHalf2x16 PackSnorm2x16",
    features.DERIVATIVES: "DerivativeControl",
    features.DISCARDS: "OpKill OpDemoteToHelperInvocation",
    features.SKELETONS: "OpSwitch",
}


def with_only(monkeypatch, feature, count, size=300):
    """Shaders that have this family and no other."""
    (family,) = (each for each in FAMILIES if each.feature.name == feature.name)
    certain = attrs.evolve(family, feature=feature._replace(share_of_seeds=1, part_of=None))
    monkeypatch.setattr(shader, "FAMILIES", [certain])
    monkeypatch.setattr(features, "INVOCATIONS", features.INVOCATIONS._replace(share_of_seeds=1))
    without = ["Fragment", "Vertex"] if family.needs_workgroups else []
    if family.stages:
        without = ["GLCompute"] if feature in (features.DERIVATIVES, features.DISCARDS) else without
    return [generate_with_inputs(seed, size, without) for seed in range(count)]


def agree(one, other, **changes):
    return first_wrong(interpret(planned(one)), interpret(planned(other, **changes))) is None


@pytest.mark.needs("spirv-val")
@pytest.mark.parametrize("feature", [each.feature for each in FAMILIES], ids=lambda f: f.name)
def test_a_family_is_valid_and_has_one_result(monkeypatch, feature):
    names = set()
    for seed, generated in enumerate(with_only(monkeypatch, feature, 6)):
        assert not complaint(generated.binary, "--target-env", "vulkan1.1"), seed
        assert why_undefined(generated, seed) == "", seed
        names |= names_in(generated.binary)
    assert names & set(MARKS[feature].split())


def test_barriers_would_diverge_if_convergence_were_not_followed(monkeypatch):
    monkeypatch.setattr(Context, "diverging", lambda _: contextlib.nullcontext())
    shaders = with_only(monkeypatch, features.BARRIERS, 12, 900)
    assert any("barrier" in why_undefined(each, 0) for each in shaders)


@pytest.mark.parametrize("size", [1, 4, 32, 128])
def test_no_result_depends_on_the_size_of_a_subgroup(monkeypatch, size):
    for generated in with_only(monkeypatch, features.SUBGROUPS, 6):
        execution = interpret(planned(generated), subgroup_size=size)
        assert all(output.compared.all() for output in execution.outputs)
        assert first_wrong(interpret(planned(generated), subgroup_size=8), execution) is None


def test_subgroup_operations_that_must_agree_do(monkeypatch):
    def shaders(forced):
        def if_agreed(context, agreed, value):
            constant = context.constant(agreed.type, bool(forced))
            source = agreed if forced is None else constant
            return original(context, context.code.emit(Op.CopyObject, agreed.type, source), value)

        monkeypatch.setattr(subgroups, "_if_agreed", if_agreed)
        return with_only(monkeypatch, features.SUBGROUPS, 10)

    original = subgroups._if_agreed
    checked = shaders(None)
    assert all(map(agree, checked, shaders(True)))
    assert not all(map(agree, checked, shaders(False)))


def test_no_block_of_a_skeleton_runs_out_of_turn(monkeypatch):
    def shaders(forced):
        calls = itertools.count()

        class Outputs:
            @staticmethod
            def output(context, value):
                constant = (context.constant(UINT, 0), context.constant(UINT, 1))[bool(forced)]
                is_forced = next(calls) % 2 and forced is not None
                source = constant if is_forced else value
                outputs.output(context, context.code.emit(Op.CopyObject, UINT, source))

        monkeypatch.setattr(skeletons, "outputs", Outputs)
        return with_only(monkeypatch, features.SKELETONS, 8)

    checked = shaders(None)
    assert all(map(agree, checked, shaders(0)))
    assert not all(map(agree, checked, shaders(1)))


def test_all_of_glsl_std_450_is_used(monkeypatch):
    for name in ("FLOAT64", "PACKING", "INTERPOLATION"):
        monkeypatch.setattr(
            features, name, getattr(features, name)._replace(share_of_seeds=0.5, part_of=None)
        )
    monkeypatch.setattr(features, "FRAGMENT", features.FRAGMENT._replace(share_of_seeds=0.5))
    shaders = with_only(monkeypatch, features.INEXACT_FLOATS, 90, 900)
    shaders += with_only(monkeypatch, features.PACKING, 50)
    used = set().union(*(names_in(each.binary) for each in shaders))
    # The specification only reserves IMix.
    assert set(EXTENDED_SETS["GLSL.std.450"].numbers) - used == {"IMix"}


def test_most_shaders_fill_workgroups_and_some_are_of_other_stages():
    shaders = [generate_with_inputs(seed, 100) for seed in range(100)]
    inputs = [json.loads(each.inputs) for each in shaders]
    names = [names_in(each.binary) for each in shaders]
    assert sum("GLCompute" in each and "Input" in each for each in names) >= 55
    assert sum("workgroups" in each for each in inputs) >= 20
    assert sum("Vertex" in each for each in names) >= 2
    assert sum("vertex_shader" in each for each in inputs) >= 3


def test_a_shader_is_defined_on_the_default_inputs_too():
    for seed in range(12):
        generated = generate_with_inputs(seed, 200)._replace(inputs=b'{"version": 1}')
        assert interpret(planned(generated, size=(8, 8))).status == "defined", seed


@pytest.mark.parametrize(
    "without",
    [
        ["Fragment", "Vertex", "Int64", "PushConstant", "OpIAddCarry", "FindSMsb"],
        ["GroupNonUniformShuffle", "OpAtomicIAdd", "OpTypeImage", "OpSwitch", "Float16"],
        ["GLCompute", "OpKill", "OpPhi"],
    ],
)
def test_it_does_without_what_a_target_lacks(without):
    plain = set().union(*(names_in(generate(seed, 300)) for seed in range(60)))
    assert len(plain.intersection(without)) >= 2
    for seed in range(20):
        assert names_in(generate(seed, 300, without)).isdisjoint(without), seed


def test_an_alias_stands_for_its_name():
    for seed in range(30):
        assert "DemoteToHelperInvocation" not in names_in(
            generate(seed, 150, ["GLCompute", "DemoteToHelperInvocationEXT"])
        )


@pytest.mark.parametrize(
    ("name", "cause"), [("OpLoad", "without OpLoad"), ("Nope", "'Nope' is no")]
)
def test_it_says_what_it_cannot_do_without(name, cause):
    with pytest.raises(ValueError, match=cause):
        generate(0, 100, ["Int64", name])


def test_the_largest_dispatch_stays_within_its_region(monkeypatch):
    def choose_dispatch(context):
        context.workgroup_size, context.workgroups = (128, 1, 1), (2, 1, 1)
        context.inputs["workgroups"] = [2, 1, 1]

    monkeypatch.setattr(shader.stages, "choose_dispatch", choose_dispatch)
    shaders = with_only(monkeypatch, features.ADDRESSES, 40, 200)
    adding = [each for each in shaders if "OpConvertUToPtr" in names_in(each.binary)]
    assert {interpret(planned(each)).status for each in adding} == {"defined"}
