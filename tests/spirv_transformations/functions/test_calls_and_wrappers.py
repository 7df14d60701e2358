import pytest

from spirv_ir import Op
from spirv_transformations import InstructionDescriptor
from spirv_transformations.functions.add_early_terminator_wrapper import AddEarlyTerminatorWrapper
from spirv_transformations.functions.function_call import FunctionCall
from spirv_transformations.functions.wrap_early_terminator_in_function import (
    WrapEarlyTerminatorInFunction,
)
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

TYPES = """
    %20 = OpTypePointer Function %8
    %21 = OpTypePointer Private %8
    %22 = OpTypeFunction %8 %8 %20
    %23 = OpVariable %21 Private
    %24 = OpTypeFunction %8
"""
END = InstructionDescriptor(4, Op.Return)
START = InstructionDescriptor(26, Op.CopyObject)


def function(result, ending, type_ids=(1, 2)):
    definition = f"%{result} = OpFunction %{type_ids[0]} None %{type_ids[1]}"
    return f"{definition} \n %{result + 1} = OpLabel \n {ending} \n OpFunctionEnd \n"


def program(call="", **options):
    """%30 reads a global, %40 calls %30, and %50 kills."""
    body = f"""
        %25 = OpVariable %20 Function
        %26 = OpCopyObject %20 %25
        %27 = OpIAdd %8 %10 %11
              {call}
              OpReturn
    """
    reader = """
        %30 = OpFunction %8 None %22
        %31 = OpFunctionParameter %8
        %32 = OpFunctionParameter %20
        %33 = OpLabel
        %34 = OpLoad %8 %23
              OpReturnValue %34
              OpFunctionEnd
    """
    caller = "%42 = OpVariable %20 Function \n %43 = OpFunctionCall %8 %30 %10 %42 \n OpReturn"
    functions = reader + function(40, caller) + function(50, "OpKill")
    return shader(body, types=TYPES, functions=functions, **options)


def dead(facts):
    facts.mark_dead(4)
    facts.mark_dead(33)


def livesafe(facts):
    facts.mark_livesafe(30)


def harmless(facts):
    livesafe(facts)
    facts.mark_irrelevant_pointee(25)


@pytest.mark.parametrize("facts", [dead, harmless])
def test_calls_a_function(facts):
    after = program("%60 = OpFunctionCall %8 %30 %27 %25")
    check_applies(FunctionCall(60, 30, (27, 25), END), program(), after, facts)


def test_from_1_4_the_globals_that_a_call_reaches_join_the_interface():
    after = program("%60 = OpFunctionCall %1 %40", version="1.4", interface="%23")
    check_applies(FunctionCall(60, 40, (), END), program(version="1.4"), after, dead)


CALL_REJECTIONS = [
    ("%27 is not fresh", FunctionCall(27, 40, (), END), dead),
    ("%41 is not an OpFunction", FunctionCall(60, 41, (), END), dead),
    ("number of arguments", FunctionCall(60, 30, (27,), END), dead),
    ("stale descriptor", FunctionCall(60, 40, (), InstructionDescriptor(4, Op.Kill)), dead),
    ("nothing can be", FunctionCall(60, 40, (), InstructionDescriptor(25, Op.Variable)), dead),
    ("not safe to run", FunctionCall(60, 40, (), END), livesafe),
    ("%12 is not a value of type %8", FunctionCall(60, 30, (12, 25), END), dead),
    ("%27 is not available", FunctionCall(60, 30, (27, 25), START), dead),
    ("%26 cannot be passed", FunctionCall(60, 30, (27, 26), END), dead),
    ("could write through %25", FunctionCall(60, 30, (27, 25), END), livesafe),
    ("entry point cannot be", FunctionCall(60, 3, (), InstructionDescriptor(34, Op.Load)), dead),
    ("recursive", FunctionCall(60, 40, (), InstructionDescriptor(34, Op.Load)), dead),
]


@pytest.mark.parametrize(("reason", "step", "facts"), CALL_REJECTIONS)
def test_rejects_a_call(reason, step, facts):
    check_rejects(step, program(), reason, facts)


def test_rejects_a_call_that_brings_a_kill_into_a_compute_shader():
    text = program(stage="GLCompute")
    check_rejects(FunctionCall(60, 50, (), END), text, "OpKill, in the wrong stage", dead)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Kill", {}),
        ("Unreachable", {}),
        ("TerminateInvocation", {"version": "1.6"}),
        ("TerminateInvocation", {"header": 'OpExtension "SPV_KHR_terminate_invocation"'}),
    ],
)
def test_adds_a_wrapper(name, options):
    after = shader(functions=function(60, f"Op{name}"), **options)
    check_applies(AddEarlyTerminatorWrapper(60, 61, getattr(Op, name)), shader(**options), after)


LIBRARY = "OpCapability Addresses \n OpCapability Kernel \n OpCapability Linkage \n"
LIBRARY += "OpMemoryModel Physical32 OpenCL"
WRAPPER_REJECTIONS = [
    ("%4 is not fresh", AddEarlyTerminatorWrapper(60, 4, Op.Kill), shader()),
    ("given twice", AddEarlyTerminatorWrapper(60, 60, Op.Kill), shader()),
    ("not an early terminator", AddEarlyTerminatorWrapper(60, 61, Op.Return), shader()),
    ("SPIR-V 1.6", AddEarlyTerminatorWrapper(60, 61, Op.TerminateInvocation), shader()),
    ("Shader capability", AddEarlyTerminatorWrapper(60, 61, Op.Kill), LIBRARY),
    ("no type for a void function", AddEarlyTerminatorWrapper(60, 61, Op.Unreachable), LIBRARY),
]


@pytest.mark.parametrize(("reason", "step", "text"), WRAPPER_REJECTIONS, ids=range(6))
def test_rejects_a_wrapper(reason, step, text):
    check_rejects(step, text, reason)


def killing(main="OpKill", giver="OpKill"):
    """%50 is a wrapper, and %30 returns an integer."""
    functions = function(50, "OpKill") + function(
        30, f"%32 = OpIAdd %8 %10 %11 \n {giver}", (8, 24)
    )
    return shader(f"%27 = OpIAdd %8 %10 %11 \n {main}", types=TYPES, functions=functions)


def wrap(label, value=0, opcode=Op.Kill, fresh_id=60):
    return WrapEarlyTerminatorInFunction(fresh_id, InstructionDescriptor(label, opcode), value)


@pytest.mark.parametrize(
    ("step", "after"),
    [
        (wrap(4), killing(main="%60 = OpFunctionCall %1 %50 \n OpReturn")),
        (wrap(31, 32), killing(giver="%60 = OpFunctionCall %1 %50 \n OpReturnValue %32")),
    ],
    ids=["void", "with a value"],
)
def test_wraps_a_kill(step, after):
    check_applies(step, killing(), after)


WRAP_REJECTIONS = {
    "%27 is not fresh": wrap(31, 10, fresh_id=27),
    "stale descriptor": wrap(4),
    "not an early terminator": wrap(4, opcode=Op.IAdd),
    "no function wraps": wrap(4, opcode=Op.Unreachable),
    "recursive": wrap(51),
    "%0 is not defined": wrap(31),
    "%12 is not a value of type %8": wrap(31, 12),
    "%27 is not available": wrap(31, 27),
}


@pytest.mark.parametrize("reason", WRAP_REJECTIONS)
def test_rejects_to_wrap(reason):
    check_rejects(WRAP_REJECTIONS[reason], killing(main="OpUnreachable"), reason)
