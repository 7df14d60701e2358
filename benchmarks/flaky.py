"""Reduces real bugs with a check that misses them now and then, and no flag that says so.

Usage: python -m benchmarks.flaky [--modules | --wrong-results] [--runs N] [--miss RATE] [--first N]

It takes the short recordings of the reporting part of `benchmarks.search`, or the tools' wrong
results in bugs/.
"""

import contextlib
import tempfile
from argparse import ArgumentParser
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from random import Random
from statistics import geometric_mean

import spirv_reducer
from benchmarks.search.cases import benchmark_cases
from benchmarks.search.faults import REPORTING, output_of
from benchmarks.search.reducing import recording_of
from spirv_ir import count_instructions
from tests.support.checks import lines_of, write_script
from tests.support.commands import shrink
from tests.support.wrong_results import CASES

_MOST_STEPS = 250


def short_cases(per_fault):
    for fault, cases in groupby(benchmark_cases(), lambda case: case.fault):
        if fault.part == REPORTING and not fault.is_planted:
            yield from islice((c for c in cases if c.steps <= _MOST_STEPS), per_fault)


def runs_of(case, arguments):
    """The checks and instructions with a reliable check, and then for each flaky run."""
    program, fault = case.load(), case.fault
    start = program.case if arguments.modules else recording_of(program)
    has_bug = cache(lambda module: fault.shows_in(output_of(fault.command, module)))
    for seed in range(arguments.runs + 1):
        chance, miss = Random(f"{case.name} {seed}"), arguments.miss if seed else 0
        calls = []

        def check(module, chance=chance, miss=miss, calls=calls):
            calls.append(module)
            return chance.random() >= miss and has_bug(module)

        try:
            result = spirv_reducer.reduce(start, check, validate=False).module
        except spirv_reducer.NotInterestingError:
            result = program.variant
        yield len(calls), count_instructions(result)


def runs_of_wrong_result(case, arguments):
    """The same for a tool that now and then leaves the module as it is."""
    for seed in range(arguments.runs + 1):
        chance, miss = Random(f"{case.name} {seed}"), arguments.miss if seed else 0
        with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
            tools = ("cp" if chance.random() < miss else case / "tool.sh" for _ in range(2000))
            Path("tools").write_text("".join(f"{each}\n" for each in tools))
            body = 'echo >> calls; "$(sed -n "$(wc -l < calls)p" tools)" "$@"'
            write_script(Path("flaky.sh"), body)
            start = case / "shader.spv"
            ran = shrink("--through", "./flaky.sh {} {out}", start, "-o", "out", "-j", "1")
            result = start if ran.status else Path("out/variant.spv")
            yield len(lines_of("calls")), count_instructions(result.read_bytes())


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--modules", action="store_true", help="reduce each variant as a module")
    parser.add_argument("--wrong-results", action="store_true")
    parser.add_argument("--runs", type=int, default=6)
    parser.add_argument("--miss", type=float, default=0.3)
    parser.add_argument("--first", type=int, default=3, metavar="N", help="cases of each fault")
    arguments = parser.parse_args()
    as_small, ratios = 0, []
    cases, measure = short_cases(arguments.first), runs_of
    if arguments.wrong_results:
        cases = [each for each in CASES.values() if (each / "tool.sh").exists()]
        measure = runs_of_wrong_result
    for case in cases:
        (checks, instructions), *runs = measure(case, arguments)
        print(case.name, (checks, instructions), *runs, flush=True)
        as_small += sum(size <= instructions for _, size in runs)
        ratios += (count / checks for count, _ in runs)
    print(f"{as_small} of {len(ratios)} runs end as small as with a reliable check.")
    print(
        f"They take {geometric_mean(ratios):.2f} times its checks, and at worst {max(ratios):.1f}."
    )


if __name__ == "__main__":
    main()
