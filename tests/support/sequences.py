"""Reducing and editing recordings in this process.

`python -m tests.support.sequences COUNT [SEED]` tries as many random edits as you like.
"""

import random
import sys

from spirv_ir import from_binary
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.sequence import Strategy, reduce_sequence
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.sequence.repair.repairer import StepRepairer
from tests.support.conformance import recordings
from tests.support.modules import FunctionOracle
from tests.support.subsequences import fault_of

_LONGEST = 250


def reduce_steps(replayer, steps, has_bug, strategy=Strategy.BISECT, whole_steps=False):
    """The result, and the verdict on each module that cost a check."""
    candidates = Candidates(replayer)
    oracle = FunctionOracle(lambda binary: has_bug(from_binary(binary)))
    start = candidates.build(steps)
    assert has_bug(replayer.module)
    reduce_sequence(problem := ReductionProblem(oracle, start), candidates, strategy, whole_steps)
    assert problem.errors == 0
    return problem.best, oracle.answers


def randomly_edited(recording, generator):
    """A replayer, and steps for it after many were deleted or simplified and the rest repaired."""
    replayer = recording.replayer()
    steps = dict(enumerate(Candidates(replayer).applied(recording.steps()[:_LONGEST])))
    share = generator.choice((0.05, 0.2, 0.5))
    edits = {number: None for number in steps if generator.random() < share}
    repairer = StepRepairer(replayer, steps)
    repaired = repairer.repair(edits)
    simpler = [
        (n, form) for n in repaired for form in repairer.sites[n].simpler_forms if form != steps[n]
    ]
    for number, form in generator.sample(simpler, min(2, len(simpler))):
        repaired = repairer.repair(edits | {number: form}) or repaired
    changed = sum(step is not steps[number] for number, step in repaired.items())
    return replayer, list(repaired.values()), changed


def editing_faults(count, seed=0):
    """Describes each edited sequence that goes wrong, and counts the steps that were repaired."""
    generator, faults, total = random.Random(seed), [], 0
    for number, recording in enumerate(generator.choices(recordings("all", "probes"), k=count)):
        replayer, steps, changed = randomly_edited(recording, generator)
        total += changed
        if fault := fault_of(replayer, steps):
            faults.append(f"sequence {number}, of {recording}: {fault}")
    return faults, total


if __name__ == "__main__":
    found, repaired_steps = editing_faults(*map(int, sys.argv[1:]))
    print(*found, f"{len(found)} went wrong, with {repaired_steps:,} steps repaired", sep="\n")
    sys.exit(bool(found))
