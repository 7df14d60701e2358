import pytest
from attrs import evolve

from spirv_ir import Op
from spirv_ir.grammar import op_name
from spirv_transformations.facts.uniforms import UniformElement
from spirv_transformations.synonyms.replace_boolean_constant_with_constant_binary import (
    ReplaceBooleanConstantWithConstantBinary,
)
from spirv_transformations.synonyms.replace_constant_with_uniform import ReplaceConstantWithUniform
from tests.support.steps import check_applies, check_rejects
from tests.support.values import diamond, use

TYPES = """
    %60 = OpTypeStruct %8 %20 %8 %8
    %61 = OpTypePointer Uniform %60
    %62 = OpVariable %61 Uniform
    %63 = OpTypePointer Uniform %8
    %64 = OpConstant %8 -1
    %65 = OpConstant %9 0x1p+128
    %66 = OpTypePointer Function %5
    %67 = OpConstant %20 4294967295
"""
ANNOTATIONS = """
    OpDecorate %60 Block
    OpMemberDecorate %60 0 Offset 0
    OpMemberDecorate %60 1 Offset 4
    OpMemberDecorate %60 2 Offset 8
    OpMemberDecorate %60 3 Offset 12
    OpDecorate %62 DescriptorSet 0
    OpDecorate %62 Binding 1
"""
LOAD = "%50 = OpAccessChain %63 %62 %10\n%51 = OpLoad %8 %50\n"


def buffered(**parts):
    return diamond(types=TYPES, annotations=ANNOTATIONS, **parts)


def ones(facts):
    assert all(facts.uniforms.add(UniformElement(0, 1, (member,)), [1]) for member in (0, 1, 3))


def from_uniform(where, member=0):
    return ReplaceConstantWithUniform(where, UniformElement(0, 1, (member,)), 50, 51)


def comparing(where, left, opcode, right):
    return ReplaceBooleanConstantWithConstantBinary(where, left, right, opcode, 50)


SWITCH = "OpSelectionMerge %41 None\nOpSwitch {} %41\n%41 = OpLabel"
CASES = {
    "operand": (
        from_uniform(use(11, 40, Op.SNegate, 0)),
        buffered(top="%40 = OpSNegate %8 %11"),
        buffered(top=LOAD + "%40 = OpSNegate %8 %51"),
    ),
    "phi": (
        from_uniform(use(11, 40, Op.Phi, 2)),
        buffered(bottom="%40 = OpPhi %8 %11 %90 %11 %91"),
        buffered(right=LOAD, bottom="%40 = OpPhi %8 %11 %90 %51 %91"),
    ),
    "selector": (
        from_uniform(use(11, 92, Op.Switch, 0)),
        buffered(bottom=SWITCH.format("%11")),
        buffered(bottom=LOAD + SWITCH.format("%51")),
    ),
    "joins the interface": (
        from_uniform(use(11, 40, Op.SNegate, 0)),
        buffered(top="%40 = OpSNegate %8 %11", version="1.4"),
        buffered(top=LOAD + "%40 = OpSNegate %8 %51", version="1.4", interface="%62"),
    ),
    "is in the interface already": (
        from_uniform(use(11, 40, Op.SNegate, 0)),
        buffered(top="%40 = OpSNegate %8 %11", version="1.4", interface="%62"),
        buffered(top=LOAD + "%40 = OpSNegate %8 %51", version="1.4", interface="%62"),
    ),
    "false in a phi": (
        comparing(use(7, 40, Op.Phi, 0), 11, Op.SLessThan, 11),
        buffered(bottom="%40 = OpPhi %5 %7 %90 %7 %91"),
        buffered(left="%50 = OpSLessThan %5 %11 %11", bottom="%40 = OpPhi %5 %50 %90 %7 %91"),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after, ones)


CONDITION = use(6, 4, Op.BranchConditional, 0)
TRUTHS = [(64, Op.SLessThan, 10), (67, Op.UGreaterThan, 31), (12, Op.FUnordLessThanEqual, 13)]


@pytest.mark.parametrize(("left", "opcode", "right"), TRUTHS)
def test_a_comparison_goes_before_the_merge_instruction(left, opcode, right):
    after = buffered(top=f"%50 = {op_name(opcode)} %5 %{left} %{right}")
    after = after.replace("OpBranchConditional %6", "OpBranchConditional %50")
    check_applies(comparing(CONDITION, left, opcode, right), buffered(), after)


SHADER = buffered(
    top="""%40 = OpVariable %28 Function %11
           %41 = OpVariable %66 Function %6
           %42 = OpIAdd %8 %11 %31
           %43 = OpAccessChain %63 %62 %10"""
)
ADDEND = use(11, 42, Op.IAdd, 0)
REJECTIONS = [
    ("not fresh", evolve(from_uniform(ADDEND), fresh_id_for_load=42)),
    ("given twice", evolve(from_uniform(ADDEND), fresh_id_for_load=50)),
    ("not an OpConstant", from_uniform(CONDITION)),
    ("not known to hold", from_uniform(ADDEND, 1)),
    ("not known to hold", from_uniform(ADDEND, 2)),
    ("not known to hold", from_uniform(use(10, 43, Op.AccessChain, 1))),
    ("stale descriptor", from_uniform(use(11, 42, Op.IAdd, 1))),
    ("must be a constant", from_uniform(use(11, 40, Op.Variable, 1))),
    ("no type for a pointer", from_uniform(use(31, 42, Op.IAdd, 1), 1)),
    ("constant for each index", from_uniform(ADDEND, 3)),
    ("not fresh", ReplaceBooleanConstantWithConstantBinary(CONDITION, 10, 11, Op.SLessThan, 42)),
    ("not an OpConstantTrue", comparing(ADDEND, 10, Op.SLessThan, 11)),
    ("%35 is not an OpConstant", comparing(CONDITION, 10, Op.SLessThan, 35)),
    ("types differ", comparing(CONDITION, 10, Op.SLessThan, 31)),
    ("not finite", comparing(CONDITION, 12, Op.FOrdLessThan, 65)),
    ("does not order", comparing(CONDITION, 10, Op.ULessThan, 11)),
    ("does not order", comparing(CONDITION, 10, Op.IEqual, 10)),
    ("other outcome", comparing(CONDITION, 10, Op.SLessThan, 64)),
    ("must be a constant", comparing(use(6, 41, Op.Variable, 1), 10, Op.SLessThan, 11)),
]


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, SHADER, reason, ones)


def test_the_index_of_a_member_stays_a_constant():
    check_rejects(
        from_uniform(use(10, 43, Op.AccessChain, 1)),
        SHADER,
        "must be a constant",
        lambda facts: facts.uniforms.add(UniformElement(0, 1, (0,)), [0]),
    )
