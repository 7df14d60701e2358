"""Distinct faults per CPU hour, beside spirv-fuzz's: `python -m benchmarks.hunting -o FOLDER`.

`shrink hunt` starts from no corpus, and its time includes its reductions. With `--reference`,
spirv-fuzz gets as long on those of the hunt's generated shaders that the target passes, so that a
failure is its own find. It is charged only for making and running its variants.

One fault can make several groups, so hunting_faults.json names the fault of each group that a model
has read. A group that it lacks counts as a fault for spirv-fuzz, and as none for `shrink`. A side
that already has its totals in FOLDER is not run again.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.bugs import SHRINK
from spirv_reducer import hunt
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.failure import Failure, NoFailure
from spirv_reducer.groups.triage_json import TRIAGE_JSON, read_triage_json
from spirv_reducer.hunting.programs import Recipe
from spirv_reducer.hunting.tester import open_tester
from spirv_reducer.options import Options
from spirv_reducer.signatures.signature import WRONG_OUTPUTS

TARGETS = {
    "opt": "spirv-opt -O {} -o {out}",
    "cross": "spirv-cross -V {} --output $TMPDIR/out.comp"
    " && glslangValidator -V --target-env vulkan1.1 $TMPDIR/out.comp -o {out}",
}
FAULTS = Path(__file__).with_name("hunting_faults.json")
FALSE_ALARM = "false alarm"
LEAST_FAULTS, LEAST_WRONG_RESULTS, LEAST_RATIO = 8, 2, 2
DONORS, MOST_WRONG_RESULTS = 20, 20
SECONDS_FOR_A_VARIANT, SECONDS_FOR_A_REDUCTION = 30, 120


def cpu_seconds():
    return sum(os.times()[:4])


def run_shrink(command, seconds, first_seed, output):
    """On a busy machine the clock runs ahead of the CPU time, so the hunt is resumed."""
    began, programs = cpu_seconds(), 0
    while (left := seconds - (cpu_seconds() - began)) > seconds / 50:
        hunted = hunt(through=command, output=output, max_time=left, seed=first_seed, jobs=1)
        programs += hunted.programs
    return {"programs": programs, "seconds": cpu_seconds() - began}


def passing_shaders(tester, first_seed):
    for seed in itertools.count(first_seed):
        original = Recipe.draw(seed, ()).make().original
        if isinstance(tester.attempt(original, seed), NoFailure):
            yield seed, original.module


def reference_variant(program, seed, original, folder):
    """None if spirv-fuzz crashes or hangs."""
    (folder / "in.spv").write_bytes(original)
    words = [program, "in.spv", "-o", "out.spv", "--donors=donors.txt", f"--seed={seed}"]
    with suppress(subprocess.SubprocessError):
        subprocess.run(
            words, cwd=folder, capture_output=True, timeout=SECONDS_FOR_A_VARIANT, check=True
        )
        return (folder / "out.spv").read_bytes()
    return None


def run_reference(program, command, seconds, first_seed, output):
    totals, failing = Counter(programs=0), defaultdict(list)
    options = Options(through=command, timeout=SECONDS_FOR_A_VARIANT)
    with open_tester(options) as tester, tempfile.TemporaryDirectory() as name:
        folder, shaders = Path(name), passing_shaders(tester, first_seed)
        donors = list(itertools.islice(shaders, DONORS))
        for seed, donor in donors:
            (folder / f"{seed}.spv").write_bytes(donor)
        (folder / "donors.txt").write_text("".join(f"{seed}.spv\n" for seed, _ in donors))
        for seed, original in itertools.chain(donors, shaders):
            began = cpu_seconds()
            variant = reference_variant(program, seed, original, folder)
            totals["programs" if variant else "failures of spirv-fuzz itself"] += 1
            if variant and isinstance(found := tester.attempt(Case(variant), seed), Failure):
                if tester.validator(variant):
                    totals["invalid variants that fail"] += 1
                else:
                    failing[found.signature].append((len(variant), seed, variant))
            totals["seconds"] += cpu_seconds() - began
            if totals["seconds"] >= seconds:
                break
    reduce_failures(failing, command, output)
    return totals


def reduce_failures(failing, command, output):
    """The smallest variant of each signature, and more of those with wrong results."""
    found = output.with_name(f"{output.name}-failures")
    found.mkdir(parents=True, exist_ok=True)
    for signature, variants in failing.items():
        count = MOST_WRONG_RESULTS if signature in WRONG_OUTPUTS else 1
        for _, seed, variant in sorted(variants)[:count]:
            (found / f"seed-{seed}.spv").write_bytes(variant)
    if failing:
        flags = ["-q", "-j1", f"--max-time={SECONDS_FOR_A_REDUCTION}", "--through", command]
        subprocess.run([SHRINK, "triage", found, "-o", output, *flags])


class Side:
    """What one fuzzer found on all the targets."""

    def __init__(self, name):
        self.name, self.seconds = name, 0.0
        self.faults, self.wrong_results, self.unread, self.false_alarms = set(), set(), 0, 0

    def add(self, target, run, folder):
        output, saved = folder / f"{self.name}-{target}", folder / f"{self.name}-{target}.json"
        if not saved.exists():
            saved.write_text(json.dumps(run(output)))
        totals = json.loads(saved.read_text())
        self.seconds += totals["seconds"]
        print(f"{self.name} on {target}:", ", ".join(f"{n:,.0f} {k}" for k, n in totals.items()))
        path, known = output / TRIAGE_JSON, json.loads(FAULTS.read_text())[target]
        faults = {title: fault for fault, titles in known.items() for title in titles}
        for group in read_triage_json(path).groups if path.exists() else ():
            fault = faults.get(group.title)
            print(f"  {group.times_seen:5}  {group.title}\n         {fault or 'NOT READ'}")
            if fault is None:
                self.unread += 1
            elif fault == FALSE_ALARM:
                self.false_alarms += 1
            else:
                self.faults.add(fault)
                self.wrong_results |= {fault} if group.signature in WRONG_OUTPUTS else set()

    def per_hour(self, faults):
        print(
            f"{self.name}: {len(self.faults)} faults, {len(self.wrong_results)} of them wrong "
            f"results; {self.false_alarms} false alarms; {self.unread} groups not read; "
            f"{(rate := 3600 * faults / self.seconds):.0f} faults per CPU hour"
        )
        return rate


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--reference", type=Path, metavar="SPIRV_FUZZ", help="the program to run")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time for each target")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)

    ours, theirs = Side("shrink"), Side("spirv-fuzz")
    for target, command in TARGETS.items():
        terms = (command, given.seconds, given.seed)
        ours.add(target, partial(run_shrink, *terms), given.output)
        if given.reference:
            run = partial(run_reference, given.reference.resolve(), *terms)
            theirs.add(target, run, given.output)
    our_rate = ours.per_hour(len(ours.faults))
    their_rate = theirs.per_hour(len(theirs.faults) + theirs.unread) if given.reference else 0
    if their_rate:
        print(f"ratio: {our_rate / their_rate:.1f}")
    is_enough = len(ours.faults) >= LEAST_FAULTS and len(ours.wrong_results) >= LEAST_WRONG_RESULTS
    return 0 if is_enough and not ours.false_alarms and our_rate >= LEAST_RATIO * their_rate else 1


if __name__ == "__main__":
    sys.exit(main())
