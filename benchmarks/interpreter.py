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
from pathlib import Path

from google.protobuf import json_format

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import FRAGMENT, UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import Status, interpret, mismatches
from spirv_ir import count_instructions
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from tests.support.conformance import MODULES, recordings
from tests.support.drivers import device_of
from tests.support.interpreting import DATA, on_driver
from tests.support.tools import DRIVERS

LARGE_SHADER = DATA / "large.spv"


def uniforms_of(module):
    facts = json_format.Parse(module.with_suffix(".facts").read_text(), pb.FactSequence())
    return uniforms_in(facts)


def conformance_cases(variants):
    """The originals, then distinct variants, taken from each recording in turn."""
    cases = [(path.stem, path.read_bytes(), uniforms_of(path)) for path in MODULES]
    seen, wanted = {data for _, data, _ in cases}, len(cases) + variants
    sources = {each: enumerate(each.subsets()) for each in recordings("core", "all")}
    while sources and len(cases) < wanted:
        for recording, subsets in list(sources.items()):
            number, (subset, _, data) = next(subsets, (None, (None, None, None)))
            if subset is None:
                del sources[recording]
            elif subset["reference"] == "ok" and data not in seen and len(cases) < wanted:
                seen.add(data)
                cases.append((f"{recording.name}#{number}", data, uniforms_of(recording.original)))
    return cases


def folder_cases(folder):
    paths = sorted(folder.rglob("*.spv"))
    return [(str(path.relative_to(folder)), path.read_bytes(), {}) for path in paths]


def measure_agreement(cases, drivers, side):
    plans = {}
    for name, data, uniforms in cases:
        with suppress(UnsupportedError):
            plans[name] = plan_for(data, Feed(uniforms, Inputs(size=(side, side))))
    executions = {name: interpret(planned) for name, planned in plans.items()}
    print(f"{len(cases)} modules, of which {len(plans)} have a plan")
    for driver in drivers:
        # A module that is undefined might hang the driver, unless it ran to its end.
        safe = [name for name, each in executions.items() if each.rule != "loop-budget"]
        results = zip(safe, on_driver(driver, [plans[name] for name in safe]), strict=True)
        counts, shares = Counter(), []
        for name, outputs in results:
            execution = executions[name]
            if isinstance(outputs, str):
                counts["not run by the driver"] += 1
                continue
            if execution.uses_subgroups:
                execution = interpret(plans[name], subgroup_size=device_of(driver).subgroup_size)
            counts[str(execution.status)] += 1
            given = {output.name for output in outputs}
            shares += [
                each.compared.mean() if each.name in given else 0
                for each in execution.outputs
                if each.compared.size
            ]
            if wrong := list(mismatches(execution, outputs)):
                counts["disagree"] += 1
                print(f"  {driver}: {name}: {wrong[0]}; {len(wrong)} in all")
        print(f"{driver}: {dict(counts)}; {sum(shares) / len(shares):.1%} of an output is compared")
    print_reasons(executions)


def print_reasons(executions):
    names = defaultdict(list)
    for name, execution in executions.items():
        if execution.status != Status.DEFINED:
            kind = execution.rule or re.sub(r"%\d+", "%N", execution.reason)
            names[f"{execution.status}: {kind}"].append(name)
    for reason, found in sorted(names.items()):
        print(f"{len(found):5} {reason} (such as {found[0]})")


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
