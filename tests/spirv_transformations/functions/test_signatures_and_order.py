import pytest

from spirv_ir.enums import FunctionControl
from spirv_transformations.functions.add_parameter import AddParameter
from spirv_transformations.functions.permute_function_parameters import PermuteFunctionParameters
from spirv_transformations.functions.replace_parameter_with_global import ReplaceParameterWithGlobal
from spirv_transformations.functions.set_function_control import SetFunctionControl
from spirv_transformations.functions.swap_two_functions import SwapTwoFunctions
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

TYPES = """
    %20 = OpTypePointer Function %8
    %21 = OpTypePointer Private %8
    %23 = OpTypePointer Output %8
    %24 = OpTypeSampler
    %27 = OpTypeStruct %8
    %28 = OpTypePointer Function %27
"""
PARAMETER_TYPES = {31: "%8", 32: "%9", 33: "%20", 36: "%27", 50: "%5", 51: "%20"}
ARGUMENTS = "%11 %13 %25 %29"
OTHER = "%40 = OpFunction %1 None %2 \n %41 = OpLabel \n OpReturn \n OpFunctionEnd"


def program(
    parameters=(31, 32, 33, 36), arguments=ARGUMENTS, *, control="None", swap=False, **more
):
    """%3 calls %30. `more` adds `types`, code `before` the call and code `inside` the callee."""
    signature = " ".join(PARAMETER_TYPES[i] for i in parameters)
    declared = "\n".join(f"%{i} = OpFunctionParameter {PARAMETER_TYPES[i]}" for i in parameters)
    callee = f"""
        %30 = OpFunction %1 {control} %22
              {declared}
        %34 = OpLabel
        %35 = OpVariable %20 Function
              {more.pop("inside", "")}
              OpReturn
              OpFunctionEnd
    """
    return shader(
        f"""
        %25 = OpVariable %20 Function
        %37 = OpVariable %28 Function
        %29 = OpLoad %27 %37
        %38 = OpAccessChain %20 %37 %10
              {more.pop("before", "")}
        %26 = OpFunctionCall %1 %30 {arguments}
        %39 = OpLogicalNot %5 %6
              OpReturn
        """,
        types=f"{TYPES} {more.pop('types', '')} \n %22 = OpTypeFunction %1 {signature}",
        functions=f"{OTHER} {callee}" if swap else f"{callee} {OTHER}",
        **more,
    )


def test_adds_a_parameter_whose_value_is_irrelevant():
    after = program((31, 32, 33, 36, 50), f"{ARGUMENTS} %6")
    facts = check_applies(AddParameter(30, 50, 5, ((26, 6), (99, 98)), 60), program(), after)
    assert facts.is_irrelevant(50)


@pytest.mark.parametrize(
    ("fact", "is_irrelevant"),
    [
        (None, False),
        (lambda facts: facts.mark_irrelevant_pointee(25), True),
        (lambda facts: facts.mark_dead(4), True),
    ],
)
def test_a_new_pointer_is_irrelevant_only_if_it_reaches_nothing_that_matters(fact, is_irrelevant):
    after = program((31, 32, 33, 36, 51), f"{ARGUMENTS} %25")
    facts = check_applies(AddParameter(30, 51, 20, ((26, 25),), 60), program(), after, fact)
    assert facts.has_irrelevant_pointee(51) == is_irrelevant


@pytest.mark.parametrize(
    ("permutation", "after"),
    [
        ((2, 0, 3, 1), program((33, 31, 36, 32), "%25 %11 %29 %13")),
        ((0, 1, 2, 3), program()),
    ],
)
def test_permutes_parameters_and_arguments(permutation, after):
    check_applies(PermuteFunctionParameters(30, 60, permutation), program(), after)


@pytest.mark.parametrize(("version", "interface"), [("1.3", ""), ("1.4", "%61")])
@pytest.mark.parametrize("is_irrelevant", [False, True])
def test_passes_an_argument_through_a_global(version, interface, is_irrelevant):
    after = program(
        (32, 33, 36),
        "%13 %25 %29",
        types="%61 = OpVariable %21 Private %10",
        before="OpStore %61 %11",
        inside="%31 = OpLoad %8 %61",
        version=version,
        interface=interface,
    )
    step, fact = ReplaceParameterWithGlobal(60, 31, 61), lambda facts: facts.mark_irrelevant(31)
    facts = check_applies(step, program(version=version), after, is_irrelevant and fact)
    assert facts.has_irrelevant_pointee(61) == is_irrelevant


@pytest.mark.parametrize(
    ("old", "control", "new"),
    [
        ("None", FunctionControl.DontInline, "DontInline"),
        ("Pure", FunctionControl.Pure | FunctionControl.Inline, "Inline|Pure"),
        ("Inline|Const", 0, "None"),
    ],
)
def test_sets_function_control(old, control, new):
    check_applies(SetFunctionControl(30, control), program(control=old), program(control=new))


def test_swaps_two_functions():
    check_applies(SwapTwoFunctions(30, 40), program(), program(swap=True))


REJECTIONS = [
    ("%99 is not defined", AddParameter(99, 50, 5, (), 60)),
    ("is an entry point", AddParameter(3, 50, 5, (), 60)),
    ("unsupported storage class", AddParameter(40, 50, 23, (), 60)),
    ("not plain data", AddParameter(40, 50, 24, (), 60)),
    ("%26 has no argument", AddParameter(30, 50, 5, (), 60)),
    ("%11 is not a value of type %5", AddParameter(30, 50, 5, ((26, 11),), 60)),
    ("%39 is not available", AddParameter(30, 50, 5, ((26, 39),), 60)),
    ("%38 cannot be passed", AddParameter(30, 51, 20, ((26, 38),), 60)),
    ("%31 is not fresh", AddParameter(40, 31, 5, (), 60)),
    ("given twice", AddParameter(40, 50, 5, (), 50)),
    ("%34 is not an OpFunction", PermuteFunctionParameters(34, 60, ())),
    ("is an entry point", PermuteFunctionParameters(3, 60, ())),
    ("not a permutation", PermuteFunctionParameters(30, 60, (0, 1, 2))),
    ("not a permutation", PermuteFunctionParameters(30, 60, (0, 1, 2, 2))),
    ("%22 is not fresh", PermuteFunctionParameters(30, 22, (0, 1, 2, 3))),
    ("%35 is not an OpFunctionParameter", ReplaceParameterWithGlobal(60, 35, 61)),
    ("not plain data", ReplaceParameterWithGlobal(60, 33, 61)),
    ("has no zero", ReplaceParameterWithGlobal(60, 36, 61)),
    ("no Private pointer", ReplaceParameterWithGlobal(60, 32, 61)),
    ("%25 is not fresh", ReplaceParameterWithGlobal(60, 31, 25)),
    ("%34 is not an OpFunction", SetFunctionControl(34, 0)),
    ("only inlining hints", SetFunctionControl(30, FunctionControl.Pure)),
    ("%99 is not defined", SwapTwoFunctions(30, 99)),
    ("%4 is not an OpFunction", SwapTwoFunctions(4, 30)),
]


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, program(), reason)


@pytest.mark.parametrize(
    ("reason", "step"),
    [
        ("defined in another module", AddParameter(70, 50, 5, (), 60)),
        ("imported functions must come first", SwapTwoFunctions(70, 30)),
    ],
)
def test_leaves_imported_functions_alone(reason, step):
    text = program(
        header="OpCapability Linkage", annotations='OpDecorate %70 LinkageAttributes "f" Import'
    ).replace("%3 = OpFunction", "%70 = OpFunction %1 None %2 \n OpFunctionEnd \n %3 = OpFunction")
    check_rejects(step, text, reason)
