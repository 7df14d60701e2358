"""Reduce real modules for made-up bugs, and show every candidate to spirv-val.

`python -m tests.support.module_validity COUNT` does so for the first COUNT seeds.
"""

import random
import sys
from collections import Counter

import attrs

from spirv_ir import from_binary, to_binary
from spirv_reducer.module.schedule import FOR_A_CRASH
from tests.support.conformance import MODULES, recordings
from tests.support.modules import STAGES, names_in, reduced, stage_module
from tests.support.shaders import complaint

_LARGEST_VARIANT = 2_000
_NAMES = [name for name in names_in(FOR_A_CRASH) if name != "required"]


@attrs.define
class Survey:
    candidates: int = 0
    errors: int = 0
    complaints: list[str] = attrs.Factory(list)
    passes: Counter = attrs.Factory(Counter)


def survey(seeds):
    found = Survey()
    for seed in seeds:
        chance = random.Random(seed)
        # Every other run has a few passes alone, so that they meet a module at its full size.
        only = None if seed % 2 else chance.sample(_NAMES, 4)
        _reduce(_module(chance, seed % 3), only, chance, found)
    return found


def survey_each_pass():
    """Each pass alone, on a shader of each stage."""
    found = Survey()
    for path in sorted(STAGES.iterdir()):
        for name in _NAMES:
            _reduce(stage_module(path.name), [name], random.Random(name), found, most=3)
    return found


def _module(chance, source):
    if source == 0:
        return chance.choice(MODULES).read_bytes()
    if source == 1:
        return stage_module(chance.choice(sorted(STAGES.iterdir())).name)
    recording = chance.choice(recordings("all"))
    replayer = recording.replayer()
    for _ in replayer.stepwise(recording.steps()):
        if len(replayer.module.def_use.definitions) > _LARGEST_VARIANT:
            break
    return to_binary(replayer.module)


def _reduce(start, only, chance, found, most=40):
    code = sorted(_code(start))
    needed = set(chance.sample(code, min(len(code), chance.choice([1, 2, 5]))))
    asked = []

    def check(candidate):
        asked.append(candidate)
        if len(asked) > most:
            raise _Enough
        found.candidates += 1
        if said := complaint(candidate):
            found.complaints.append(said)
        return not said and (chance.random() < 0.8 if only else needed <= _code(candidate))

    problem, _ = reduced(start, check, only=only, until=_Enough)
    assert problem.best.binary == start or complaint(problem.best.binary) == ""
    found.errors += problem.errors
    found.passes.update({name: record.checks for name, record in problem.passes.items()})


class _Enough(Exception):
    pass


def _code(binary):
    return {(i.opcode, i.result_id) for f in from_binary(binary).functions for i in f.walk()}


if __name__ == "__main__":
    result = survey(range(int(sys.argv[1])))
    print(*result.complaints, dict(result.passes), sep="\n")
    valid = result.candidates - len(result.complaints)
    print(f"{valid} of {result.candidates} candidates are valid; {result.errors} errors")
