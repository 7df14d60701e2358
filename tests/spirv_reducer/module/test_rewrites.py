"""Rewrites at a fixed point, for made-up optimisers that fail only on code with an effect."""

import math

import pytest

from spirv_ir import Op, Section, from_binary
from spirv_ir.analysis.graphs import closure
from spirv_ir.enums import ExecutionModel, StorageClass
from spirv_reducer.module.interface import InterfaceRule, have_same_interface
from tests.support.conformance import MODULES
from tests.support.modules import assembled, opcodes, reduced
from tests.support.shaders import complaint, shader

pytestmark = pytest.mark.needs("spirv-val")

CULPRIT = "%50 = OpBitReverse %8 %11\n"
STORE = "%33 = OpAccessChain %34 %32 %10\nOpStore %33 {}\nOpReturn"
# An empty vertex shader, the culprit with its type and operand, and four for the output.
WITH_SINK = 9 + 3 + 4


def with_buffer(body):
    text = shader(
        body,
        stage="GLCompute",
        annotations="""OpDecorate %30 Block
            OpMemberDecorate %30 0 Offset 0
            OpDecorate %32 DescriptorSet 0
            OpDecorate %32 Binding 0""",
        types="""%30 = OpTypeStruct %8
            %31 = OpTypePointer StorageBuffer %30
            %32 = OpVariable %31 StorageBuffer
            %34 = OpTypePointer StorageBuffer %8
            %35 = OpTypeVector %8 2""",
    )
    return assembled(text)


def live_code(binary):
    """What feeds a store that can be seen from outside."""
    module = from_binary(binary)
    own = (StorageClass.Function, StorageClass.Private)
    stores = (i for i in module.walk() if i.opcode == Op.Store)
    seen = [i for i in stores if module.type_of(i.operands[0]).operands[0] not in own]
    return closure(seen, lambda i: (module[each] for each in i.operand_ids))


def is_live(binary):
    assert complaint(binary, "--target-env", "vulkan1.1") == ""
    return any(i.opcode == Op.BitReverse for i in live_code(binary))


def stage_of(binary):
    return from_binary(binary).section(Section.ENTRY_POINTS)[0].operands[0]


BUFFER = with_buffer(CULPRIT + STORE.format("%50"))


def test_an_output_takes_the_place_of_a_buffer_for_one_check():
    problem, answers = reduced(BUFFER, is_live)
    without, fewer = reduced(BUFFER, is_live, skip={"sinks"})
    assert problem.best.instructions == WITH_SINK == without.best.instructions - 7
    assert problem.passes["sinks"].checks == 1
    assert len(answers) <= len(fewer) + 1


def test_an_output_takes_the_place_of_an_early_return():
    def has_effect(binary):
        ops = opcodes(binary)
        return is_live(binary) or (Op.BitReverse in ops and ops.count(Op.Return) > 1)

    body = """OpSelectionMerge %22 None
        OpBranchConditional %6 %21 %22
        %21 = OpLabel
        OpReturn
        %22 = OpLabel
        OpReturn"""
    problem, _ = reduced(assembled(shader(CULPRIT + body)), has_effect)
    assert problem.best.instructions == WITH_SINK


def test_a_sink_changes_neither_a_kept_stage_nor_a_kept_interface():
    _, answers = reduced(BUFFER, is_live, skip={"stage"})
    assert set(map(stage_of, answers)) == {ExecutionModel.GLCompute}
    _, answers = reduced(BUFFER, is_live, interface=InterfaceRule.SAME)
    assert all(have_same_interface(BUFFER, each) for each in answers)
    _, answers = reduced(BUFFER, is_live, interface=InterfaceRule.FITS)
    assert set(map(stage_of, answers)) == {ExecutionModel.GLCompute}


def test_a_copy_takes_the_place_of_a_detour():
    def is_live_by_a_detour(binary):
        stored = (i.operands[1] for i in live_code(binary) if i.opcode == Op.Store)
        module = from_binary(binary)
        return is_live(binary) and all(module[each].opcode != Op.BitReverse for each in stored)

    detour = "%51 = OpCompositeConstruct %35 %50 %50\n%52 = OpCompositeExtract %8 %51 0\n"
    start = with_buffer(CULPRIT + detour + STORE.format("%52"))
    skip = {"sinks", "types"}
    problem, _ = reduced(start, is_live_by_a_detour, skip=skip)
    without, _ = reduced(start, is_live_by_a_detour, skip={*skip, "shortcuts"})
    assert problem.best.instructions == without.best.instructions - 2
    assert problem.passes["shortcuts"].checks == 1


def test_refused_rewrites_cost_a_tenth_of_the_checks():
    stores = "%33 = OpAccessChain %34 %32 %10\n" + "OpStore %33 %50\n" * 8
    start = with_buffer(f"{CULPRIT}{stores}OpReturn")

    def needs_its_stores(binary):
        is_compute = stage_of(binary) == ExecutionModel.GLCompute
        return is_live(binary) and is_compute and opcodes(binary).count(Op.Store) == 8

    problem, _ = reduced(start, needs_its_stores)
    others = sum(each.checks for name, each in problem.passes.items() if name != "sinks")
    assert 0 < problem.passes["sinks"].checks <= math.ceil(others / 10)


def test_the_rewrites_of_real_shaders_are_valid():
    def has_live_phi(binary):
        complaints.add(complaint(binary))
        return any(i.opcode == Op.Phi for i in live_code(binary))

    complaints, gains = set(), 0
    starts = (path.read_bytes() for path in MODULES)
    for start in [each for each in starts if has_live_phi(each)][:10]:
        problem, _ = reduced(start, has_live_phi)
        gains += "sinks" in problem.passes and problem.passes["sinks"].gains
        assert problem.errors == 0
    assert complaints == {""}
    assert gains >= 3
