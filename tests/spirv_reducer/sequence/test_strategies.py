"""Planted culprits in real recordings: what is left, and what it cost."""

import operator
from array import array
from zlib import crc32

import attrs
import pytest

import spirv_reducer
from spirv_ir import from_binary
from spirv_reducer.checks.script import FunctionCheck
from spirv_reducer.options import Options
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.run import run_reduction
from spirv_reducer.search import guesses
from spirv_reducer.sequence import Strategy
from spirv_reducer.sequence.candidates import Candidates
from tests.support.conformance import DATA, Recording
from tests.support.sequences import reduce_steps

DDMIN, WHOLE_STEPS, DEFAULT = (Strategy.DDMIN, True), (Strategy.BISECT, True), (Strategy.BISECT,)
# A recording, the kinds of the culprits, and for each strategy the most checks, steps and
# added instructions.
PLANTED = [
    ("bezout_pairs-1751", ["load"], (40, 6, 6), (15, 6, 6), (16, 1, 1)),
    ("blend_modes_opt-1801", ["access_chain"], (20, 3, 5), (13, 3, 5), (14, 3, 5)),
    (
        "bit_mixer-1507",
        ["composite_insert", "outline_function"],
        *((38, 5, 16), (23, 5, 16), (25, 3, 14)),
    ),
    (
        "blend_modes_lines-1416",
        ["composite_construct", "load", "add_synonym"],
        *((43, 5, 11), (31, 5, 11), (34, 3, 7)),
    ),
    (
        "blend_modes_bare-1679",
        ["add_loop_to_create_int_constant_synonym"],
        *((41, 9, 20), (9, 9, 20), (12, 2, 10)),
    ),
    ("bit_mixer-2251", ["function_call"], (279, 107, 283), (13, 107, 283), (16, 2, 5)),
]


def made_by(recording, kinds):
    """A bug that needs the middle step of each kind."""
    steps = recording.steps()
    groups = ([step for step in steps if step.kind == kind] for kind in kinds)
    culprits = [min(group[len(group) // 2].fresh_ids()) for group in groups]
    return lambda module: all(culprit in module for culprit in culprits)


@pytest.mark.parametrize("planted", PLANTED, ids=lambda planted: planted[0])
def test_each_strategy_ends_where_no_step_can_go(planted):
    name, kinds, *expected = planted
    recording = Recording(DATA / "all" / f"{name}.pb")
    has_bug, fresh = made_by(recording, kinds), Candidates(recording.replayer())
    found = []
    for strategy in (DDMIN, WHOLE_STEPS, DEFAULT):
        result, answers = reduce_steps(recording.replayer(), recording.steps(), has_bug, *strategy)
        steps = result.steps
        found.append((len(answers), len(steps), result.instructions - fresh.original.instructions))
        assert fresh.build(steps).binary == result.binary
        assert has_bug(from_binary(result.binary))
        for index in range(len(steps)):
            fewer = fresh.build(steps[:index] + steps[index + 1 :])
            assert not has_bug(from_binary(fewer.binary))
    for figures, most in zip(found, expected, strict=True):
        assert all(map(operator.le, figures, most)), found


@pytest.mark.parametrize("strategy", [DDMIN, WHOLE_STEPS])
def test_whole_steps_are_those_of_the_recording(strategy):
    recording = Recording(DATA / "all" / "bezout_pairs-1751.pb")
    steps = recording.steps()
    result, _ = reduce_steps(recording.replayer(), steps, made_by(recording, ["load"]), *strategy)
    assert list(result.steps) == [step for step in steps if step in result.steps]


def test_a_bug_that_depends_on_a_hash_of_all_the_code_does_not_trap_the_search():
    def code_hash(module):
        return crc32(array("H", (each.opcode for each in module.walk()))) % 4

    left = []
    for name, kinds, *_ in PLANTED[:5]:
        recording = Recording(DATA / "all" / f"{name}.pb")
        replayer, steps = recording.replayer(), recording.steps()
        replayer.replay(steps)
        has_culprit, lucky = made_by(recording, kinds[:1]), code_hash(replayer.module)

        def has_bug(module, has_culprit=has_culprit, lucky=lucky):
            return has_culprit(module) and code_hash(module) == lucky

        left.append(len(reduce_steps(replayer, steps, has_bug)[0].steps))
    assert max(left) <= guesses.MANY_STEPS, left


def test_an_id_in_the_failure_s_message_saves_checks():
    recording = Recording(DATA / "all" / "bezout_pairs-1751.pb")
    *_, last = (step for step in recording.steps() if step.kind == "load")
    case = spirv_reducer.load(recording.path, original=recording.original)
    checks = []
    for message in ("error", f"error: %{last.fresh_id} is invalid"):

        class Complaining(FunctionCheck):
            def run(self, trial, message=message):
                return attrs.evolve(super().run(trial), output=message)

        check = Complaining(lambda binary: last.fresh_id in from_binary(binary))
        options = Options(jobs=1, validate=False, whole_steps=True)
        checks.append(run_reduction(case, check, None, options, Observer()).summary.checks)
    assert checks[1] <= checks[0] - 4


def test_the_original_is_checked_once_even_if_the_search_asks_for_it():
    recording = Recording(DATA / "all" / "bezout_pairs-1751.pb")
    case = spirv_reducer.load(recording.path, original=recording.original)
    original, asked = Candidates(case.replayer()).original.binary, []

    def check(binary):
        asked.append(binary)
        return binary != original

    spirv_reducer.reduce(case, check, validate=False, jobs=1)
    assert asked.count(original) == 1


def test_an_interesting_original_is_noticed_although_no_search_would_reach_it():
    recording = Recording(DATA / "all" / "bezout_pairs-1751.pb")
    case = spirv_reducer.load(recording.path, original=recording.original)
    original = Candidates(case.replayer()).original.binary
    has_both = made_by(recording, ["load", "add_global_undef"])

    def check(binary):
        return binary == original or has_both(from_binary(binary))

    with pytest.raises(spirv_reducer.OriginalInterestingError):
        spirv_reducer.reduce(case, check, validate=False, jobs=1)
