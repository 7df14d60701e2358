"""Count false blames and missed faults on random shaders of float expressions.

    python -m benchmarks.floats [--shaders N] [--first SEED] [--only NAME]...
    python -m benchmarks.floats --device DEVICE   only this device: a number, a name or an ICD file
    python -m benchmarks.floats --show SEED       the assembly of one shader

Every blame of a driver or an optimiser is printed, since each needs an explanation.
"""

import argparse
import re
import subprocess
from collections import Counter, defaultdict
from functools import partial

import numpy as np

from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter import Definedness, interpret
from spirv_reducer.checks.blame import judge_output
from spirv_reducer.checks.failure import Failure, not_compared
from spirv_reducer.checks.rearrangement import confirmed
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.references.interpreter import WITHOUT_DEVICE
from spirv_reducer.references.tool_output import interpret_like, output_budget
from spirv_reducer.targets.driver import Driver, find_device
from spirv_reducer.targets.target import LONGEST_HANG, Crashed, Inconclusive, Produced
from tests.support.float_shaders import FAULTS, INPUTS, OUTPUTS, FloatShader
from tests.support.tools import CONDA_FORGE, DRIVERS

OPTIMISERS = {"debian-opt": "/usr/bin/spirv-opt", "conda-opt": CONDA_FORGE / "bin/spirv-opt"}
PLANTED = "planted"
SHADERS_PER_ROUND = 100


class Case:
    def __init__(self, seed, finish=bytes):
        self.seed, self.shader, self._finish = seed, FloatShader(seed), finish
        self.binary = finish(self.shader.binary())
        self.planned = self.shader.planned(self.binary)
        self.expected = interpret(self.planned)

    def optimised(self, tool):
        words = [tool, "-O", "-", "-o", "-"]
        output = subprocess.run(words, input=self.binary, capture_output=True, check=True).stdout
        return self._interpreted(output)

    def with_fault(self, fault):
        text = re.sub(*FAULTS[fault], self.shader.text)
        return self._interpreted(self._finish(self.shader.binary(text)))

    def diagnosis(self, actual):
        return judge_output(self.planned, actual, self.planned, self.expected, None, str)

    def _interpreted(self, binary):
        budget = output_budget(self.expected, None)
        return interpret_like(self.shader.planned(binary), self.expected, WITHOUT_DEVICE, budget)


def verdict(case, actual, run):
    """The verdict on a case's result, and its details. `run` gives the results of some cases."""

    def second_run():
        strict = Case(case.seed, without_contraction)
        (again,) = run([strict])
        return again if isinstance(again, Crashed | Inconclusive) else strict.diagnosis(again)

    if isinstance(actual, Crashed):
        return "crashed", actual.signature
    if isinstance(actual, Inconclusive):
        return "not run", ""
    if not isinstance(found := case.diagnosis(actual), Failure):
        return "not blamed", ""
    kept = confirmed(found, lambda: case.planned, WITHOUT_DEVICE, second_run)
    return "blamed" if kept is found else "cleared by the second run", found.evidence.explanation


def on_device(driver, cases):
    """Each case's outputs, or else what the driver did in place of giving them."""
    seen, waiting = {}, [case for case in cases if can_run(driver, case)]
    with lone_trial(b"", LONGEST_HANG + len(cases)) as trial:
        while waiting:
            results = [each.seen for each in driver.run_all(trial, [c.planned for c in waiting])]
            if not results:  # The first one ends the process, and a run alone tells how.
                results = [driver.run(trial, waiting[0].planned)]
            seen |= dict(zip(waiting, results, strict=False))
            del waiting[: len(results)]
    found = (seen.get(case, not_compared("the device lacks a feature")) for case in cases)
    return [each.outputs if isinstance(each, Produced) else each for each in found]


def can_run(driver, case):
    try:
        return bool(driver.jobs_for(case.planned))
    except UnsupportedError:
        return False


def optimised(tool, cases):
    return [case.optimised(tool) for case in cases]


def with_fault(fault, cases):
    return [case.with_fault(fault) for case in cases]


def planted(fault, cases):
    """The cases in which a fault changes a value under plain IEEE arithmetic, however little.

    Vulkan promises nothing in place of an infinity or a NaN, so changing only those is no fault.
    """
    for case in cases:
        if re.search(FAULTS[fault][0], case.shader.text):
            actual, (right,) = case.with_fault(fault), case.expected.outputs
            is_finite = np.isfinite(right.values())
            if not actual.outputs or right.distances(actual.outputs[0])[is_finite].any():
                yield case, actual


def measure(seeds, runners, faults):
    counts = defaultdict(Counter)
    for start in range(0, len(seeds), SHADERS_PER_ROUND):
        cases = [Case(seed) for seed in seeds[start : start + SHADERS_PER_ROUND]]
        counts["shaders"].update(str(case.expected.status) for case in cases)
        cases = [case for case in cases if case.expected.status is Definedness.DEFINED]
        for case in cases:
            written = case.expected.outputs[0].compared.reshape(-1, INPUTS + OUTPUTS)[:, INPUTS:]
            counts["values"].update(written=written.size, compared=int(written.sum()))
        for name, run in runners.items():
            for case, actual in zip(cases, run(cases), strict=True):
                outcome, details = verdict(case, actual, run)
                counts[name][outcome] += 1
                if details:
                    print(f"{name}: {case.seed} ({case.shader.kind}): {outcome}: {details}")
        for fault in faults:
            for case, actual in planted(fault, cases):
                outcome, _ = verdict(case, actual, partial(with_fault, fault))
                for title in (PLANTED, f"{PLANTED} {fault}", f"{PLANTED} in {case.shader.kind}"):
                    counts[title]["caught" if outcome == "blamed" else "missed"] += 1
    return counts


def main():
    everything = [*DRIVERS, *OPTIMISERS, PLANTED]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--shaders", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0, help="the first shader's seed")
    parser.add_argument("--only", action="append", choices=everything, default=[])
    parser.add_argument("--device", action="append", default=[])
    parser.add_argument("--show", type=int, metavar="SEED")
    options = parser.parse_args()
    if options.show is not None:
        print(FloatShader(options.show).text)
        return
    names = options.only or ([] if options.device else everything)
    devices = {name: find_device(str(DRIVERS[name])) for name in DRIVERS if name in names}
    devices |= {device.name: device for device in map(find_device, options.device)}
    runners = {name: partial(on_device, Driver(device)) for name, device in devices.items()}
    runners |= {name: partial(optimised, OPTIMISERS[name]) for name in OPTIMISERS if name in names}
    seeds = range(options.first, options.first + options.shaders)
    for title, count in sorted(measure(seeds, runners, FAULTS if PLANTED in names else ()).items()):
        listed = ", ".join(f"{number} {what}" for what, number in sorted(count.items()))
        share = f" ({count['caught'] / count.total():.1%})" if title.startswith(PLANTED) else ""
        print(f"{title}: {listed}{share}")


if __name__ == "__main__":
    main()
