from types import SimpleNamespace

import pytest

from spirv_ir import from_text, to_binary
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.causes.visible import visible_in
from spirv_reducer.groups.entry import Cause, Entry
from spirv_reducer.groups.grouping import Group
from spirv_reducer.hunting.backlog import MOST_WRONG_RESULTS, Backlog, Finding
from spirv_reducer.hunting.state import HUNT_JSON, HuntState
from spirv_reducer.hunting.steering import LEAST_WEIGHT, Steering, is_chosen
from tests.support.commands import ROOT


def group(signature, operations=(), needs=None):
    cause = needs and Cause(needs, [], [], is_telling=True)
    member = Entry(name="a", input="a"), SimpleNamespace(signature=signature)
    return Group("id", signature, [], list(operations), [member], cause=cause)


KNOWN = group("wrong result", ["OpSMod"])


def wrong(seed, *operations, size=100):
    return Finding(seed, "wrong result", list(operations), size)


def test_a_signature_waits_once_with_its_smallest_program():
    backlog = Backlog([])
    repeats = [backlog.add(Finding(n, "SIGSEGV", [], size)) for n, size in enumerate([50, 10, 30])]
    (failure,) = backlog.failures
    assert (repeats, failure.seed, failure.repeats) == ([False, True, True], 1, 2)


def test_wrong_results_and_other_failures_take_turns():
    backlog = Backlog([Finding(1, "a", [], 1), Finding(2, "b", [], 2), wrong(3), wrong(4)])
    assert [backlog.take(is_last_chance=True).seed for _ in range(4)] == [1, 3, 2, 4]


def test_a_frequent_wrong_result_gets_a_bounded_share_of_time_and_room():
    backlog = Backlog([wrong(0, "OpIMul", size=5000)])
    backlog.learn([KNOWN])
    for seed in range(1, 2 * MOST_WRONG_RESULTS):
        backlog.add(wrong(seed, "OpSMod", "OpIMul"))
    assert len(backlog.failures) == MOST_WRONG_RESULTS
    backlog.seconds_trying, backlog.seconds_wasted = 100, 100
    assert backlog.take(is_last_chance=False).seed == 0
    assert backlog.take(is_last_chance=False) is None
    backlog.seconds_trying = 200
    assert "OpSMod" in backlog.take(is_last_chance=False).operations


def test_a_program_is_like_a_known_cause_only_if_it_shows_each_of_its_needs():
    needs = ["8-bit", "OpKill", "RowMajor", "integer division", "signedness"]
    backlog = Backlog([])
    backlog.learn([group("wrong result", ["OpSDiv"], needs)])
    shown = {"16-bit", "OpTerminateInvocation", "RowMajor", "OpUMod"}
    assert backlog.groups_matched(wrong(0, *shown)) == 1
    assert not any(backlog.groups_matched(wrong(0, *shown - {each})) for each in shown)


def test_what_a_cause_can_need_is_visible_before_any_reduction():
    text = (ROOT / "bugs/found/lavapipe-joined-arms/shader.spvasm").read_text()
    assert {"joined arms", "OpPhi", "DescriptorSet"} <= set(visible_in(to_binary(from_text(text))))


def test_a_complaint_like_a_known_one_waits_for_spare_time_or_the_last_chance():
    message = "'{}' : Expected operands of ' temp {}': {} operand index N".format
    like, other = Finding(1, message("=", "int", "UMod"), [], 10), Finding(2, "no type", [], 99)
    backlog = Backlog([like, other])
    backlog.learn([group(message("assign", "3-component vector of uint", "UDiv"))])
    backlog.seconds_trying, backlog.seconds_wasted = 100, 100
    assert [backlog.take(is_last_chance=False) for _ in range(2)] == [other, None]
    assert backlog.take(is_last_chance=True) is like


def test_a_large_wrong_result_waits_for_a_small_one_but_a_crash_does_not():
    backlog = Backlog([large := wrong(1, size=7000), crash := Finding(2, "SIGSEGV", [], 7000)])
    backlog.seconds_trying = 50
    assert [backlog.take(is_last_chance=False) for _ in range(2)] == [crash, None]
    backlog.seconds_trying = 150
    assert backlog.take(is_last_chance=False) is large


def test_a_feature_that_keeps_finding_a_known_bug_loses_weight_but_is_not_given_up():
    steering = Steering()
    for number in range(400):
        is_guilty = number % 4 == 0
        steering.note(["common", *["guilty"] * is_guilty], was_wasted=is_guilty)
    weights = steering.weights()
    assert weights == {"guilty": LEAST_WEIGHT}
    assert all(is_chosen(seed, ["common"], weights) for seed in range(100))
    assert 50 < sum(is_chosen(seed, ["common", "guilty"], weights) for seed in range(1000)) < 150


def test_a_saved_state_cannot_name_a_folder_that_is_not_a_hunts(tmp_path):
    state = HuntState(failures=[Finding(1, "SIGSEGV", [], 10, name="seed-1~2")])
    (tmp_path / HUNT_JSON).write_bytes(state.files()[HUNT_JSON])
    assert HuntState.read(tmp_path).failures[0].name == "seed-1~2"
    (tmp_path / HUNT_JSON).write_bytes(state.files()[HUNT_JSON].replace(b"~2", b"/../.."))
    with pytest.raises(UsageError, match="it is damaged"):
        HuntState.read(tmp_path)


def test_failures_of_another_target_neither_take_in_this_ones_nor_are_taken():
    backlog = Backlog([theirs := Finding(1, "SIGSEGV", [], 10, target="a")], targets=["b"])
    assert not backlog.add(ours := Finding(2, "SIGSEGV", [], 20, target="b"))
    assert [backlog.take(is_last_chance=True) for _ in range(2)] == [ours, None]
    assert theirs in backlog.failures


def test_steering_starts_afresh_for_another_target():
    state = HuntState()
    state.steering.note(["OpISub"], was_wasted=True)
    state.turn_to(["a"])
    state.turn_to(["a"])
    assert state.steering != Steering()
    state.turn_to(["b"])
    assert state.steering == Steering()
