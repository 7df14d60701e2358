"""Measure the interpreter against drivers.

    python -m benchmarks.interpreter conformance [--variants N]   our shaders and their variants
    python -m benchmarks.interpreter folder DIR                   the .spv files under a folder
    python -m benchmarks.interpreter speed                        CPU time beside a driver check

Every disagreement is printed, since each needs an explanation.
"""

import argparse
import re
import resource
import time
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from google.protobuf import json_format

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import FRAGMENT, UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import Definedness, interpret, mismatches
from spirv_ir import count_instructions
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from tests.support.conformance import MODULES, recordings
from tests.support.drivers import device_of
from tests.support.interpreting import DATA, on_driver
from tests.support.tools import DRIVERS

LARGE_SHADER = DATA / "large.spv"
MODULES_PER_ROUND = 100


def uniforms_of(module):
    facts = json_format.Parse(module.with_suffix(".facts").read_text(), pb.FactSequence())
    return uniforms_in(facts)


def conformance_cases(variants):
    originals = [(path.stem, path.read_bytes(), uniforms_of(path)) for path in MODULES]
    return chain(originals, islice(distinct_variants({data for _, data, _ in originals}), variants))


def distinct_variants(seen):
    """The subsets of the recordings, taken from each recording in turn."""
    sources = {each: enumerate(each.subsets()) for each in recordings("core", "all")}
    while sources:
        for recording, subsets in list(sources.items()):
            number, (subset, _, data) = next(subsets, (None, (None, None, None)))
            if subset is None:
                del sources[recording]
            elif subset["reference"] == "ok" and data not in seen:
                seen.add(data)
                yield f"{recording.name}#{number}", data, uniforms_of(recording.original)


def folder_cases(folder):
    for path in sorted(folder.rglob("*.spv")):
        yield str(path.relative_to(folder)), path.read_bytes(), {}


def measure_agreement(cases, drivers, side):
    """Print the totals so far after each round of modules."""
    counts, reasons = {driver: Counter() for driver in drivers}, defaultdict(list)
    while given := list(islice(cases, MODULES_PER_ROUND)):
        plans = {}
        for name, data, uniforms in given:
            with suppress(UnsupportedError):
                plans[name] = plan_for(data, Feed(uniforms, Inputs(size=(side, side))))
        executions = {name: interpret(planned) for name, planned in plans.items()}
        for name, execution in executions.items():
            if execution.status != Definedness.DEFINED:
                kind = execution.rule or re.sub(r"%\d+", "%N", execution.reason)
                reasons[f"{execution.status}: {kind}"].append(name)
        for driver, totals in counts.items():
            for name, outputs in zip(plans, on_driver(driver, list(plans.values())), strict=True):
                execution = executions[name]
                if execution.uses_subgroups:
                    size = device_of(driver).subgroup_size
                    execution = interpret(plans[name], subgroup_size=size)
                totals += tally(f"{driver}: {name}", execution, outputs)
            share = totals["compared"] / max(1, totals["outputs"])
            listed = ", ".join(
                f"{totals[key]} {key}" for key in (*Definedness, "not run", "disagree")
            )
            print(f"{driver}: {listed}; {share:.1%} of the mean output is compared")
    for reason, names in sorted(reasons.items()):
        print(f"{len(names):5} {reason} (such as {names[0]})")


def tally(title, execution, outputs):
    if isinstance(outputs, str):
        if outputs.startswith("failed"):
            print(f"  {title}: {outputs}")
        return Counter(["not run"])
    if wrong := list(mismatches(execution, outputs)):
        print(f"  {title}: {wrong[0]}; {len(wrong)} in all")
    given = {output.name for output in outputs}
    expected = [each for each in execution.outputs if each.compared.size]
    compared = sum(each.compared.mean() for each in expected if each.name in given)
    return Counter(
        [execution.status], disagree=len(wrong[:1]), outputs=len(expected), compared=compared
    )


def cpu_seconds(action):
    """The least of three runs, counting child processes."""

    def clock():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def once():
        start = clock()
        action()
        return clock() - start

    return min(once() for _ in range(3))


def measure_speed(driver):
    originals = [path for path in MODULES if path.with_name(f"{path.stem}_opt.spv").exists()]
    cases = [(LARGE_SHADER, {}), *((path, uniforms_of(path)) for path in originals)]
    print(f"{'shader':20}{'instructions':>13}{'interpreter':>13}{'check':>9}{'ratio':>7}")
    device_of(driver)
    for path, uniforms in cases:
        data = path.read_bytes()
        planned = plan_for(data, Feed(uniforms))
        if path == LARGE_SHADER or planned.plan.stage == FRAGMENT:
            ours = cpu_seconds(lambda planned=planned: interpret(planned))
            theirs = cpu_seconds(lambda planned=planned: on_driver(driver, [planned]))
            size = count_instructions(data)
            print(f"{path.stem:20}{size:13}{ours:12.3f}s{theirs:8.3f}s{ours / theirs:7.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=("conformance", "folder", "speed"))
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--variants", type=int, default=1000)
    parser.add_argument("--side", type=int, default=64, help="of a fragment shader's image")
    parser.add_argument("--driver", action="append", choices=DRIVERS)
    options = parser.parse_args()
    drivers = options.driver or list(DRIVERS)
    if options.what == "speed":
        measure_speed(drivers[0])
    elif options.what == "folder":
        measure_agreement(folder_cases(options.folder), drivers, options.side)
    else:
        measure_agreement(conformance_cases(options.variants), drivers, options.side)


if __name__ == "__main__":
    main()
