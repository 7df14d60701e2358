"""How soon hunts find a back end's faults: `python -m benchmarks.back_ends [FAULT...]`.

Each fault is planted alone in a stand-in compiler, and hunted from no corpus. A time is the CPU
time of the hunt and of all that it starts. It needs Linux.
"""

import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.back_ends.faults import FAULTS
from benchmarks.back_ends.hunts import Hunt, hunt, mixes_faults, pooled

LEAST_SHARE_FOUND, MOST_GROUPS_PER_FAULT = 0.9, 1.3


def parse_arguments():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help="all by default")
    parser.add_argument("--list", action="store_true", help="describe the faults")
    parser.add_argument("--limit", type=float, default=90, help="CPU seconds for each fault")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="hunts at a time")
    parser.add_argument(
        "--together",
        type=int,
        default=1,
        metavar="N",
        help="plant N faults at once, and hunt for N times the limit",
    )
    parser.add_argument("--seed", type=int, default=0, help="the first of each hunt")
    parser.add_argument("-o", "--output", type=Path, help="a new folder to keep the hunts in")
    given = parser.parse_args()
    if unknown := [name for name in given.faults if name not in FAULTS]:
        parser.error(f"there is no fault {unknown[0]}; see --list")
    if min(given.together, given.jobs, given.limit) <= 0:
        parser.error("--together, --jobs and --limit must be positive")
    if given.output and given.output.exists():
        parser.error(f"{given.output} exists, and a hunt in it would not start from nothing")
    return given


def print_hunt(name: str, hunted: Hunt) -> None:
    first = "no group" if hunted.first is None else f"first group after {hunted.first:.0f} s"
    totals = f"{len(hunted.groups)} groups, {hunted.programs} programs in {hunted.seconds:.0f} s"
    print(f"{name}: {first}; {totals}; {hunted.unfinished} reductions unfinished")
    for title, cases in hunted.groups:
        behind = (f"{c.name}: {' or '.join(sorted(c.faults)) or 'no single fault'}" for c in cases)
        print(f"    {'MIXED: ' * mixes_faults(cases)}{title} ({'; '.join(behind)})")
    sys.stdout.flush()


def report(faults: list[str], hunts: list[Hunt]) -> bool:
    groups = [cases for each in hunts for _, cases in each.groups]
    counts = Counter(fault for cases in groups for fault in {f for c in cases for f in c.faults})
    unexplained = sum(not any(case.faults for case in cases) for cases in groups)
    mixed = sum(map(mixes_faults, groups))
    mixed_if_pooled = [(title, cases) for title, cases in pooled(hunts) if mixes_faults(cases)]
    print(f"\nFound {len(counts)} of {len(faults)} faults.")
    if missed := [fault for fault in faults if fault not in counts]:
        print("Missed:", *missed)
    if not counts:
        return False
    times = [each.first for each in hunts if each.first is not None]
    print(f"CPU seconds to a first group: median {median(times):.0f}, most {max(times):.0f}")
    per_fault = (len(groups) - unexplained) / len(counts)
    print(f"Groups for each fault found: {per_fault:.2f}, and at most {max(counts.values())}")
    print(f"Groups that hold two faults: {mixed}. That no single fault explains: {unexplained}")
    print(f"Groups that hold two once all the cases are pooled: {len(mixed_if_pooled)}")
    for title, cases in mixed_if_pooled:
        print(f"    {title}:", *sorted({fault for case in cases for fault in case.faults}))
    is_enough = len(counts) >= LEAST_SHARE_FOUND * len(faults)
    return is_enough and per_fault <= MOST_GROUPS_PER_FAULT and not (mixed or mixed_if_pooled)


def main() -> int:
    given = parse_arguments()
    faults = list(dict.fromkeys(given.faults or FAULTS))
    if given.list:
        print(*(f"{name}: {FAULTS[name].__doc__}" for name in faults), sep="\n")
        return 0

    def hunt_from(output: Path, start: int) -> Hunt:
        # Neighbours are of one family, and so are the likeliest to share a group.
        planted = faults[start : start + given.together]
        folder = output / f"{start + 1:02}-{planted[0]}"
        hunted = hunt(planted, folder, given.seed, given.limit * len(planted))
        print_hunt(",".join(planted), hunted)
        return hunted

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(given.jobs) as pool:
        starts = range(0, len(faults), given.together)
        hunts = list(pool.map(partial(hunt_from, given.output or Path(scratch)), starts))
    return 0 if report(faults, hunts) else 1


if __name__ == "__main__":
    sys.exit(main())
