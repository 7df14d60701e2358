"""The search beside spirv-fuzz or spirv-reduce: `python -m benchmarks.search [--modules]`."""

from argparse import ArgumentParser
from collections import defaultdict
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.search.cases import Figures, load_cases
from benchmarks.search.faults import REPORTING, TUNING
from benchmarks.search.reducing import recording_of, reduce
from benchmarks.search.references import FUZZ, REDUCE


class Pair(NamedTuple):
    name: str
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


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--modules", action="store_true", help="reduce each variant as a module")
    parser.add_argument("--part", choices=(TUNING, REPORTING), default=REPORTING)
    arguments = parser.parse_args()
    reference, by_fault = REDUCE if arguments.modules else FUZZ, defaultdict(list)
    for case in load_cases():
        if case.fault.part != arguments.part:
            continue
        program = case.remake()
        ours = reduce(program.case if arguments.modules else recording_of(program), case.fault)
        if not (theirs := case.references.get(reference)):
            print(f"{case.name}: {ours}, and {reference} has no result", flush=True)
            continue
        limit = theirs.instructions if arguments.modules else 1.5 * max(0, theirs.instructions) + 5
        if ours.instructions > limit:
            print(f"{case.name}: {ours} is too large beside {theirs}", flush=True)
        by_fault[case.fault_name].append(Pair(case.name, ours, theirs))
    print_table(by_fault)


if __name__ == "__main__":
    main()
