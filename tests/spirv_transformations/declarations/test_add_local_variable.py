import pytest

from spirv_transformations.declarations.add_local_variable import AddLocalVariable
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

TYPES = """
    %20 = OpTypePointer Function %8
    %21 = OpTypePointer Private %8
    %22 = OpUndef %8
    %23 = OpFunction %1 None %2
    OpFunctionEnd
"""


def declaring(added=""):
    return shader(
        f"{added}\n%30 = OpVariable %20 Function\nOpReturn",
        types=TYPES,
        header="OpCapability Linkage",
        annotations='OpDecorate %23 LinkageAttributes "elsewhere" Import',
    )


REJECTIONS = {
    "%30 is not fresh": AddLocalVariable(30, 20, 3, 11),
    "%8 is not an OpTypePointer": AddLocalVariable(50, 8, 3, 11),
    "not Function": AddLocalVariable(50, 21, 3, 11),
    "%0 is not defined": AddLocalVariable(50, 20, 3, 0),
    "another type": AddLocalVariable(50, 20, 3, 12),
    "no constant": AddLocalVariable(50, 20, 3, 22),
    "%4 is not an OpFunction": AddLocalVariable(50, 20, 4, 11),
    "no body": AddLocalVariable(50, 20, 23, 11),
}


@pytest.mark.parametrize("irrelevant", [False, True])
def test_comes_first_in_the_function(irrelevant):
    step = AddLocalVariable(50, 20, 3, 11, irrelevant)
    facts = check_applies(step, declaring(), declaring("%50 = OpVariable %20 Function %11"))
    assert facts.has_irrelevant_pointee(50) == irrelevant


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(REJECTIONS[reason], declaring(), reason)
