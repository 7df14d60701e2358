"""The time, checks and memory that `shrink` takes to reduce a planted wrong result.

    python -m benchmarks.wrong_result_costs              stored generated shaders, small and large
    python -m benchmarks.wrong_result_costs FOLDER...    other people's shaders

Each reduction is a process with `-j 1 --repeat-time 0` and no input file. Its CPU time includes its
start, any search for inputs, the checks and the report.
"""

import argparse
import multiprocessing
import os
import random
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.costs import SHRINK, Cost, cost_of
from benchmarks.real_shaders import noticed_fault, planting_command
from spirv_ir import count_instructions
from tests.support.commands import summary_of
from tests.support.stored import STORED_SEEDS, stored_shader
from tests.support.tools import CONDA_FORGE

SMALL, LARGE = 2_000, 20_000
FAULTS = ("iadd-to-isub", "imul-to-iadd", "and-to-or", "swap-select")
"""Those for the generated shaders, in turn."""
MOST_SECONDS = 150
"""Of wall time. A reduction that takes longer is stopped, and counts as it then stands."""


class Reduction(NamedTuple):
    cost: Cost
    checks: int
    left: int


def reduction(path: Path, fault: str) -> Reduction | None:
    """None if the fault does not show, or the module is not valid."""
    with tempfile.TemporaryDirectory() as folder:
        options = ("-o", folder, "-j", "1", "--repeat-time", "0", "--max-time", str(MOST_SECONDS))
        try:
            cost = cost_of(*SHRINK, "--through", planting_command(fault), path, *options)
        except subprocess.CalledProcessError as error:
            print(f"{path.name}: {fault}: status {error.returncode}", flush=True)
            return None
        summary = summary_of(folder)
        left = count_instructions(Path(folder, "variant.spv").read_bytes())
    print(
        f"{path.name}: {fault}: {count_instructions(path.read_bytes())} to {left} instructions "
        f"({summary['state']}), {summary['checks']} checks, {cost.cpu:.1f} s, "
        f"{cost.megabytes:.0f} MB, silent for at most {cost.silence:.1f} s",
        flush=True,
    )
    return Reduction(cost, summary["checks"], left)


def report(columns: dict[str, list[float]]) -> None:
    for name, values in columns.items():
        print(f"{name}: median {statistics.median(values):.1f}, most {max(values):.1f}")


def columns_of(reductions: list[Reduction]) -> dict[str, list[float]]:
    return {
        "CPU seconds": [each.cost.cpu for each in reductions],
        "checks": [each.checks for each in reductions],
        "MB": [each.cost.megabytes for each in reductions],
        "instructions left": [each.left for each in reductions],
        "seconds of silence": [each.cost.silence for each in reductions],
    }


def of_generated(seeds: range, folder: Path) -> None:
    large, runs, growths = [], [], []
    for seed in seeds:
        paths = {size: folder / f"seed-{seed}-size-{size}.spv" for size in (SMALL, LARGE)}
        for size, path in paths.items():
            path.write_bytes(stored_shader(seed, size))
        small, found = (reduction(path, FAULTS[seed % len(FAULTS)]) for path in paths.values())
        if found:
            large.append(found)
            runs.append(found.cost.cpu / cost_of(*SHRINK, "run", paths[LARGE]).cpu)
            growths += [found.cost.cpu / small.cost.cpu] if small else []
    print(f"At {LARGE:,} instructions:")
    ratios = {"times one `shrink run`": runs, f"times the time at {SMALL:,}": growths}
    report(columns_of(large) | ratios)


def of_given(paths: list[Path]) -> None:
    # In another process, since the peak memory of this one would count for its children.
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        planted = ((path, pool.apply(noticed_fault, [path])) for path in paths)
        found = [each for path, fault in planted if fault and (each := reduction(path, fault))]
    print(f"{len(found)} of {len(paths)} modules showed a fault:")
    report(columns_of(found))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--sample", type=int, help="take this many of their modules, at random")
    ends = {"choices": range(STORED_SEEDS + 1), "metavar": ("FIRST", "END")}
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 8), **ends)
    arguments = parser.parse_args()
    if not arguments.folders:
        with tempfile.TemporaryDirectory() as folder:
            of_generated(range(*arguments.seeds), Path(folder))
        return
    # Debian's spirv-val is older than some of what these shaders use.
    os.environ["PATH"] = f"{CONDA_FORGE / 'bin'}{os.pathsep}{os.environ['PATH']}"
    paths = [p for each in arguments.folders for p in sorted(each.rglob("*.spv")) or [each]]
    if arguments.sample:
        paths = sorted(random.Random(0).sample(paths, arguments.sample))
    of_given(paths)


if __name__ == "__main__":
    main()
