import pytest

from spirv_ir import Op
from spirv_transformations import InstructionDescriptor
from spirv_transformations.memory.access_chain import AccessChain
from tests.support.memory import AMONG_VARIABLES, END, memory_shader
from tests.support.steps import check_applies, check_rejects

CLAMPING = ((101, 102),)
CLAMPED = """
    %101 = OpULessThanEqual %5 %{0} %11
    %102 = OpSelect %8 %101 %{0} %11
    %100 = OpAccessChain %31 %71 %11 %102
"""
CASES = {
    "%100 = OpAccessChain %30 %70": AccessChain(100, 70, (), END),
    "%100 = OpAccessChain %30 %71 %10": AccessChain(100, 71, (10,), END, ((5, 5),)),
    CLAMPED.format(14): AccessChain(100, 71, (11, 14), END, CLAMPING),
}
REJECTIONS = [
    ("%70 is not fresh", AccessChain(70, 70, (), END)),
    ("nothing can be inserted", AccessChain(100, 50, (), AMONG_VARIABLES)),
    ("%10 is not a pointer", AccessChain(100, 10, (), END)),
    ("points to nothing", AccessChain(100, 45, (), END)),
    ("%82 is not available", AccessChain(100, 82, (), END)),
    ("no fixed members", AccessChain(100, 70, (10,), END, CLAMPING)),
    ("no fixed members", AccessChain(100, 54, (10, 10), END, CLAMPING)),
    ("%46 is not an OpConstant", AccessChain(100, 71, (46,), END)),
    ("no such member", AccessChain(100, 71, (14,), END)),
    ("%17 is not a 32-bit integer", AccessChain(100, 71, (11, 17), END, CLAMPING)),
    ("%8 has no type", AccessChain(100, 71, (11, 8), END, CLAMPING)),
    ("too few ids", AccessChain(100, 71, (11, 10), END)),
    ("given twice", AccessChain(100, 71, (11, 10), END, ((101, 100),))),
    ("0 cannot be an id", AccessChain(100, 71, (11, 10), END, ((101, 0),))),
    ("no constant for the last index", AccessChain(100, 51, (10,), END, CLAMPING)),
    ("no such pointer type", AccessChain(100, 71, (11,), END)),
    ("index is not available", AccessChain(100, 71, (11, 83), END, CLAMPING)),
    ("index is not available", AccessChain(100, 71, (11, 80), END, CLAMPING)),
]


@pytest.mark.parametrize("added", CASES, ids=["no index", "struct", "clamped"])
def test_adds(added):
    facts = check_applies(CASES[added], memory_shader(), memory_shader(added))
    assert not facts.has_irrelevant_pointee(100)


def test_inherits_an_irrelevant_pointee():
    step, after = (
        AccessChain(100, 71, (10,), END),
        memory_shader("%100 = OpAccessChain %30 %71 %10"),
    )
    facts = check_applies(step, memory_shader(), after, lambda f: f.mark_irrelevant_pointee(71))
    assert facts.has_irrelevant_pointee(100)


def test_an_index_in_an_unreachable_block_need_only_come_earlier():
    block = "OpReturn\n%90 = OpLabel\n%91 = OpIAdd %8 %11 %11\n"
    late = AccessChain(100, 71, (11, 91), InstructionDescriptor(91, Op.Return), CLAMPING)
    early = AccessChain(100, 71, (11, 91), InstructionDescriptor(91, Op.IAdd), CLAMPING)
    check_applies(late, memory_shader(block), memory_shader(block + CLAMPED.format(91)))
    check_rejects(early, memory_shader(block), "index is not available")


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, memory_shader(), reason)


def test_rejects_to_clamp_without_the_boolean_type():
    text = memory_shader(basics="%8 = OpTypeInt 32 1\n%9 = OpTypeFloat 32\n%11 = OpConstant %8 1")
    check_rejects(AccessChain(100, 71, (11, 11), END, CLAMPING), text, "no boolean type")
