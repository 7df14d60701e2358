import hashlib
import os
import subprocess
import sys

import pytest

from spirv_fuzzer.builder import Builder
from spirv_fuzzer.follow_ups import FOLLOW_UPS
from spirv_fuzzer.fuzzing import MAX_STEPS, Mix, fuzz
from spirv_fuzzer.proposals import PROPOSALS
from spirv_ir import FormatError, Op, from_binary, to_binary
from spirv_transformations.recording import parse_facts, parse_recording, to_binary_recording
from spirv_transformations.registry import KINDS
from spirv_transformations.replay import Replayer
from tests.support.conformance import DATA

PATH = DATA / "modules" / "bit_mixer.spv"
ORIGINAL = PATH.read_bytes()
FACTS = parse_facts(PATH.with_suffix(".facts").read_bytes())
DONORS = [
    (DATA / "modules" / f"{name}.spv").read_bytes() for name in ("masked_blur", "prime_sieve")
]
DIGEST = "6535f81d776772a075a0d8b30cfef411258a6fb384289448ae8eccfcb7066c1c"


def digest():
    total = hashlib.sha256()
    for seed in range(6):
        fuzzed = fuzz(ORIGINAL, seed, facts=FACTS, donors=DONORS)
        total.update(fuzzed.variant + to_binary_recording(fuzzed.steps))
    return total.hexdigest()


def test_a_seed_gives_the_same_bytes_anywhere():
    """A change to any proposal or hazard may change the digest. A platform must not."""
    assert digest() == DIGEST


def test_the_bytes_do_not_depend_on_the_order_of_hashes():
    command = [
        sys.executable,
        "-c",
        f"import runpy; print(runpy.run_path({__file__!r})['digest']())",
    ]
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    run = subprocess.run(
        command, env=environment, cwd=DATA.parents[2], capture_output=True, text=True, check=True
    )
    assert run.stdout.strip() == DIGEST


@pytest.mark.parametrize("steps", [0, 1, 2, 37, 400])
def test_the_recording_has_that_many_steps_and_gives_the_variant(steps):
    fuzzed = fuzz(ORIGINAL, steps, steps=steps, facts=FACTS, donors=DONORS)
    recorded = parse_recording(to_binary_recording(fuzzed.steps), allow_empty=True)
    replayer = Replayer(from_binary(ORIGINAL), FACTS)
    assert replayer.hazards(recorded) == []
    assert replayer.skip_reasons == [None] * steps
    assert not replayer.drew_overflow_ids
    assert to_binary(replayer.module) == fuzzed.variant


def test_every_kind_has_a_proposal_and_follow_ups_are_kinds():
    assert sorted(PROPOSALS) == sorted(KINDS)
    assert set(FOLLOW_UPS).union(*FOLLOW_UPS.values()) <= set(KINDS)


def test_each_seed_draws_its_own_mix():
    mixes = [Mix.draw(seed) for seed in range(-10, 20)]
    assert len(set(mixes)) == 30
    assert {kind for mix in mixes for kind in mix.kinds} == set(KINDS)
    assert min(len(mix.kinds) for mix in mixes) < 30


def test_a_mix_can_be_read_stored_and_passed_back():
    fuzzed = fuzz(ORIGINAL, 3)
    assert fuzzed.mix == Mix.draw(3)
    assert fuzz(ORIGINAL, 3, mix=Mix(dict(fuzzed.mix.weights))) == fuzzed
    assert fuzz(ORIGINAL, 4, mix=fuzzed.mix).variant != fuzzed.variant


def test_only_the_kinds_of_the_mix_and_their_support_are_taken():
    fuzzed = fuzz(ORIGINAL, 0, steps=30, mix=Mix({"add_dead_block": 1}))
    kinds = {step.kind for step in fuzzed.steps}
    assert kinds == {"add_dead_block", "split_block", "add_constant_boolean"}


def test_a_step_is_followed_by_kinds_that_build_on_it():
    mix = Mix({"push_id_through_variable": 1_000_000, "replace_id_with_synonym": 1})
    steps = fuzz(ORIGINAL, 0, steps=100, mix=mix).steps
    made = {step.value_synonym_id for step in steps if step.kind == "push_id_through_variable"}
    used = {step.synonymous_id for step in steps if step.kind == "replace_id_with_synonym"}
    assert len(made & used) > len(made) / 2


def test_it_stops_when_no_kind_of_the_mix_applies():
    assert fuzz(ORIGINAL, 0, mix=Mix({"add_type_boolean": 1})).steps == ()


def test_donors_give_functions_that_run_and_others():
    mix = Mix({"add_function": 1, "function_call": 2, "add_dead_block": 1})
    replayer = Replayer(from_binary(ORIGINAL))
    replayer.replay(steps := fuzz(ORIGINAL, 1, steps=400, donors=DONORS, mix=mix).steps)
    added = [step for step in steps if step.kind == "add_function"]
    assert {step.is_livesafe for step in added} == {False, True}
    assert any(step.loop_limiter_info for step in added)
    calls = [replayer.module[step.fresh_id] for step in steps if step.kind == "function_call"]
    assert {replayer.context.facts.is_dead(call.home.id) for call in calls} == {False, True}


def test_a_long_run_takes_few_attempts_and_keeps_its_functions_small(monkeypatch):
    attempts, attempt = [], Builder.attempt
    monkeypatch.setattr(Builder, "attempt", lambda *given: attempts.append(1) or attempt(*given))
    fuzzed = fuzz(ORIGINAL, 0, steps=5_000, mix=Mix(dict.fromkeys(KINDS, 1)))
    module = from_binary(fuzzed.variant)
    assert len(fuzzed.steps) == 5_000
    assert len(attempts) < 4 * 5_000
    assert sum(i.opcode == Op.Label for i in module.walk()) > 500
    assert max(len(function.blocks) for function in module.functions) < 120


@pytest.mark.parametrize("weights", [{}, {"load": 0}, {"lode": 1}, {"load": -1}, {"load": 0.5}])
def test_a_bad_mix_is_rejected(weights):
    with pytest.raises(ValueError, match=r"kind|weight"):
        Mix(weights)


def test_bad_arguments_are_rejected():
    with pytest.raises(ValueError, match="number of steps"):
        fuzz(ORIGINAL, 0, steps=MAX_STEPS + 1)
    # After OpCapability Shader comes an instruction of one word, with the opcode 65,000.
    with pytest.raises(FormatError, match="unknown opcode"):
        fuzz(ORIGINAL[:28] + (65_000 + 2**16).to_bytes(4, "little") + ORIGINAL[28:], 0)
    with pytest.raises(FormatError, match="donor 1"):
        fuzz(ORIGINAL, 0, donors=[b"text"], mix=Mix({"add_function": 1}))
