import pytest

from spirv_transformations.functions.replace_params_with_struct import ReplaceParamsWithStruct
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

TYPES = """
    %20 = OpTypePointer Function %8
    %21 = OpTypeStruct %9 %8
"""
OLD_TYPE = "%22 = OpTypeFunction %1 %8 %20 %9"
OTHER_FUNCTION = """
    %40 = OpFunction %1 None %22
    %41 = OpFunctionParameter %8
    %42 = OpFunctionParameter %20
    %43 = OpFunctionParameter %9
    %44 = OpLabel
          OpReturn
          OpFunctionEnd
"""


def before(types="", functions=""):
    return shader(
        """
        %25 = OpVariable %20 Function
        %26 = OpFunctionCall %1 %30 %11 %25 %13
              OpReturn
        """,
        types=f"{TYPES} {OLD_TYPE} \n {types}",
        functions=f"""
        %30 = OpFunction %1 None %22
        %31 = OpFunctionParameter %8
        %32 = OpFunctionParameter %20
        %33 = OpFunctionParameter %9
        %34 = OpLabel
        %35 = OpVariable %20 Function
              OpStore %35 %31
              OpReturn
              OpFunctionEnd
              {functions}
        """,
    )


def after(function_type, types, functions=""):
    return shader(
        """
        %25 = OpVariable %20 Function
        %52 = OpCompositeConstruct %21 %13 %11
        %26 = OpFunctionCall %1 %30 %25 %52
              OpReturn
        """,
        types=f"{TYPES} {types}",
        functions=f"""
        %30 = OpFunction %1 None %{function_type}
        %32 = OpFunctionParameter %20
        %51 = OpFunctionParameter %21
        %34 = OpLabel
        %35 = OpVariable %20 Function
        %31 = OpCompositeExtract %8 %51 1
        %33 = OpCompositeExtract %9 %51 0
              OpStore %35 %31
              OpReturn
              OpFunctionEnd
              {functions}
        """,
    )


def step(parameters=(33, 31), type_id=50, parameter_id=51, composites=((26, 52),)):
    return ReplaceParamsWithStruct(parameters, type_id, parameter_id, composites)


CASES = {
    "a type of its own is rewritten": (before(), after(22, "%22 = OpTypeFunction %1 %20 %21")),
    "an existing type is reused": (
        before("%23 = OpTypeFunction %1 %20 %21"),
        after(23, "%23 = OpTypeFunction %1 %20 %21"),
    ),
    "a shared type stays": (
        before(functions=OTHER_FUNCTION),
        after(50, f"{OLD_TYPE} \n %50 = OpTypeFunction %1 %20 %21", OTHER_FUNCTION),
    ),
}
REJECTIONS = {
    "no parameter": step(()),
    "repeated": step((33, 33)),
    "%99 is not defined": step((33, 99)),
    "%35 is not an OpFunctionParameter": step((35,)),
    "different functions": step((33, 41)),
    "not plain data": step((32,)),
    "no struct": step((31, 33)),
    "%26 has no fresh id": step(composites=()),
    "%22 is not fresh": step(type_id=22),
    "%31 is not fresh": step(parameter_id=31),
    "%25 is not fresh": step(composites=((26, 25),)),
    "given twice": step(parameter_id=52),
}


@pytest.mark.parametrize(("old", "new"), CASES.values(), ids=list(CASES))
def test_packs_parameters(old, new):
    check_applies(step(), old, new)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(REJECTIONS[reason], before(functions=OTHER_FUNCTION), reason)
