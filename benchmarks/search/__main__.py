"""The search beside spirv-fuzz or spirv-reduce: `python -m benchmarks.search [--modules]`."""

from argparse import ArgumentParser
from collections import defaultdict
from itertools import groupby, islice
from statistics import geometric_mean
from typing import NamedTuple

import attrs

from benchmarks.search.cases import Figures, benchmark_cases
from benchmarks.search.faults import REPORTING, TUNING
from benchmarks.search.reducing import OPTIONS, figures_of, recording_of, reduce
from benchmarks.search.references import FUZZ, REDUCE
from spirv_reducer.search import guesses


class Pair(NamedTuple):
    ours: Figures
    theirs: Figures


def row(title: str, pairs: list[Pair]) -> str:
    cells = [title, str(len(pairs))]
    for measure in ("checks", "instructions"):
        # A recording can remove instructions, so each result counts as at least one.
        ours = [max(1, getattr(pair.ours, measure)) for pair in pairs]
        theirs = [max(1, getattr(pair.theirs, measure)) for pair in pairs]
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        cells.append(f"{geometric_mean(ours):.1f} / {geometric_mean(theirs):.1f}")
        cells.append(f"{geometric_mean(ratios):.2f} ({max(ratios):.2f})")
    return f"| {' | '.join(cells)} |"


def print_table(by_fault: dict[str, list[Pair]]) -> None:
    print("| Fault | Cases | Checks | Ratio (worst) | Instructions | Ratio (worst) |")
    print("|---|---|---|---|---|---|")
    for is_planted, title in ((False, "**All real faults**"), (True, "**All planted bugs**")):
        group = {k: v for k, v in by_fault.items() if k.startswith("planted") == is_planted}
        for name, pairs in group.items():
            print(row(f"`{name}`", pairs))
        if group:
            print(row(title, [pair for pairs in group.values() for pair in pairs]))


def parse_arguments():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--modules", action="store_true", help="reduce each variant as a module")
    parser.add_argument("--part", choices=(TUNING, REPORTING), default=REPORTING)
    parser.add_argument("--first", type=int, metavar="N", help="only N cases of each fault")
    parser.add_argument(
        "--learn", action="store_true", help="prefer the kinds that a fault's earlier cases needed"
    )
    parser.add_argument(
        "--set",
        nargs=2,
        action="append",
        default=[],
        metavar=("GUESS", "VALUE"),
        help="change a number in search/guesses.py",
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    for name, value in arguments.set:
        setattr(guesses, name, type(getattr(guesses, name))(value))
    reference, by_fault = REDUCE if arguments.modules else FUZZ, defaultdict(list)
    for fault, cases in groupby(benchmark_cases(), lambda case: case.fault):
        kinds = {}
        options = attrs.evolve(OPTIONS, kinds_by_signature=kinds)
        for case in islice(cases, arguments.first) if fault.part == arguments.part else ():
            if not (theirs := case.references.get(reference)):
                print(f"{case.name}: {reference} has no result", flush=True)
                continue
            program = case.load()
            start = program.case if arguments.modules else recording_of(program)
            ours = figures_of(best := reduce(start, fault, options=options))
            if arguments.learn:
                needed = {step.kind for step in best.variant.steps if not step.supporting}
                kinds[best.signature] = needed.union(kinds.get(best.signature, ()))
            limit = theirs.instructions
            if ours.instructions > (limit if arguments.modules else 1.5 * max(0, limit) + 5):
                print(f"{case.name}: {ours} is too large beside {theirs}", flush=True)
            by_fault[fault.name].append(Pair(ours, theirs))
    print_table(by_fault)


if __name__ == "__main__":
    main()
