import pytest

from spirv_transformations.declarations.add_no_contraction_decoration import (
    AddNoContractionDecoration,
)
from spirv_transformations.declarations.add_relaxed_decoration import AddRelaxedDecoration
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

BODY = """
    %20 = OpFMul %9 %13 %13
    OpSelectionMerge %22 None
    OpBranchConditional %7 %21 %22
    %21 = OpLabel
    %23 = OpFAdd %9 %13 %13
    %24 = OpLogicalNot %5 %6
    %25 = OpConvertFToS %8 %13
    %26 = OpFSub %9 %13 %13
    OpBranch %22
    %22 = OpLabel
    OpReturn
"""


def decorated(added=""):
    existing = "OpDecorate %26 NoContraction\nOpDecorate %26 RelaxedPrecision"
    return shader(BODY, annotations=f"{existing}\n{added}")


def dead_branch(facts):
    facts.mark_dead(21)


CASES = {
    "%20 NoContraction": AddNoContractionDecoration(20),
    "%24 NoContraction": AddNoContractionDecoration(24),
    "%23 RelaxedPrecision": AddRelaxedDecoration(23),
    "%25 RelaxedPrecision": AddRelaxedDecoration(25),
}
REJECTIONS = [
    ("%99 is not defined", AddNoContractionDecoration(99)),
    ("not arithmetic", AddNoContractionDecoration(25)),
    ("already", AddNoContractionDecoration(26)),
    ("%99 is not defined", AddRelaxedDecoration(99)),
    ("not numeric", AddRelaxedDecoration(24)),
    ("not known to be dead", AddRelaxedDecoration(20)),
    ("already", AddRelaxedDecoration(26)),
]


@pytest.mark.parametrize("added", CASES)
def test_decorates(added):
    check_applies(CASES[added], decorated(), decorated(f"OpDecorate {added}"), dead_branch)


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, decorated(), reason, dead_branch)
