"""Random subsequences of the conformance recordings: none may raise, or give an invalid module.

`python -m tests.support.subsequences COUNT [--seed N] [--version 1.4]` tries as many as you like.
"""

import argparse
import random
import re
import subprocess
import sys

from spirv_ir import to_binary
from spirv_transformations.replay import Replayer, ReplayError
from tests.support.conformance import recordings
from tests.support.shaders import complaint
from tests.support.tools import CONDA_FORGE, missing
from tests.support.versions import raise_version

RECORDINGS = recordings("core", "probes", "all")
_PER_REPLAYER = 10
_OUTSIDE_LOOP = re.compile(r"Block '(\d+)\S+ branches to the loop continue target \S+ but is not")


def _scattered(generator, steps):
    share = generator.choice((0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99))
    return [step for step in steps if generator.random() < share]


def _without_chunks(generator, steps):
    for _ in range(generator.randint(1, 4)):
        start = generator.randint(0, len(steps))
        steps = steps[:start] + steps[start + generator.randint(1, len(steps) // 4 + 1) :]
    return steps


def _without_kinds(generator, steps):
    dropped = {step.kind for step in generator.choices(steps, k=generator.randint(1, 3))}
    return [step for step in steps if step.kind not in dropped]


def _with_all_support(generator, steps):
    """With their types and constants in place, steps get as far as their subtler preconditions."""
    share = generator.choice((0.3, 0.6, 0.9))
    return [step for step in steps if step.supporting or generator.random() < share]


_WAYS = (_scattered, _without_chunks, _without_kinds, _with_all_support)


def random_subsequence(generator, steps):
    return generator.choice(_WAYS)(generator, steps)


def faults(count, seed=0, version=None):
    """Describes each of `count` subsequences that goes wrong."""
    generator = random.Random(seed)
    for done in range(0, count, _PER_REPLAYER):
        recording = generator.choice(RECORDINGS)
        steps, module = recording.steps(), recording.module()
        if version:
            raise_version(module, version)
        replayer = Replayer(module, recording.facts())
        for number in range(done, min(done + _PER_REPLAYER, count)):
            kept = random_subsequence(generator, steps)
            if fault := fault_of(replayer, kept):
                yield f"subsequence {number}, of {recording}: {fault}"


def fault_of(replayer, steps):
    """What is wrong with a replay and which step is to blame, or "" if nothing is."""
    try:
        replayer.replay(steps)
    except ReplayError as error:
        return str(error)
    if not _complaint(replayer.module):
        return ""
    replayer.replay([])
    for index in replayer.stepwise(steps):
        if replayer.skip_reasons[index] is None and (said := _complaint(replayer.module)):
            return f"invalid after step {index + 1}, {steps[index].kind}: {said}"
    return "invalid only when it shares a prefix with the replay before"


def _complaint(module):
    """Debian 12's validator holds unreachable blocks to a rule from which later ones free them.

    It stops at its first error, so such a module is judged by the current validator instead.
    """
    said = complaint(to_binary(module))
    if outdated := _OUTSIDE_LOOP.search(said):
        block = module.block(int(outdated[1]))
        if block.id not in block.flow.structural_dominators:
            return _current_complaint(to_binary(module))
    return said


def _current_complaint(binary):
    validator = CONDA_FORGE / "bin/spirv-val"
    if not validator.exists():
        missing("conda-forge's spirv-tools")
    run = subprocess.run([validator, "-"], input=binary, capture_output=True)
    return (run.stderr + run.stdout).decode() if run.returncode else ""


def _main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--version", type=lambda text: tuple(map(int, text.split("."))))
    arguments = parser.parse_args()
    found = 0
    for fault in faults(arguments.count, arguments.seed, arguments.version):
        print(fault, flush=True)
        found += 1
    print(f"{found} of {arguments.count:,} subsequences went wrong")
    return found > 0


if __name__ == "__main__":
    sys.exit(_main())
