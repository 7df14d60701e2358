"""Distinct faults per CPU hour, beside spirv-fuzz's: `python -m benchmarks.hunting -o FOLDER`.

`shrink hunt` starts from no corpus, and is charged for all that it does, reductions included. With
`--reference`, spirv-fuzz gets as long in each of two settings:

- on those of the hunt's generated shaders that the target passes;
- with `--tests`, on the shaders of those Amber tests, whose uniforms are its facts. A shader that
  fails as it is counts as its find.

It is charged only for making and running its variants, which are judged as a hunt's programs are.
So a hunt's programs are also tried on those terms, without its steering.

One fault can make several groups, so hunting_faults.json names the fault of each group that a model
has read. It does so for each run, since one title can stand for different faults. A group that it
lacks, or a case that is in no group, counts as a fault for spirv-fuzz, and as none for `shrink`.
A run that already has its totals in FOLDER is not repeated.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

import attrs

from benchmarks.bugs import SHRINK
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.interface.shapes import leaves
from spirv_ir import from_binary
from spirv_protos import pb
from spirv_reducer import hunt
from spirv_reducer.amber.cases import runs_of
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.failure import Failure, NoFailure
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.entry import CaseState
from spirv_reducer.groups.triage_json import TRIAGE_JSON, read_triage_json
from spirv_reducer.hunting.programs import Recipe
from spirv_reducer.hunting.tester import open_tester
from spirv_reducer.options import Options
from spirv_reducer.signatures.signature import WRONG_OUTPUTS
from spirv_transformations.recording import to_json_facts

# glslang calls the stages comp, frag and vert.
STAGE = r"$(spirv-dis {} | sed -nE '/OpEntryPoint/ {s/.*OpEntryPoint (GL)?(....).*/\L\2/p; q}')"
TARGETS = {
    "opt": "spirv-opt -O {} -o {out}",
    "cross": f"stage={STAGE} && "
    "spirv-cross -V {} --output $TMPDIR/out.glsl"
    " && glslangValidator -V --target-env vulkan1.1 -S $stage $TMPDIR/out.glsl -o {out}",
}
FAULTS = Path(__file__).with_name("hunting_faults.json")
FALSE_ALARM = "false alarm"
STATED_LIMIT = "stated limit"  # The tool says what it cannot translate, which is no fault.
LEAST_FAULTS, LEAST_WRONG_RESULTS, LEAST_RATIO = 8, 2, 2
DONORS, MOST_WRONG_RESULTS = 20, 20
SECONDS_FOR_A_VARIANT, SECONDS_FOR_A_REDUCTION = 30, 120
LONGEST_SIDE = 32
LATEST_VERSION = (1, 3)  # that spirv-fuzz reads


def cpu_seconds():
    return sum(os.times()[:4])


def run_shrink(command, seconds, first_seed, output):
    """On a busy machine the clock runs ahead of the CPU time, so the hunt is resumed."""
    began, programs = cpu_seconds(), 0
    while (left := seconds - (cpu_seconds() - began)) > seconds / 50:
        hunted = hunt(through=command, output=output, max_time=left, seed=first_seed, jobs=1)
        programs += hunted.programs
    return {"programs": programs, "seconds": cpu_seconds() - began}


def generated_originals(tester, first_seed, _failing):
    """The donors, and the originals without end."""
    seeds = itertools.count(first_seed)
    made = ((seed, attrs.evolve(Recipe.draw(seed, ()), steps=0).make().case) for seed in seeds)
    passing = (case for seed, case in made if isinstance(tester.attempt(case, seed), NoFailure))
    donors = list(itertools.islice(passing, DONORS))
    return donors, itertools.chain(donors, passing)


def originals_in(tests, tester, first_seed, failing):
    """The same for a folder of Amber tests, whose shaders are all tried first."""
    originals, modules = [], set()
    for path in sorted(tests.rglob("*.amber")):
        for number, case in enumerate(cases_of(path)):
            if case.module not in modules and not tester.validator(case.module):
                modules.add(case.module)
                if isinstance(found := tester.attempt(case, 0, traces=True), Failure):
                    failing.add(f"{path.stem}-{number}", case, found)
                elif from_binary(case.module).version <= LATEST_VERSION:
                    originals.append(case)
    if not originals:
        sys.exit(f"{tests}: no Amber test under it has a shader that the target passes")
    print(f"spirv-fuzz gets {len(originals)} of {len(modules)} shaders", flush=True)
    random.Random(first_seed).shuffle(originals)
    return originals, itertools.cycle(originals)


def cases_of(test):
    """Each RUN, on a small image. A test that cannot be read has none."""
    with suppress(UsageError):
        for _, module, inputs in runs_of(test):
            size = tuple(min(side, LONGEST_SIDE) for side in inputs.size)
            yield Case(module, inputs=attrs.evolve(inputs, size=size))


def uniform_facts(case):
    """The value of each scalar of 32 bits in a uniform buffer."""
    facts = pb.FactSequence()
    with suppress(UnsupportedError):
        planned = plan_for(case.module, Feed({}, case.inputs))
        for each in planned.plan.resources:
            if each.kind != "UNIFORM_BUFFER" or len(each.contents) > 1:
                continue
            for leaf in leaves(planned.shapes[each.name(0)]):
                if leaf.scalar.size == 4:
                    where = {"descriptor_set": each.set, "binding": each.binding}
                    fact = pb.FactConstantUniform(
                        uniform_buffer_element_descriptor={**where, "index": leaf.path},
                        constant_word=[int.from_bytes(each.contents[0][leaf.span], "little")],
                    )
                    facts.fact.add(constant_uniform_fact=fact)
    return facts


def reference_variant(program, seed, folder):
    """None if spirv-fuzz crashes or hangs."""
    words = [program, "in.spv", "-o", "out.spv", "--donors=donors.txt", f"--seed={seed}"]
    with suppress(subprocess.SubprocessError):
        subprocess.run(
            words, cwd=folder, capture_output=True, timeout=SECONDS_FOR_A_VARIANT, check=True
        )
        return (folder / "out.spv").read_bytes()
    return None


def reference_programs(program, find_originals, tester, first_seed, failing):
    """Gives each seed with a function that makes its program."""

    def variant(original, seed):
        (folder / "in.spv").write_bytes(original.module)
        (folder / "in.facts").write_text(to_json_facts(uniform_facts(original)))
        module = reference_variant(program, seed, folder)
        return module and attrs.evolve(original, module=module)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        donors, originals = find_originals(tester, first_seed, failing)
        for number, donor in enumerate(donors):
            (folder / f"{number}.spv").write_bytes(donor.module)
        (folder / "donors.txt").write_text("".join(f"{n}.spv\n" for n in range(len(donors))))
        for seed, original in enumerate(originals, first_seed):
            yield seed, partial(variant, original, seed)


def our_programs(_tester, first_seed, _failing):
    for seed in itertools.count(first_seed):
        yield seed, lambda seed=seed: Recipe.draw(seed, ()).make().case


def run_with_free_reductions(programs, command, seconds, first_seed, output):
    totals, failing = Counter(programs=0), Failing()
    with open_tester(Options(through=command, timeout=SECONDS_FOR_A_VARIANT)) as tester:
        for seed, make in programs(tester, first_seed, failing):
            began = cpu_seconds()
            case = make()
            totals["seconds in the fuzzer itself"] += cpu_seconds() - began
            totals["programs" if case else "failures of the fuzzer itself"] += 1
            found = tester.attempt(case, seed) if case else None
            totals["seconds"] += cpu_seconds() - began
            if isinstance(found, Failure) and tester.validator(case.module):
                totals["invalid variants that fail"] += 1
            elif isinstance(found, Failure):
                failing.add(f"seed-{seed}", case, tester.attempt(case, seed, traces=True))
            elif case and not isinstance(found, NoFailure):
                totals["variants that cannot be judged"] += 1
            if totals["seconds"] >= seconds:
                break
    failing.reduce(command, output)
    return totals


class Failing:
    """The programs that fail, by the way in which they do."""

    def __init__(self):
        self.cases = defaultdict(list)

    def add(self, name, case, found):
        if isinstance(found, Failure):
            self.cases[found.signature, found.site].append((name, case))

    def reduce(self, command, output):
        """The smallest of each way, and more of those with wrong results."""
        flags = ["-q", "-j1", f"--max-time={SECONDS_FOR_A_REDUCTION}", "--through", command]
        for (signature, _), cases in self.cases.items():
            print(f"{len(cases):7}  programs fail with {signature}", flush=True)
            count = MOST_WRONG_RESULTS if signature in WRONG_OUTPUTS else 1
            for name, case in sorted(cases, key=lambda each: len(each[1].module))[:count]:
                folder = output.with_name(f"{output.name}-failures") / name
                folder.mkdir(parents=True, exist_ok=True)
                (folder / f"{name}.spv").write_bytes(case.module)
                (inputs := folder / "inputs.json").write_bytes(inputs_json(case.inputs))
                subprocess.run([SHRINK, "triage", folder, "-o", output, "--inputs", inputs, *flags])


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
        path, known = output / TRIAGE_JSON, json.loads(FAULTS.read_text()).get(output.name, {})
        if not path.exists():
            return
        faults = {title: fault for fault, titles in known.items() for title in titles}
        triage = read_triage_json(path)
        for case in triage.cases:
            if case.result is None and case.state is not CaseState.NOT_FAILING:
                print(f"      1  {case.name} is in no group: {case.message}")
                self.unread += 1
        for group in triage.groups:
            fault = faults.get(group.title)
            print(f"  {group.times_seen:5}  {group.title}\n         {fault or 'NOT READ'}")
            if fault is None:
                self.unread += 1
            elif fault == FALSE_ALARM:
                self.false_alarms += 1
            elif fault != STATED_LIMIT:
                self.faults.add(fault)
                self.wrong_results |= {fault} if group.signature in WRONG_OUTPUTS else set()

    def per_hour(self, faults):
        print(
            f"{self.name}: {len(self.faults)} faults, {len(self.wrong_results)} of them wrong "
            f"results; {self.false_alarms} false alarms; {self.unread} not read; "
            f"{(rate := 3600 * faults / self.seconds):.0f} faults per CPU hour"
        )
        return rate


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--reference", type=Path, metavar="SPIRV_FUZZ", help="the program to run")
    parser.add_argument("--tests", type=Path, metavar="FOLDER", help="of Amber, for spirv-fuzz")
    parser.add_argument("--seconds", type=float, default=300, help="of CPU time for each target")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    given = parser.parse_args()
    if given.tests and not given.reference:
        parser.error("--tests needs --reference")
    given.output.mkdir(parents=True, exist_ok=True)

    def measure(name, run):
        side = Side(name)
        for target, command in TARGETS.items():
            side.add(target, partial(run, command, given.seconds, given.seed), given.output)
        return side

    ours = measure("shrink", run_shrink)
    our_rate, their_rate = ours.per_hour(len(ours.faults)), 0
    if given.reference:
        side = measure("shrink-alike", partial(run_with_free_reductions, our_programs))
        alike = side.per_hour(len(side.faults))
    settings = {"spirv-fuzz-generated": generated_originals} if given.reference else {}
    if given.tests:
        settings["spirv-fuzz-tests"] = partial(originals_in, given.tests)
    for name, originals in settings.items():  # The last one decides the status.
        programs = partial(reference_programs, given.reference.resolve(), originals)
        theirs = measure(name, partial(run_with_free_reductions, programs))
        if their_rate := theirs.per_hour(len(theirs.faults) + theirs.unread):
            print(f"ratio: {our_rate / their_rate:.1f}; charged alike: {alike / their_rate:.1f}")
    is_enough = len(ours.faults) >= LEAST_FAULTS and len(ours.wrong_results) >= LEAST_WRONG_RESULTS
    return 0 if is_enough and not ours.false_alarms and our_rate >= LEAST_RATIO * their_rate else 1


if __name__ == "__main__":
    sys.exit(main())
