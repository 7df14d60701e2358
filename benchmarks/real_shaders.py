"""How many planted faults are noticed in other people's shaders, with no input file.

    python -m benchmarks.real_shaders FOLDER...             the share noticed, and why not more
    python -m benchmarks.real_shaders --blame FOLDER...     whether `cp` or a driver is blamed
    python -m benchmarks.real_shaders --reduce FOLDER...    one noticed fault of each module

Left out are the modules that write nothing, or need one vendor's extension.
"""

import argparse
import os
import random
import re
import resource
import statistics
import struct
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from spirv_execution.interpreter.tracing.flow import Flow
from spirv_execution.interpreter.tracing.operands import name_of
from spirv_ir import Section, count_instructions, from_binary
from spirv_ir.grammar import ENUMS, EXTENDED_SETS, op_name
from spirv_ir.literals import string_value
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.building import build_check, find_executor
from spirv_reducer.checks.diagnosis import diagnose_start
from spirv_reducer.checks.failure import Failure, NoFailure
from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options
from spirv_reducer.process.command import collect_less_garbage
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.run import run_reduction
from spirv_reducer.references.references import References
from spirv_reducer.signatures.messages import generalise
from spirv_reducer.targets.target import Compiled, Target
from spirv_reducer.targets.validator import Validator
from tests.support import plant
from tests.support.tools import CONDA_FORGE, DRIVERS

EMPTIED = "empty-main"
SMALL = 60
SECONDS_TO_REDUCE = 60
"""A reduction that takes longer counts with the size that it has reached."""
BUDGET = 300_000
"""Less than the default, on which a loop that a fault has made endless costs a minute."""
RUNNABLE = (
    *("GLCompute", "Vertex", "Fragment", "Geometry", "TaskEXT", "MeshEXT"),
    *("TessellationControl", "TessellationEvaluation", "RayGenerationKHR", "ClosestHitKHR"),
    *("AnyHitKHR", "MissKHR", "IntersectionKHR", "CallableKHR"),
)


class Planting(Target):
    """`plant.py` without its process, or `cp` if there is no fault."""

    name = "plant.py"

    def __init__(self, module, fault):
        words = list(struct.unpack(f"<{len(module) // 4}I", module))
        changed = plant.planted(fault, words) if fault else words
        self.applies, self._output = changed != words, struct.pack(f"<{len(changed)}I", *changed)

    def observe(self, trial, plan):
        return Compiled(self._output)

    def fingerprint(self):
        return self.name


def stage_of(data):
    """The stage, or why the module is left out."""
    module = from_binary(data)
    entry = module.section(Section.ENTRY_POINTS)[0]
    extensions = (string_value(each.operands[0]) for each in module.section(Section.EXTENSIONS))
    if any(not re.match("SPV_(KHR|EXT|GOOGLE)_", name) for name in extensions):
        return None, "needs one vendor's extension"
    stage = ENUMS["ExecutionModel"][entry.operands[0]].name
    if stage in RUNNABLE and not Flow(module, entry.operands[1]).output_stores:
        return None, "writes nothing"
    return stage, ""


def references_for(data, options, executor=None):
    references = References(options, executor=executor)
    references.start = data
    return references


def diagnosis(target, references):
    with lone_trial(references.start, 120) as trial:
        return diagnose_start(target, references, trial, Candidate(references.start))


def cause_of_miss(found, fault, references):
    if not isinstance(found, NoFailure):
        return generalise(found.summary.removeprefix("no failure, and ").splitlines()[0])[:150]
    if fault in plant.GLSL_STD_450:
        name = EXTENDED_SETS["GLSL.std.450"][plant.GLSL_STD_450[fault][0]].name
    else:
        name = op_name(plant.OPCODES[fault][0]) if fault in plant.OPCODES else "OpSelect"
    sets = references.input_sets
    ran = set()
    for each in (sets.given, *sets.others):
        ran |= each.start.coverage.blocks if each.start.coverage else set()
    module = from_binary(references.start)
    sites = [i for i in module.walk() if i.block and name_of(module, i) == name]
    if fault != EMPTIED and not any(each.block.id in ran for each in sites):
        return f"{fault}: no such instruction ran"
    return f"{fault}: it ran, and no output differs"


def notice(path):
    data = path.read_bytes()
    stage, why_not = stage_of(data)
    if not stage:
        return path, None, why_not, {}
    references = references_for(data, Options(through=Planting.name, budget=BUDGET))
    began = time.process_time()
    assert references.input_sets.found is not None
    seconds, misses = time.process_time() - began, {}
    for fault in plant.FAULTS:
        if (target := Planting(data, fault)).applies:
            found = diagnosis(target, references)
            misses[fault] = (
                "" if isinstance(found, Failure) else cause_of_miss(found, fault, references)
            )
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return path, stage, (seconds, megabytes), misses


def report_noticed(results, lists_misses):
    counts, causes, left_out, costs = defaultdict(Counter), Counter(), Counter(), []
    for path, stage, detail, misses in results:
        if not stage:
            left_out[detail] += 1
            continue
        costs += [(*detail, path)] if stage in RUNNABLE else []
        missed = defaultdict(list)
        for fault, miss in misses.items():
            for row in (stage, "all stages"):
                counts[row][fault == EMPTIED, not miss] += 1
            causes[miss] += bool(miss)
            if miss and lists_misses and stage in RUNNABLE:
                missed[miss.removeprefix(f"{fault}: ")].append(fault)
        for miss, faults in missed.items():
            print(f"{path}: {', '.join(faults)}: {miss}", flush=True)
    for row, own in sorted(counts.items()):
        shares = []
        for name, is_emptied in (("emptied", True), ("other faults", False)):
            noticed, total = own[is_emptied, True], own[is_emptied, True] + own[is_emptied, False]
            shares.append(f"{name} {noticed} of {total} ({noticed / max(1, total):.1%})")
        print(f"{row}: {', '.join(shares)}")
    print("left out:", dict(left_out))
    for cause, count in (+causes).most_common(25):
        print(f"{count:5}  {cause}")
    seconds, _, slowest = max(costs)
    print(
        f"search: median {statistics.median(each[0] for each in costs):.2f} s, "
        f"worst {seconds:.1f} s ({slowest.name}), at most {max(each[1] for each in costs):.0f} MB"
    )


@cache
def driver_for(device):
    options = Options(vulkan=True, devices=(device,), budget=BUDGET)
    driver = find_executor(options, device)
    return options, driver, Validator.chosen(options, driver.device)


def blame(devices, path):
    data = path.read_bytes()
    if stage_of(data)[0] not in RUNNABLE:
        return path, {}
    found = {
        "cp": diagnosis(
            Planting(data, None), references_for(data, Options(through="cp", budget=BUDGET))
        )
    }
    for name, device in devices.items():
        options, driver, validator = driver_for(device)
        if not validator(data):
            found[name] = diagnosis(driver, references_for(data, options, driver))
    return path, {
        name: f"blamed: {each.signature}: {each.evidence.explanation[:200]}"
        if isinstance(each, Failure)
        else "agrees"
        if isinstance(each, NoFailure)
        else str(each.cause)
        for name, each in found.items()
    }


def report_blame(results):
    counts = defaultdict(Counter)
    for path, verdicts in results:
        for name, verdict in verdicts.items():
            counts[name][verdict.partition(":")[0]] += 1
            if verdict.startswith("blamed"):
                print(f"{name}: {path}: {verdict}", flush=True)
    for name, own in counts.items():
        print(f"{name}: {dict(own)}")


def noticed_fault(path):
    """A fault that shows in a module, chosen at random, or None."""
    data = path.read_bytes()
    if stage_of(data)[0] not in RUNNABLE:
        return None
    references = references_for(data, Options(through=Planting.name, budget=BUDGET))
    for fault in random.Random(path.name).sample(plant.FAULTS, len(plant.FAULTS)):
        target = Planting(data, fault)
        if target.applies and isinstance(diagnosis(target, references), Failure):
            return fault
    return None


def planting_command(fault):
    return f"{sys.executable} -S {plant.__file__} {fault} {{}} {{out}}"


def reduce_one(path):
    if not (fault := noticed_fault(path)):
        return None
    data, command, began = path.read_bytes(), planting_command(fault), time.process_time()
    options = Options(
        through=command, jobs=1, repeat_time=0, budget=BUDGET, max_time=SECONDS_TO_REDUCE
    )
    try:
        best = run_reduction(Case(data), build_check(options), None, options, Observer())
    except UsageError as error:  # The module is not valid.
        print(f"{path}: {error}".partition("\n")[0])
        return None
    sizes = count_instructions(data), best.variant.instructions
    return path, fault, *sizes, best.summary.checks, time.process_time() - began


def report_reduced(results):
    rows = []
    for row in filter(None, results):
        print("{}: {}: {} to {} instructions, {} checks, {:.1f} s".format(*row), flush=True)
        rows.append(row)
    print(
        f"{sum(row[3] <= SMALL for row in rows)} of {len(rows)} have at most {SMALL} instructions"
    )
    for name, column in (("instructions", 3), ("checks", 4), ("seconds", 5)):
        values = [row[column] for row in rows]
        print(f"{name}: median {statistics.median(values):.1f}, most {max(values):.1f}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--blame", action="store_true")
    parser.add_argument("--device", action="append", help="in place of the three drivers")
    parser.add_argument("--reduce", action="store_true")
    parser.add_argument("--sample", type=int, help="take this many modules, at random")
    parser.add_argument("--misses", action="store_true", help="print each miss")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    arguments = parser.parse_args()
    # Debian's spirv-val is older than some of what these shaders use.
    os.environ["PATH"] = f"{CONDA_FORGE / 'bin'}{os.pathsep}{os.environ['PATH']}"
    paths = [p for each in arguments.folders for p in sorted(each.rglob("*.spv")) or [each]]
    if arguments.sample:
        paths = sorted(random.Random(0).sample(paths, arguments.sample))
    with ProcessPoolExecutor(arguments.jobs, initializer=collect_less_garbage) as pool:
        if arguments.blame:
            devices = {each: each for each in arguments.device or ()}
            devices = devices or {name: str(path) for name, path in DRIVERS.items()}
            report_blame(pool.map(partial(blame, devices), paths))
        elif arguments.reduce:
            report_reduced(pool.map(reduce_one, paths))
        else:
            report_noticed(pool.map(notice, paths), arguments.misses)


if __name__ == "__main__":
    main()
