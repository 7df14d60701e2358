import pytest
from attrs import evolve

from spirv_transformations.synonyms.add_bit_instruction_synonym import AddBitInstructionSynonym
from spirv_transformations.synonyms.add_loop_to_create_int_constant_synonym import (
    AddLoopToCreateIntConstantSynonym,
)
from tests.support.shaders import BASICS, shader
from tests.support.steps import check_applies, check_rejects
from tests.support.values import diamond, knowing, straight

CONSTANTS = """
    %40 = OpConstant %8 -1
    %41 = OpConstantComposite %21 %40 %40
    %42 = OpConstantNull %8
    %43 = OpConstant %8 33
    %44 = OpConstant %8 -1
"""
LOOP = AddLoopToCreateIntConstantSynonym(40, 11, 11, 25, 60, 50, 51, 52, 53, 54, 55, 56)


def test_adds_a_loop_of_one_block():
    before = "OpBranch %60\n%60 = OpLabel\n%61 = OpPhi %8 %11 %4"
    after = """
              OpBranch %51
        %51 = OpLabel
        %52 = OpPhi %8 %10 %4 %55 %51
        %53 = OpPhi %8 %11 %4 %54 %51
        %54 = OpISub %8 %53 %11
        %55 = OpIAdd %8 %52 %11
        %56 = OpSLessThan %5 %55 %25
              OpLoopMerge %60 %51 None
              OpBranchConditional %56 %51 %60
        %60 = OpLabel
        %50 = OpPhi %8 %54 %51
        %61 = OpPhi %8 %11 %51
    """
    facts = check_applies(LOOP, straight(before, CONSTANTS), straight(after, CONSTANTS))
    assert facts.are_synonyms(50, 40)


def test_adds_a_loop_of_two_blocks_over_vectors():
    after = """
              OpBranch %51
        %51 = OpLabel
        %52 = OpPhi %8 %10 %4 %55 %57
        %53 = OpPhi %21 %32 %4 %54 %57
              OpLoopMerge %60 %57 None
              OpBranch %57
        %57 = OpLabel
        %54 = OpISub %21 %53 %32
        %55 = OpIAdd %8 %52 %11
        %56 = OpSLessThan %5 %55 %25
              OpBranchConditional %56 %51 %60
        %60 = OpLabel
        %50 = OpPhi %21 %54 %57
    """
    check_applies(
        evolve(LOOP, constant_id=41, initial_val_id=32, step_val_id=32, additional_block_id=57),
        straight("OpBranch %60\n%60 = OpLabel", CONSTANTS),
        straight(after, CONSTANTS),
    )


LOOP_REJECTIONS = [
    ("not an integer constant", {"constant_id": 13}),
    ("not an integer constant", {"step_val_id": 42}),
    ("irrelevant", {"constant_id": 44}),
    ("types differ", {"step_val_id": 32}),
    *[("from 1 to 32", {"num_iterations_id": count}) for count in (10, 32, 43)],
    ("another value", {"num_iterations_id": 11}),
    ("one predecessor", {"block_after_loop_id": 92}),
    ("dead", {"block_after_loop_id": 91}),
    ("a merge block", {"block_after_loop_id": 61}),
    ("not fresh", {"cond_id": 40}),
    ("given twice", {"additional_block_id": 50}),
]


@pytest.mark.parametrize(("reason", "changes"), LOOP_REJECTIONS)
def test_rejects_a_loop(reason, changes):
    switch = (
        "OpBranch %60\n%60 = OpLabel\nOpSelectionMerge %61 None\nOpSwitch %10 %61\n%61 = OpLabel"
    )
    text = diamond(bottom=switch, types=CONSTANTS)
    check_rejects(evolve(LOOP, **changes), text, reason, knowing(irrelevant=[44], dead=[91]))


@pytest.mark.parametrize(
    ("reason", "basics"), [("0 and 1", ""), ("no boolean type", "%10 = OpConstant %8 0")]
)
def test_a_loop_needs_a_counter_and_a_condition(reason, basics):
    basics = f"%8 = OpTypeInt 32 1\n%11 = OpConstant %8 1\n%25 = OpConstant %8 2\n{basics}"
    step = evolve(LOOP, constant_id=11, initial_val_id=25, num_iterations_id=11)
    check_rejects(step, shader(basics=basics), reason)


def bytewise(code):
    """%100 to %107 are the offsets of the bits of %21, an 8-bit integer."""
    offsets = "\n".join(f"%{100 + i} = OpConstant %20 {i}" for i in range(8))
    types = f"""
        %20 = OpTypeInt 32 0
        %21 = OpTypeInt 8 0
        %22 = OpConstant %21 5
        %23 = OpConstant %21 9
        %24 = OpTypeVector %8 2
        %25 = OpConstantNull %24
        {offsets}
    """
    return shader(f"{code}\nOpReturn", basics=BASICS + types, header="OpCapability Int8")


def test_repeats_an_operation_bit_by_bit():
    operation = "%40 = OpBitwiseXor %21 %22 %23"
    bits = "".join(
        f"""%{200 + 3 * i} = OpBitFieldUExtract %21 %22 %{100 + i} %101
            %{201 + 3 * i} = OpBitFieldUExtract %21 %23 %{100 + i} %101
            %{202 + 3 * i} = OpBitwiseXor %21 %{200 + 3 * i} %{201 + 3 * i}
        """
        for i in range(8)
    )
    insertions = """
        %224 = OpBitFieldInsert %21 %202 %205 %101 %101
        %225 = OpBitFieldInsert %21 %224 %208 %102 %101
        %226 = OpBitFieldInsert %21 %225 %211 %103 %101
        %227 = OpBitFieldInsert %21 %226 %214 %104 %101
        %228 = OpBitFieldInsert %21 %227 %217 %105 %101
        %229 = OpBitFieldInsert %21 %228 %220 %106 %101
        %230 = OpBitFieldInsert %21 %229 %223 %107 %101
    """
    step = AddBitInstructionSynonym(40, tuple(range(200, 231)))
    facts = check_applies(step, bytewise(operation), bytewise(bits + insertions + operation))
    assert facts.are_synonyms(230, 40)


BIT_REJECTIONS = [
    ("not an OpBitwiseOr", "OpIAdd %21 %22 %23", range(200, 231)),
    ("not a scalar", "OpNot %24 %25", ()),
    ("differ in sign", "OpNot %20 %11", ()),
    ("constant for each bit", "OpNot %8 %11", range(200, 295)),
    ("takes 23 fresh ids", "OpNot %21 %22", range(200, 222)),
    ("not fresh", "OpNot %21 %22", range(100, 123)),
    ("given twice", "OpNot %21 %22", [200] * 23),
]


@pytest.mark.parametrize(("reason", "code", "ids"), BIT_REJECTIONS)
def test_rejects_bits(reason, code, ids):
    check_rejects(AddBitInstructionSynonym(40, tuple(ids)), bytewise(f"%40 = {code}"), reason)
