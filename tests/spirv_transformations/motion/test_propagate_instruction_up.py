import pytest

from spirv_transformations.motion.propagate_instruction_up import PropagateInstructionUp
from tests.support.graphs import blocks, diamond, sampling
from tests.support.steps import check_applies, check_rejects

Up = PropagateInstructionUp
BOTH = ((21, 60), (22, 61))
PHI = "%31 = OpPhi %8 %10 %21 %11 %22"
SUM = "%30 = OpIAdd %8 %31 %11"
JOINED = diamond(merge=f"{PHI}; {SUM}")
LATCH = "OpLoopMerge %23 %20 None; OpBranchConditional %7 %20 %23"
COUNTER = "%31 = OpPhi %8 %10 %4 %30 %20"
PRIVATE = "%40 = OpTypePointer Private %8\n%41 = OpVariable %40 Private"
POINTER = "%32 = OpCopyObject %40 %41"

CASES = {
    "phis become their values": (
        Up(23, BOTH),
        diamond(merge=f"{PHI}; {SUM}", annotations="OpDecorate %30 RelaxedPrecision"),
        diamond(
            left="%60 = OpIAdd %8 %10 %11; OpBranch %23",
            right="%61 = OpIAdd %8 %11 %11; OpBranch %23",
            merge=f"%30 = OpPhi %8 %60 %21 %61 %22; {PHI}",
        ),
    ),
    "a block that precedes itself": (
        Up(20, ((4, 60), (20, 61))),
        blocks("OpBranch %20", {20: f"{COUNTER}; {SUM}; {LATCH}", 23: "OpReturn"}),
        blocks(
            "%60 = OpIAdd %8 %10 %11; OpBranch %20",
            {
                20: f"%30 = OpPhi %8 %60 %4 %61 %20; {COUNTER}; %61 = OpIAdd %8 %30 %11; {LATCH}",
                23: "OpReturn",
            },
        ),
    ),
}
REJECTIONS = {
    "%30 is not an OpLabel": (Up(30, BOTH), JOINED),
    "has no predecessor": (Up(4, BOTH), JOINED),
    "has no fresh id": (Up(23, BOTH[:1]), JOINED),
    "given twice": (Up(23, (*BOTH, (99, 60))), JOINED),
    "%31 is not fresh": (Up(23, (*BOTH, (99, 31))), JOINED),
    "0 cannot be an id": (Up(23, (*BOTH, (22, 0))), JOINED),
    "no instruction": (
        Up(23, BOTH),
        diamond(merge=f"%31 = OpLoad %8 %41; {SUM}; {POINTER}", types=PRIVATE),
    ),
    "no phi can have the type %40": (
        Up(23, BOTH),
        diamond(merge=POINTER, types=PRIVATE, header="OpCapability VariablePointers"),
    ),
    "no phi can have": (
        Up(20, ((4, 60),)),
        sampling("OpBranch %20", {20: "%30 = OpCopyObject %40 %50; OpReturn"}),
    ),
    "%31 would be used before": (
        Up(23, BOTH),
        blocks(
            "OpBranch %22",
            {
                21: "OpBranch %23",
                22: "%31 = OpIAdd %8 %10 %10; OpBranch %23",
                23: f"{SUM}; OpReturn",
            },
        ),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)
