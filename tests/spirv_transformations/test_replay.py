import subprocess
import sys

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spirv_ir import from_binary, from_text, to_binary
from spirv_ir.limits import MAX_ID_BOUND
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from spirv_transformations.declarations.add_type_int import AddTypeInt
from spirv_transformations.facts.synonyms import Synonyms
from spirv_transformations.motion.propagate_instruction_down import PropagateInstructionDown
from spirv_transformations.replay import Replayer, ReplayError
from tests.support.analyses import analyses
from tests.support.conformance import recordings
from tests.support.graphs import diamond
from tests.support.shaders import shader

SHORTER = [recording for recording in recordings("all") if recording.path.stat().st_size < 20_000]


def known_facts(facts):
    synonyms = next(value for value in vars(facts).values() if isinstance(value, Synonyms))
    classes = {
        datum: (found.representative, [*found.members], [*found.equations], [*found.conversions])
        for datum, found in synonyms.classes.items()
    }
    marks = [list(value) for value in vars(facts).values() if isinstance(value, dict)]
    return list(classes.items()), synonyms.closed, marks


def state(replayer):
    module = replayer.module
    instructions = list(module.walk())
    return {
        "bytes": to_binary(module),
        "analyses": analyses(module),
        "ages": sorted(range(len(instructions)), key=lambda n: instructions[n].serial),
        "authors": [(i.created_by, i.changed_by) for i in instructions],
        "facts": known_facts(replayer.context.facts),
        "overflow ids": replayer.context.overflow_ids_drawn,
        "rejections": list(replayer.skip_reasons),
    }


@settings(max_examples=60)
@given(st.sampled_from(SHORTER), st.randoms(use_true_random=True))
def test_undoing_steps_restores_bytes_analyses_and_facts(recording, generator):
    steps, used, fresh = recording.steps(), recording.replayer(), recording.replayer()
    original = state(used)
    used.replay(steps)
    analyses(used.module)  # so that there are cached ones to go stale

    shared = generator.randint(0, len(steps))
    others = steps[:shared] + [step for step in steps[shared:] if generator.random() < 0.8]
    used.replay(others)
    fresh.replay(others)
    assert state(used) == state(fresh)

    used.replay([])
    assert state(used) == original


@pytest.mark.parametrize("recording", recordings("all")[::6], ids=str)
def test_replay_keeps_the_analyses_as_reading_the_result_gives_them(recording):
    replayer = recording.replayer()
    replayer.replay(recording.steps())
    assert analyses(replayer.module) == analyses(from_binary(to_binary(replayer.module)))


UNSIGNED, SEVEN, EIGHT = (
    AddTypeInt(20, 32, False),
    AddConstantScalar(21, 20, (7,)),
    AddConstantScalar(22, 20, (8,)),
)


def test_a_skipped_step_says_why():
    replayer = Replayer(from_text(shader()))
    assert replayer.replay([SEVEN, UNSIGNED, EIGHT]) == [False, True, True]
    assert replayer.skip_reasons == ["%20 is not defined", None, None]
    assert replayer.edits == [[], [replayer.module[20]], [replayer.module[22]]]


def test_only_what_follows_the_first_difference_is_run():
    replayer = Replayer(from_text(shader()))
    replayer.replay([UNSIGNED, SEVEN, EIGHT])
    assert list(replayer.stepwise([UNSIGNED, EIGHT])) == [1]
    assert list(replayer.stepwise([UNSIGNED])) == []
    assert replayer.steps_run == 4


def test_overflow_ids_start_above_the_fresh_ids_of_skipped_steps_too():
    replayer = Replayer(from_text(diamond(entry="%30 = OpNot %8 %10")))
    overflowing = PropagateInstructionDown(4, 40)
    for skipped_id, first in ((35, 41), (500, 501), (35, 41)):
        assert replayer.replay([overflowing, AddTypeInt(skipped_id, 32, True)]) == [True, False]
        assert set(replayer.module[40].operands[::2]) == {first, first + 1}
    replayer.replay([overflowing, AddTypeInt(MAX_ID_BOUND - 2, 32, True)])
    assert replayer.skip_reasons[0] == "there are no ids left"
    assert not replayer.drew_overflow_ids


@attrs.frozen
class Faulty(AddConstantScalar):
    def apply(self, module, context):
        super().apply(module, context)
        raise KeyError("half done")


def test_a_step_that_fails_is_named_and_undone():
    replayer = Replayer(from_text(shader()))
    with pytest.raises(ReplayError, match=r"step 2 .* failed.*half done"):
        replayer.replay([UNSIGNED, Faulty(21, 20, (7,))])
    assert replayer.replay([UNSIGNED, SEVEN]) == [True, True]


def test_neither_networkx_nor_any_kind_is_imported_before_it_is_needed():
    source = "import sys, spirv_transformations.replay, spirv_transformations.recording"
    loaded = subprocess.check_output([sys.executable, "-c", f"{source}; print(*sys.modules)"])
    assert b"spirv_ir.module" in loaded
    assert b"networkx" not in loaded
    assert b".add_" not in loaded
