"""Count false blames and missed faults on random shaders of float expressions.

    python -m benchmarks.floats [--shaders N] [--first SEED] [--only NAME]...
    python -m benchmarks.floats --show SEED       the assembly of one shader

Every blame of a driver or an optimiser is printed, since each needs an explanation.
"""

import argparse
import re
import subprocess
from collections import Counter, defaultdict
from functools import partial

from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interpreter import Definedness, Execution, interpret
from spirv_reducer.references.differences import difference_from
from tests.support.float_shaders import FAULTS, INPUTS, OUTPUTS, FloatShader
from tests.support.interpreting import on_driver
from tests.support.tools import CONDA_FORGE, DRIVERS

OPTIMISERS = {"debian-opt": "/usr/bin/spirv-opt", "conda-opt": CONDA_FORGE / "bin/spirv-opt"}
PLANTED = "planted"
SHADERS_PER_ROUND = 100


class Case:
    def __init__(self, seed, is_strict=False):
        self.seed, self.shader = seed, FloatShader(seed)
        self._finish = without_contraction if is_strict else bytes
        self.binary = self._finish(self.shader.binary())
        self.planned = self.shader.planned(self.binary)
        self.expected = interpret(self.planned)

    def optimised(self, tool):
        words = [tool, "-O", "-", "-o", "-"]
        output = subprocess.run(words, input=self.binary, capture_output=True, check=True).stdout
        return interpret(self.shader.planned(output))

    def with_fault(self, fault):
        text = re.sub(*FAULTS[fault], self.shader.text)
        return interpret(self.shader.planned(self._finish(self.shader.binary(text))))


def verdicts(cases, run):
    """Yields each case's verdict and its details. `run` gives a result for each of some cases."""
    doubted = []
    for case, actual in zip(cases, run(cases), strict=True):
        if isinstance(actual, str):
            yield case, "crashed" if actual.startswith("failed") else "not run", actual
        elif isinstance(actual, Execution) and actual.status != Definedness.DEFINED:
            yield case, "blamed", actual.reason
        elif not (difference := difference_from(case.expected, actual)):
            yield case, "right", ""
        elif difference.may_be_rearrangement:
            doubted.append(Case(case.seed, is_strict=True))
        else:
            yield case, "blamed", difference.text
    for case, actual in zip(doubted, run(doubted), strict=True):
        difference = difference_from(case.expected, actual)
        yield (case, "blamed", difference.text) if difference else (case, "rearranged", "")


def runner(name):
    if name in DRIVERS:
        return lambda cases: on_driver(name, [case.planned for case in cases])
    return lambda cases: [case.optimised(OPTIMISERS[name]) for case in cases]


def with_fault(fault, cases):
    return [case.with_fault(fault) for case in cases]


def is_changed_by(fault, case):
    """Whether a fault changes an output under plain IEEE arithmetic, by however little."""
    if not re.search(FAULTS[fault][0], case.shader.text):
        return False
    outputs = case.with_fault(fault).outputs
    return not outputs or outputs[0].output.data != case.expected.outputs[0].output.data


def measure(seeds, names):
    counts = defaultdict(Counter)
    for start in range(0, len(seeds), SHADERS_PER_ROUND):
        cases = [Case(seed) for seed in seeds[start : start + SHADERS_PER_ROUND]]
        counts["shaders"].update(str(case.expected.status) for case in cases)
        cases = [case for case in cases if case.expected.status == Definedness.DEFINED]
        for case in cases:
            written = case.expected.outputs[0].compared.reshape(-1, INPUTS + OUTPUTS)[:, INPUTS:]
            counts["values"].update(written=written.size, compared=int(written.sum()))
        for name in (name for name in names if name != PLANTED):
            for case, verdict, details in verdicts(cases, runner(name)):
                counts[name][verdict] += 1
                if verdict in ("blamed", "crashed", "rearranged"):
                    print(f"{name}: {case.seed} ({case.shader.kind}): {verdict} {details}")
        for fault in FAULTS if PLANTED in names else ():
            changed = [case for case in cases if is_changed_by(fault, case)]
            for case, verdict, _ in verdicts(changed, partial(with_fault, fault)):
                for title in (PLANTED, f"{PLANTED} {fault}", f"{PLANTED} in {case.shader.kind}"):
                    counts[title]["caught" if verdict == "blamed" else "missed"] += 1
    return counts


def main():
    names = [*DRIVERS, *OPTIMISERS, PLANTED]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--shaders", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0, help="the first shader's seed")
    parser.add_argument("--only", action="append", choices=names)
    parser.add_argument("--show", type=int, metavar="SEED")
    options = parser.parse_args()
    if options.show is not None:
        print(FloatShader(options.show).text)
        return
    counts = measure(range(options.first, options.first + options.shaders), options.only or names)
    for title, count in sorted(counts.items()):
        listed = ", ".join(f"{number} {what}" for what, number in sorted(count.items()))
        share = f" ({count['caught'] / count.total():.1%})" if title.startswith(PLANTED) else ""
        print(f"{title}: {listed}{share}")


if __name__ == "__main__":
    main()
