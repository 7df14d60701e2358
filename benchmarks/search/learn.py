"""Learns search/priors.json: `python -m benchmarks.search.learn`.

It reduces the tuning part's real cases, those stored for learning and those in bugs/, with no
priors. It prints how well each cause is predicted by the weights that the other causes give.
"""

import json
import re
import shlex
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.search import lessons
from benchmarks.search.cases import all_cases
from benchmarks.search.faults import FOR_LEARNING, TUNING, Fault
from benchmarks.search.fitting import EachOnItsOwn, Lesson, Model, OneOfEachRound
from benchmarks.search.reducing import recording_of
from spirv_ir import count_instructions
from spirv_reducer.case.loading import load_case
from spirv_reducer.hunting.programs import Program
from spirv_reducer.search import guesses, priors
from spirv_reducer.sequence.candidates import Candidates

BUGS = Path(__file__).parents[2] / "bugs"
_LARGEST_VARIANT, _LARGEST_MODULE = 10_000, 2_000
_LEAST_WEIGHT = 0.1


def hunted_cases() -> Iterator[tuple[Program, Fault]]:
    return ((case.load(), case.fault) for case in all_cases() if case.fault in FOR_LEARNING)


def cases_in_bugs() -> Iterator[tuple[Program, Fault]]:
    for folder in sorted(path.parent for path in BUGS.glob("*/spirv-reduce.json")):
        case = load_case(folder / "seq.pb")
        variant = Candidates(case.replayer()).build(case.steps).binary
        command = f"{shlex.quote(str(folder / 'check.sh'))} {{}} 2>&- && echo found"
        name = re.sub(r"^core-|-\d+$", "", folder.name)
        yield Program(case, case.steps, variant), Fault(name, TUNING, command, "found")


def learn(title: str, kind: type[Model], learned: list[Lesson]) -> dict[str, float]:
    model = kind(learned)
    print(f"| {title} | Cases | Bits with no priors | With those of the other causes |")
    print("|---|---|---|---|")
    for cause, count in sorted(Counter(each.cause for each in learned).items()):
        before, after = model.bits(cause), model.bits(cause, model.fit(without=cause))
        print(f"| `{cause}` | {count} | {before:.1f} | {after:.1f} |", flush=True)
    weights = zip(model.names, model.fit().round(1).tolist(), strict=True)
    return {name: weight for name, weight in weights if abs(weight) > _LEAST_WEIGHT}


def main() -> None:
    ArgumentParser(description=__doc__).parse_args()
    priors.weights().update(steps={}, pieces={})
    guesses.KEPT_STEPS_SUFFICE = 0.5  # Even odds, so that tuning it does not change the lessons.
    of_recordings, of_modules = [], []
    for fuzzer, cases in (("shrink", hunted_cases()), ("spirv-fuzz", cases_in_bugs())):
        for program, fault in cases:
            size = count_instructions(program.variant)
            if size <= _LARGEST_VARIANT:
                rounds = lessons.of_recording(recording_of(program), fault)
                of_recordings.append(Lesson(fault.cause, rounds, fuzzer))
            if size <= _LARGEST_MODULE:
                rounds = lessons.of_module(program.case, fault)
                of_modules.append(Lesson(fault.cause, rounds, fuzzer))
    tables = {
        "steps": learn("Recordings", OneOfEachRound, of_recordings),
        "pieces": learn("Modules", EachOnItsOwn, of_modules),
    }
    priors.FILE.write_text(json.dumps(tables, indent=1) + "\n")


if __name__ == "__main__":
    main()
