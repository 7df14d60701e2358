import random

import pytest

from spirv_reducer.checks.failure import Failure
from spirv_reducer.hunting.declines import is_decline
from spirv_reducer.hunting.lacks import LackLearner, Support, Wanted
from spirv_reducer.hunting.state import HuntState
from spirv_reducer.options import Options
from spirv_reducer.process.trial import Finished
from spirv_reducer.signatures.signature import signature_of
from spirv_reducer.targets.target import Phase

OPTIONAL = [f"Op{n}" for n in range(60)]


def learner(said=None):
    say = (said if said is not None else []).append
    return LackLearner(Support("tool", ""), lambda names: "OpLoad" not in names, say)


def lacks_after(message_for, seed, programs=400):
    """Of a target that gives a program's message, or None if it accepts the program."""
    chance, learning = random.Random(seed), learner()
    for number in range(programs):
        names = {"OpLoad", *chance.sample(OPTIONAL, 12)} - learning.support.lacks.keys()
        if wanted := learning.take_wanted():
            names.add(wanted.name)
        if message := message_for(names):
            learning.note_declined(frozenset(names), message, number)
        else:
            learning.note_accepted(frozenset(names))
    return set(learning.support.lacks)


@pytest.mark.parametrize("message", ["unsupported instruction {}", "status 1"])
def test_learns_just_what_is_lacking_whether_or_not_the_message_names_it(message):
    lacking = {"Op3", "Op17", "Op40", "Op41"}

    def message_for(names):
        return message.format(min(names & lacking)) if names & lacking else None

    assert [lacks_after(message_for, seed) for seed in range(10)] == [lacking] * 10


def test_an_error_that_needs_two_instructions_together_is_no_lack():
    def message_for(names):
        return "cannot fold Op3" if {"Op3", "Op4"} <= names else None

    assert not any(lacks_after(message_for, seed) for seed in range(10))


def declining(learning, name, sources):
    for _ in range(10):
        learning.note_accepted(frozenset({"OpStore"}))
    for source in sources:
        learning.note_declined(frozenset({"OpStore", name}), f"no {name}", source)
    return list(learning.support.lacks)


def test_neither_one_shaders_variants_nor_what_every_shader_needs_make_a_lack():
    assert declining(learner(), "OpKill", range(9)) == ["OpKill"]
    assert declining(learner(), "OpKill", ["mine.spv"] * 9) == []
    assert declining(learner(), "OpLoad", range(9)) == []


MESSAGES = {
    "unsupported capability StorageBufferNBitAccess": ("StorageBuffer16BitAccess", True),
    "unsupported instruction ISubBorrow at Function": ("OpISubBorrow", True),
    "the runner lacks fragment shaders": ("Fragment", True),
    "OpKill is not supported": ("OpKill", True),
    "OpKill is not supported in a loop": ("OpKill", False),
    "unsupported OpIMul of vectors": ("OpIMul", False),
    "Call to builtin Floor has incorrect arguments": ("Floor", False),
}


@pytest.mark.parametrize("message", MESSAGES)
def test_three_programs_are_enough_if_the_target_states_its_lack(message):
    (name, is_stated), learning = MESSAGES[message], learner()
    for source in range(3):
        assert not learning.support.lacks
        learning.note_declined(frozenset({"OpStore", name}), message, source)
    assert list(learning.support.lacks) == [name] * is_stated


def test_a_lack_is_said_once_tried_again_later_and_taken_back_if_it_is_accepted():
    declining(learning := learner(said := []), "OpKill", range(20))
    assert (len(said), learning.take_wanted()) == (1, None)
    for _ in range(200):
        learning.note_accepted(frozenset({"OpStore"}))
    assert learning.take_wanted() == Wanted("OpKill", 1)
    learning.note_accepted(frozenset({"OpKill"}))
    assert (learning.support.lacks, said[1:]) == ({}, ["tool accepts OpKill after all."])


def test_a_rebuilt_target_starts_afresh_and_leaves_others_alone():
    state = HuntState()
    for support in state.supports_of([("a", "old"), ("b", "old")]):
        support.lacks["Int64"] = "no"
    assert not state.supports_of([("a", "new")])[0].lacks
    assert state.supports_of([("b", "old")])[0].lacks


ENDINGS = {
    "an error": (Finished(1, stderr="error: Int64 is not supported"), True),
    "a caught exception": (Finished(1, stderr="SPIRV-Cross threw an exception: No rays."), True),
    "a signal": (Finished(-11, stderr="error: Int64 is not supported"), False),
    "a child's signal": (Finished(1, stderr="Segmentation fault"), False),
    "a panic": (Finished(101, stderr="thread 'a' panicked at b.rs:1:2:\nnot implemented"), False),
    "a hang": (Finished(0, timed_out=True), False),
    "a wrong result": (Finished(1, stderr="Buffers have different values"), False),
}


@pytest.mark.parametrize(("finished", "expected"), ENDINGS.values(), ids=list(ENDINGS))
def test_only_a_clean_error_is_a_decline(finished, expected):
    assert is_decline(Failure(signature_of(finished)), finished, Options(run="a"), None) == expected


def test_neither_a_drivers_error_nor_an_invalid_output_is_a_decline():
    error = Failure("pipeline creation failed", phase=Phase.COMPILING)
    assert not is_decline(error, Finished(1), Options(vulkan=True), None)
    assert not is_decline(Failure("invalid output: a"), Finished(0), Options(through="a"), None)
