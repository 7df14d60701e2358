import random

import attrs
import pytest

from spirv_ir import from_text, to_binary
from spirv_reducer.groups.entry import CaseState, Entry, Reduced
from spirv_reducer.groups.grouping import grouped
from spirv_reducer.groups.operations import operations_in
from spirv_reducer.groups.scripts import names_one_bug


def case(name, signature, telling="", supporting="", size=100, state=CaseState.REDUCED, check=None):
    kinds = [*supporting, *telling]
    result = Reduced(
        folder=name,
        signature=signature,
        kinds=kinds,
        telling_kinds=sorted(set(telling)),
        start_steps=50,
        steps=len(kinds) or None,
        start_instructions=500,
        instructions=size,
        added_instructions=None,
        module_digest=str(size),
        checks=1,
    )
    return Entry(name=name, input=name, state=state, result=result, own_check=check)


def names(*entries):
    """The groups, which no order of the cases may change."""
    orders = [random.Random(seed).sample(entries, len(entries)) for seed in range(5)]
    found = [[[e.name for e, _ in group.members] for group in grouped(each)] for each in orders]
    assert all(each == found[0] for each in found)
    return found[0]


def bare(name, *operations):
    entry = case(name, "wrong result", size=len(name))
    return attrs.evolve(entry, result=attrs.evolve(entry.result, operations=list(operations)))


def test_wrong_results_in_bare_modules_go_by_their_telling_operations():
    assert names(
        bare("mod", "OpSMod"),
        bare("mod and cast", "OpBitcast", "OpSMod"),
        bare("mod and shift", "OpSMod", "OpShiftLeftLogical"),
        bare("up", "OpIAdd", "OpLoopMerge", "OpSLessThan", "Unroll"),
        bare("down", "OpISub", "OpLoopMerge", "OpUGreaterThan", "Unroll"),
        bare("comparison", "OpSLessThan", "OpSelect"),
        bare("cast", "OpBitcast"),
        bare("loop", "OpIAdd", "OpLoopMerge", "OpSLessThan"),
    ) == [
        ["mod", "mod and cast", "mod and shift"],
        ["up", "down"],
        ["cast"],
        ["comparison"],
        ["loop"],
    ]


def test_operations_leave_out_what_any_shader_has():
    swapping = """
        OpCapability Shader
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        %int = OpTypeInt 32 1
        %one = OpConstant %int 1
        %main = OpFunction %void None %type
        %entry = OpLabel
        OpBranch %loop
        %loop = OpLabel
        %a = OpPhi %int %one %entry %b %loop
        %b = OpPhi %int %one %entry %c %loop
        %c = OpExtInst %int %glsl SAbs %a
        OpLoopMerge %end %loop Unroll
        OpBranch %loop
        %end = OpLabel
        OpReturn
        OpFunctionEnd"""
    operations = operations_in(to_binary(from_text(swapping)))
    assert operations == ["OpLoopMerge", "OpPhi", "SAbs", "Unroll", "dependent phis"]


def test_a_wrong_result_that_needs_several_invocations_is_another_fault():
    def operations(size):
        text = f"""
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpExecutionMode %main LocalSize 1 {size} 1
            %void = OpTypeVoid
            %type = OpTypeFunction %void
            %main = OpFunction %void None %type
            %entry = OpLabel
            OpBranch %loop
            %loop = OpLabel
            OpLoopMerge %end %loop None
            OpBranch %loop
            %end = OpLabel
            OpReturn
            OpFunctionEnd"""
        return operations_in(to_binary(from_text(text)))

    cases = (bare(f"{size} wide", *operations(size)) for size in (1, 2, 6))
    assert names(*cases) == [["2 wide", "6 wide"], ["1 wide"]]


def test_earlier_groups_keep_their_ids_and_the_case_to_file():
    first = [case("crash", "SIGSEGV", size=90), case("wrong", "wrong result", "AB")]
    later = [case("smaller", "SIGSEGV", size=9), case("simpler", "wrong result", "A")]
    earlier = grouped(first)
    groups = grouped([*later, *first, case("another", "hang")], earlier)
    assert [[entry.name for entry, _ in group.members] for group in groups] == [
        ["crash", "smaller"],
        ["wrong", "simpler"],
        ["another"],
    ]
    assert [group.id for group in groups[:2]] == [group.id for group in earlier]
    assert grouped(later[:1])[0].id == earlier[0].id != groups[2].id


def test_crashes_go_by_signature_and_the_smallest_finished_one_leads():
    assert names(
        case("large", "SIGSEGV", "A", size=90),
        case("small", "SIGSEGV", "B", size=20),
        case("stopped", "SIGSEGV", "B", size=10, state=CaseState.STOPPED),
        case("other", "hang", "A"),
        Entry(name="broken", input="broken", state=CaseState.BROKEN),
    ) == [["small", "large", "stopped"], ["other"]]


def test_wrong_results_go_by_their_kinds_with_supporting_ones_aside():
    wrong = "wrong result"
    assert names(
        case("a", wrong, "A", "st"),
        case("a too", wrong, "AA", "uv"),
        case("a and b", wrong, "AB"),
        case("b and c", wrong, "BC", "st"),
        case("c and d", wrong, "CD"),
        case("picture", "wrong image", "A"),
        case("stopped", wrong, "ABCD", state=CaseState.STOPPED),
    ) == [["a", "a too", "a and b"], ["b and c"], ["c and d"], ["picture"]]


def test_supporting_kinds_count_only_where_there_are_no_others():
    assert names(
        case("s", None, "", "s"),
        case("s and t", None, "", "st"),
        case("u", None, "", "u"),
        case("telling", None, "A", "s"),
    ) == [["s", "s and t"], ["telling"], ["u"]]


def test_different_scripts_never_share_a_group_without_a_signature():
    one, other = case("one", None, "A", check="1"), case("other", None, "A", check="2")
    assert names(one, other, case("same", None, "A", check="1")) == [["one", "same"], ["other"]]


def test_different_scripts_share_a_group_only_for_more_than_a_signal():
    for signature, expected in (("SIGABRT", [["1"], ["2"]]), ("SIGABRT in f", [["1", "2"]])):
        assert names(*(case(each, signature, check=each) for each in "12")) == expected


def test_bare_modules_without_a_signature_meet_only_if_they_end_alike():
    bare = [case(name, None, size=size) for name, size in {"a": 7, "b": 7, "c": 8}.items()]
    assert names(*bare, case("recording", None, "A")) == [["a", "b"], ["c"], ["recording"]]


def test_a_script_that_names_one_bug_makes_one_group_whatever_the_kinds():
    cases = [case(kind, None, kind, check=check) for kind, check in zip("ABC", "112", strict=True)]
    assert names(*cases) == [["A"], ["B"], ["C"]]
    assert names(*(attrs.evolve(each, check_names_bug=True) for each in cases)) == [
        ["A", "B"],
        ["C"],
    ]


@pytest.mark.parametrize(
    ("script", "beside_its_case", "shared"),
    [
        ('tool "$1" 2>&1 | grep -qF "Cannot resolve type"', True, True),
        ("# unlike the original\ntool $1 | grep -q MergeLoop", True, True),
        ('tool "$1" 2>&1 | grep -qi error', False, False),
        ('tool "$1" | grep -qE "one|other"', False, False),
        ('run "$1" > out; ! cmp out expected', False, False),
        ('exec python3 look.py "$1"', True, False),
    ],
)
def test_which_scripts_name_one_bug(script, beside_its_case, shared):
    assert (names_one_bug(script, True), names_one_bug(script, False)) == (beside_its_case, shared)
