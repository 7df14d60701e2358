import pytest

from spirv_ir import Op
from spirv_transformations import InstructionDescriptor
from spirv_transformations.motion.move_instruction_down import MoveInstructionDown
from tests.support.graphs import blocks, diamond
from tests.support.steps import check_applies, check_rejects

OPTIONS = {
    "header": '%39 = OpExtInstImport "GLSL.std.450"',
    "types": """
        %40 = OpTypePointer Private %9
        %41 = OpVariable %40 Private
        %42 = OpVariable %40 Private
        %43 = OpVariable %40 Private
        %44 = OpConstant %8 2
    """,
}
SUM = "%30 = OpFAdd %9 %12 %13"
LOAD = "%31 = OpLoad %9 %41"
STORE = "OpStore %42 %13"
BARRIER = "OpMemoryBarrier %44 %10"
DERIVATIVE = "%32 = OpDPdx %9 %13"


def irrelevant(facts):
    facts.mark_irrelevant_pointee(43)


def run(*instructions):
    return blocks(";".join((*instructions, "OpReturn")), {}, **OPTIONS)


def move(instruction):
    name = instruction.partition("Op")[2].split()[0]
    return MoveInstructionDown(InstructionDescriptor(4, getattr(Op, name)))


SWAPS = {
    "arithmetic past unknown effects": (SUM, DERIVATIVE),
    "a store past arithmetic": (STORE, SUM),
    "a barrier past arithmetic": (BARRIER, SUM),
    "a sine past a store": ("%33 = OpExtInst %9 %39 Sin %13", STORE),
    "two loads": (LOAD, "%33 = OpLoad %9 %41"),
    "a load past an irrelevant store": (LOAD, "OpStore %43 %13"),
    "a store past an irrelevant load": (STORE, "%33 = OpLoad %9 %43"),
    "an irrelevant copy past a store": ("OpCopyMemory %43 %42", STORE),
}
CONFLICTS = {
    "load, store": (LOAD, STORE),
    "store, load": (STORE, LOAD),
    "two stores": (STORE, "OpStore %41 %12"),
    "a copy of something irrelevant, store": ("OpCopyMemory %42 %43", STORE),
    "load, Modf": (LOAD, "%33 = OpExtInst %9 %39 Modf %13 %42"),
    "irrelevant store, barrier": ("OpStore %43 %13", BARRIER),
}
REJECTIONS = {
    "stale descriptor": (move(SUM), run()),
    "the instruction's effects are unknown": (move(DERIVATIVE), run(DERIVATIVE, SUM)),
    "the next instruction's effects are unknown": (move(LOAD), run(LOAD, DERIVATIVE)),
    "nothing can come after": (move(SUM), run(SUM)),
    "after the next instruction": (move(SUM), diamond(SUM, **OPTIONS)),
    "uses the result": (move(SUM), run(SUM, "OpStore %42 %30")),
}


@pytest.mark.parametrize(("first", "second"), SWAPS.values(), ids=list(SWAPS))
def test_swaps(first, second):
    check_applies(move(first), run(first, second), run(second, first), irrelevant)


@pytest.mark.parametrize(("first", "second"), CONFLICTS.values(), ids=list(CONFLICTS))
def test_keeps_an_order_that_matters(first, second):
    check_rejects(move(first), run(first, second), "order of the instructions", irrelevant)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)
