import attrs
import pytest

from spirv_ir import Instruction, from_text
from spirv_ir.grammar import INSTRUCTIONS
from spirv_transformations.common.instruction_records import InstructionRecord
from spirv_transformations.functions.add_function import AddFunction
from spirv_transformations.functions.livesafe import AccessChainClampingInfo, LoopLimiterInfo
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

TYPES = """
    %20 = OpTypeInt 32 0
    %21 = OpConstant %20 0
    %22 = OpConstant %20 1
    %23 = OpConstant %20 2
    %24 = OpConstant %20 5000
    %25 = OpTypePointer Function %20
    %26 = OpTypePointer Function %8
    %27 = OpTypeArray %8 %23
    %28 = OpTypePointer Function %27
    %29 = OpTypeFunction %8 %8
    %30 = OpTypePointer Private %8
    %31 = OpVariable %30 Private
    %32 = OpTypeStruct %8
    %33 = OpTypePointer Function %32
    %34 = OpTypePointer Input %8
    %35 = OpVariable %34 Input
    %36 = OpSpecConstant %20 2
    %37 = OpTypeArray %8 %36
    %38 = OpTypePointer Function %37
"""
RETURN = "OpReturnValue %51"


def function(code):
    """%50 takes the integer %51 and returns one. It starts at %52. Semicolons end instructions."""
    start = "%50 = OpFunction %8 None %29; %51 = OpFunctionParameter %8; %52 = OpLabel"
    return f"{start}; {code}; OpFunctionEnd".replace(";", "\n")


def program(added="", types=TYPES):
    callee = "%40 = OpFunction %1 None %2 \n %41 = OpLabel \n OpReturn \n OpFunctionEnd \n"
    return shader("%39 = OpIAdd %8 %10 %11 \n OpReturn", types=types, functions=callee + added)


def adding(code, **options):
    walk = from_text(program(function(code))).function(50).walk()
    return AddFunction(tuple(map(InstructionRecord.of, walk)), **options)


def safely(code, **options):
    safeguards = {
        "loop_limiter_variable_id": 80,
        "loop_limit_constant_id": 23,
        "loop_limiter_info": (LoopLimiterInfo(60, 81, 82, 83, 84, (11,)),),
        "kill_unreachable_return_value_id": 10,
        "access_chain_clamping_info": (AccessChainClampingInfo(54, ((85, 86),)),),
    }
    return adding(code, is_livesafe=True, **safeguards | options)


def loop(latch="OpBranch %60", merge="", entry="", body="OpBranchConditional %6 %61 %62"):
    header = f"{entry}; OpBranch %60; %60 = OpLabel; OpLoopMerge %62 %61 None; {body}"
    return f"{header}; %61 = OpLabel; {latch}; %62 = OpLabel; {merge}; {RETURN}"


def indexing(index, array=28, clamp=""):
    chain = f"%54 = OpAccessChain %26 %53 {index}"
    return f"%53 = OpVariable %{array} Function; {clamp}; {chain}; {RETURN}"


def selection(then, merge):
    header = "OpSelectionMerge %62 None; OpBranchConditional %6 %61 %62"
    return f"{header}; %61 = OpLabel; {then}; OpBranch %62; %62 = OpLabel; {merge}; {RETURN}"


def test_a_function_that_is_not_livesafe_is_dead():
    code = loop(entry="%53 = OpVariable %26 Function %10; %54 = OpFunctionCall %1 %40")
    facts = check_applies(adding(code), program(), program(function(code)))
    assert all(map(facts.is_dead, (52, 60, 61, 62)))
    assert facts.has_irrelevant_pointee(53)
    assert not facts.is_livesafe(50)


COUNTER = "%80 = OpVariable %25 Function %21"
COUNT = "%81 = OpLoad %20 %80; %82 = OpIAdd %20 %81 %22; OpStore %80 %82"
REACHED = f"{COUNT}; %83 = OpUGreaterThanEqual %5 %81 %23"
SAFEGUARDS = {
    "a back edge gains an exit": (
        loop(merge="%63 = OpPhi %8 %10 %60"),
        loop(
            f"{REACHED}; OpBranchConditional %83 %62 %60",
            "%63 = OpPhi %8 %10 %60 %11 %61",
            COUNTER,
        ),
    ),
    "an exit if true": (
        loop("OpBranchConditional %7 %62 %60"),
        loop(
            f"{REACHED}; %84 = OpLogicalOr %5 %7 %83; OpBranchConditional %84 %62 %60", "", COUNTER
        ),
    ),
    "an exit if false": (
        loop("OpBranchConditional %6 %60 %62"),
        loop(
            f"{COUNT}; %83 = OpULessThan %5 %81 %23; %84 = OpLogicalAnd %5 %6 %83;"
            "OpBranchConditional %84 %60 %62",
            entry=COUNTER,
        ),
    ),
    "an index is clamped": (
        indexing("%51"),
        indexing("%86", clamp="%85 = OpULessThanEqual %5 %51 %11; %86 = OpSelect %8 %85 %51 %11"),
    ),
    "a constant index in bounds stays": (indexing("%11"), indexing("%11")),
    "a kill becomes a return": ("OpKill", "OpReturnValue %10"),
}


@pytest.mark.parametrize(("code", "guarded"), SAFEGUARDS.values(), ids=list(SAFEGUARDS))
def test_a_livesafe_function_gets_safeguards(code, guarded):
    facts = check_applies(safely(code), program(), program(function(guarded)))
    assert facts.is_livesafe(50)
    assert not facts.is_dead(52)


def test_an_edited_body_keeps_only_the_safeguards_that_it_needs():
    edited = from_text(program(function(RETURN))).function(50)
    step = safely(loop(entry="%53 = OpVariable %28 Function; %54 = OpAccessChain %26 %53 %51"))
    assert step.with_body(edited).fresh_ids() == {50, 51, 52, 80}
    check_applies(step.with_body(edited), program(), program(function(RETURN)))


def record(name, *fields):
    return InstructionRecord.of(Instruction(INSTRUCTIONS.numbers[name], *fields))


START, PARAMETER, LABEL, ENDING, END = adding(RETURN).instruction
CYCLE = "OpBranchConditional %6 %60 %61; %60 = OpLabel; OpBranch %61; %61 = OpLabel; OpBranch %60"
TWO_BACK_EDGES = "OpBranchConditional %6 %60 %63; %63 = OpLabel; OpBranch %60"
BACKWARDS = f"OpBranch %60; %61 = OpLabel; {RETURN}; %60 = OpLabel; OpBranch %61"
INNER_HEADER = "OpSelectionMerge %62 None; OpBranchConditional %6 %63 %62; %63 = OpLabel"
LATE_VALUE = "OpBranchConditional %6 %61 %63; %63 = OpLabel; %64 = OpIAdd %8 %10 %11; OpBranch %62"
REJECTIONS = [
    # The records
    ("opcode 9999 is unknown", AddFunction((InstructionRecord(9999),))),
    ("a result or a type", AddFunction((attrs.evolve(START, result_type_id=0),))),
    ("do not run from OpFunction", AddFunction(())),
    ("do not run from OpFunction", AddFunction((START, PARAMETER, LABEL, ENDING))),
    ("has no block", AddFunction((START, PARAMETER, END))),
    ("is in no block", AddFunction((START, record("OpNop"), LABEL, ENDING, END))),
    ("%52 has no terminator", AddFunction((START, PARAMETER, LABEL, END))),
    ("%39 is not fresh", AddFunction((START, PARAMETER, record("OpLabel", 0, 39), ENDING, END))),
    ("given twice", AddFunction((START, PARAMETER, PARAMETER, LABEL, ENDING, END))),
    # The function on its own
    ("%41 is not a block", adding("OpBranch %41")),
    ("%52 is not a block", adding("OpBranch %52")),
    ("share a merge block", adding(selection(INNER_HEADER, ""))),
    ("OpVariable is out of place", adding(selection("%53 = OpVariable %26 Function", ""))),
    ("OpSelectionMerge is out of place", adding(selection("OpSelectionMerge %61 None", ""))),
    ("OpConstant is out of place", adding(f"%53 = OpConstant %8 7; {RETURN}")),
    ("one value per predecessor", adding(selection("", "%63 = OpPhi %8 %10 %61"))),
    ("%53 does not dominate", adding(selection("%53 = OpNot %8 %10", "%54 = OpNot %8 %53"))),
    ("precedes its dominator", adding(BACKWARDS)),
    ("is no loop header", adding("OpBranch %60; %60 = OpLabel; OpBranch %60")),
    ("two back edges", adding(loop(TWO_BACK_EDGES))),
    ("cycle of blocks", adding(CYCLE)),
    # The function in the module
    ("%99 is not defined", adding(f"%53 = OpNot %8 %99; {RETURN}")),
    ("%10 is not a type", adding(f"%53 = OpNot %10 %10; {RETURN}")),
    ("%39 is not a value that", adding("OpReturnValue %39")),
    ("OpFunction does not fit", AddFunction((START, LABEL, record("OpKill"), END))),
    ("entry point cannot be called", adding(f"%53 = OpFunctionCall %1 %3; {RETURN}")),
    ("OpFunctionCall does not fit", adding(f"%53 = OpFunctionCall %1 %40 %10; {RETURN}")),
    ("OpReturn does not fit", adding("OpReturn")),
    ("OpVariable does not fit", adding(f"%53 = OpVariable %26 Function %12; {RETURN}")),
    ("OpLoad does not fit", adding(f"%53 = OpLoad %9 %31; {RETURN}")),
    ("OpStore does not fit", adding(f"OpStore %31 %12; {RETURN}")),
    ("OpStore does not fit", adding(f"OpStore %35 %10; {RETURN}")),
    ("points nowhere", adding(f"%53 = OpUndef %26; OpStore %53 %10; {RETURN}")),
    ("%51 does not select a member", adding(indexing("%51", array=33))),
    ("OpAccessChain does not fit", adding(indexing(""))),
    ("OpSelect does not fit", adding(f"%53 = OpSelect %8 %6 %10 %12; {RETURN}")),
    ("OpCompositeConstruct does not", adding(f"%53 = OpCompositeConstruct %27 %10; {RETURN}")),
    ("OpCompositeExtract does not", adding(f"%53 = OpCompositeExtract %8 %10 0; {RETURN}")),
    ("OpMemoryBarrier does not fit", adding(f"OpMemoryBarrier %51 %21; {RETURN}")),
    # Safeguards
    ("%31, whose contents matter", safely(f"OpStore %31 %10; {RETURN}")),
    ("cannot be made safe", safely(f"OpEmitVertex; {RETURN}")),
    ("%40 is not safe to run", safely(f"%53 = OpFunctionCall %1 %40; {RETURN}")),
    ("not a small 32-bit integer", safely(loop(), loop_limit_constant_id=24)),
    ("%60 has no fresh ids", safely(loop(), loop_limiter_info=())),
    ("%60 is unreachable", safely(loop(body="OpBranch %61"))),
    ("cannot be made to leave", safely(loop("OpBranchConditional %6 %60 %60"))),
    ("%64 does not dominate", safely(loop(body=LATE_VALUE, merge="%65 = OpNot %8 %64"))),
    ("phi has no value", safely(loop(merge="%63 = OpPhi %8 %10 %60; %64 = OpPhi %8 %10 %60"))),
    ("fresh ids for each index", safely(indexing("%51"), access_chain_clamping_info=())),
    ("length of %37 is unknown", safely(indexing("%51", array=38))),
    ("%12 is not a value of type %8", safely("OpKill", kill_unreachable_return_value_id=12)),
    ("%39 is not available", safely("OpKill", kill_unreachable_return_value_id=39)),
]


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, program(), reason)


@pytest.mark.parametrize(
    ("declaration", "reason"),
    [
        ("%25 = OpTypePointer Function %20", "lacks its OpTypePointer"),
        ("%22 = OpConstant %20 1", "lacks the constant 1"),
    ],
)
def test_rejects_a_limit_without_its_declarations(declaration, reason):
    check_rejects(safely(loop()), program(types=TYPES.replace(declaration, "")), reason)
