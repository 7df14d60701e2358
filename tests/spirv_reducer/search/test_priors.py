"""The learned priors save checks, and the fitting finds what the cases have in common."""

import pytest

import spirv_reducer
from benchmarks.search.fitting import EachOnItsOwn, Item, Lesson, OneOfEachRound
from spirv_ir import Op, from_binary
from spirv_ir.grammar import INSTRUCTIONS
from spirv_reducer.search import priors
from tests.support.conformance import DATA, Recording, recordings
from tests.support.modules import assembled, haystack, opcodes, reduced
from tests.support.shaders import shader

CRASH = "Segmentation fault"


@pytest.fixture
def learned(monkeypatch):
    """Puts other weights in place of the shipped ones."""

    def use(**tables):
        monkeypatch.setattr(priors, "weights", lambda: {"steps": {}, "pieces": {}} | tables)

    return use


@pytest.mark.parametrize("feature", ["load", "OpLoad"])
def test_a_step_of_a_likely_kind_or_opcode_is_found_sooner(learned, feature):
    recording = Recording(DATA / "all" / "bezout_pairs-1751.pb")
    *_, last = (step for step in recording.steps() if step.kind == "load")
    case = spirv_reducer.load(recording.path, original=recording.original)

    def checks(**weights):
        learned(steps=weights)
        asked = set()

        def check(binary):
            asked.add(binary)
            return last.fresh_id in from_binary(binary)

        spirv_reducer.reduce(case, check, validate=False, jobs=1)
        return len(asked)

    assert checks(**{feature: 6}) <= checks() - 2


def test_a_piece_of_a_likely_opcode_is_found_sooner_but_only_for_a_silent_crash(learned):
    def checks(message, **weights):
        learned(pieces=weights)
        _, answers = reduced(
            haystack(2000, 3),
            lambda binary: Op.BitReverse in opcodes(binary),
            message=message,
            skip={"promote"},
        )
        return len(answers)

    assert checks(CRASH, OpBitReverse=6) <= checks(CRASH) - 2
    assert checks("error", OpBitReverse=6) == checks("error")


def test_variables_are_promoted_first_for_a_silent_crash():
    """The made-up optimiser fails if one value reaches another, through any variables."""

    def check(binary):
        module, held = from_binary(binary), {}
        for i in module.walk():
            if i.opcode == Op.Store:
                held[i.operands[0]] = held.get(i.operands[1])
            elif i.opcode in (Op.Load, Op.CopyObject, Op.BitReverse):
                held[i.result_id] = i.opcode == Op.BitReverse or held.get(i.operands[0])
            elif i.opcode == Op.BitCount and held.get(i.operands[0]):
                return True
        return False

    variables = "".join(f"%{30 + n} = OpVariable %20 Function\n" for n in range(4))
    moves = "".join(
        f"OpStore %{30 + n} %{50 + n}\n%{51 + n} = OpLoad %8 %{30 + n}\n" for n in range(4)
    )
    body = f"{variables}%50 = OpBitReverse %8 %11\n{moves}%60 = OpBitCount %8 %54\nOpReturn"
    start = assembled(shader(body, types="%20 = OpTypePointer Function %8"))
    (first, fewer), (later, more) = (reduced(start, check, message=m) for m in (CRASH, "error"))
    assert Op.Variable not in opcodes(next(iter(fewer)))
    assert first.best.instructions == later.best.instructions
    assert len(fewer) <= len(more) - 2


def test_the_shipped_weights_name_kinds_and_opcodes_that_exist():
    kinds = {step.kind for each in recordings("all") for step in each.steps()}
    names = {name for table in priors.weights().values() for name in table if " " not in name}
    assert names & kinds
    assert names <= kinds | INSTRUCTIONS.numbers.keys()


@pytest.mark.parametrize("kind", [OneOfEachRound, EachOnItsOwn])
def test_only_what_causes_share_predicts_one_that_is_left_out(kind):
    def lesson(cause, needed):
        return Lesson(cause, [[Item(0.1, {name: 1.0}, name == needed) for name in "abcdefgh"]])

    model = kind([lesson("one", "a"), lesson("another", "a"), lesson("odd", "b")] * 6)
    assert model.bits("one", model.fit(without="one")) < model.bits("one") - 1
    assert model.bits("odd", model.fit(without="odd")) > model.bits("odd")
