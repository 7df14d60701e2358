import pytest

from spirv_transformations.motion.propagate_instruction_down import PropagateInstructionDown
from tests.support.graphs import blocks, diamond, sampling
from tests.support.steps import check_applies, check_rejects

Down = PropagateInstructionDown
BOTH = ((21, 61), (22, 62))
PRIVATE = "%40 = OpTypePointer Private %8\n%41 = OpVariable %40 Private"
POINTER = "%30 = OpCopyObject %40 %41"


def total(result_id):
    return f"%{result_id} = OpIAdd %8 %10 %11"


def use(value_id, result_id=31):
    return f"%{result_id} = OpSNegate %8 %{value_id}"


def precision(*ids):
    return "\n".join(f"OpDecorate %{target} RelaxedPrecision" for target in ids)


def before(**options):
    return diamond(total(30), f"{use(30)}; OpBranch %23", merge=use(30, 32), **options)


def after(left, right, **options):
    return diamond(
        left=f"{total(left)}; {use(left)}; OpBranch %23",
        right=f"{total(right)}; OpBranch %23",
        merge=f"%60 = OpPhi %8 %{left} %21 %{right} %22; {use(60, 32)}",
        **options,
    )


def grouped(targets):
    return f"{precision(40)}\n%40 = OpDecorationGroup\nOpGroupDecorate %40 {targets}"


CASES = {
    "copies and a phi": (Down(4, 60, BOTH), before(), after(61, 62)),
    "overflow ids": (Down(4, 60), before(), after(1001, 1000)),
    "decorations are copied, and names go": (
        Down(4, 60, BOTH),
        before(annotations=f'OpName %30 "sum"\n{precision(30)}'),
        after(61, 62, annotations=precision(62, 61, 60)),
    ),
    "a group of decorations": (
        Down(4, 60, BOTH),
        before(annotations=grouped("%30")),
        after(61, 62, annotations=grouped("%62 %61 %60")),
    ),
    "no phi outside constructs": (
        Down(4, 0, ((20, 61),)),
        blocks(f"{total(30)}; OpBranch %20", {20: f"{use(30)}; OpReturn"}),
        blocks("OpBranch %20", {20: f"{total(61)}; {use(61)}; OpReturn"}),
    ),
}
REJECTIONS = {
    "%30 is not an OpLabel": (Down(30, 60), before()),
    "no instruction": (Down(22, 60), before()),
    "is unreachable": (
        Down(20, 60),
        blocks("OpReturn", {20: f"{total(30)}; OpBranch %21", 21: "OpReturn"}),
    ),
    "no successor has the operands": (
        Down(21, 60),
        diamond(left=f"{total(30)}; {use(30)}; OpBranch %23"),
    ),
    "sampled image": (
        Down(4, 60),
        sampling("%30 = OpCopyObject %42 %52; OpBranch %20", {20: "OpReturn"}),
    ),
    "no phi can have": (
        Down(4, 60),
        diamond(POINTER, types=PRIVATE, header="OpCapability VariablePointers"),
    ),
    "given twice": (Down(4, 61, BOTH), before()),
    "%31 is not fresh": (Down(4, 31), before()),
    "0 cannot be an id": (Down(4, 0), before()),
    "a phi of a successor": (
        Down(21, 60),
        diamond(left=f"{total(30)}; OpBranch %23", merge="%31 = OpPhi %8 %30 %21 %10 %22"),
    ),
    "no copy would dominate": (
        Down(4, 60),
        diamond(POINTER, merge="%31 = OpLoad %8 %30", types=PRIVATE),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)


def test_the_new_values_are_synonyms():
    facts = check_applies(*CASES["copies and a phi"])
    assert facts.are_synonyms(60, 61)
    assert facts.are_synonyms(60, 62)


def test_copies_of_an_irrelevant_value_are_irrelevant():
    facts = check_applies(*CASES["copies and a phi"], lambda facts: facts.mark_irrelevant(30))
    assert all(map(facts.is_irrelevant, (60, 61, 62)))


def test_copies_of_a_pointer_keep_an_irrelevant_pointee():
    left, right = (f"%{copy} = OpCopyObject %40 %41; OpBranch %23" for copy in (61, 62))
    facts = check_applies(
        Down(4, 60, BOTH),
        diamond(POINTER, types=PRIVATE),
        diamond(left=left, right=right, types=PRIVATE),
        lambda facts: facts.mark_irrelevant_pointee(30),
    )
    assert all(map(facts.has_irrelevant_pointee, (61, 62)))
