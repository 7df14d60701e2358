"""Reduces real bugs with a check that misses them now and then, and no flag that says so.

Usage: python -m benchmarks.flaky [--runs N] [--miss RATE] [CASE...]
"""

import random
import subprocess
import tempfile
from argparse import ArgumentParser
from functools import cache
from pathlib import Path
from statistics import geometric_mean

import spirv_reducer

BUGS = Path(__file__).parents[1] / "bugs"


def reliable_check(folder):
    @cache
    def check(module):
        with tempfile.NamedTemporaryFile(suffix=".spv") as file:
            file.write(module)
            file.flush()
            return (
                subprocess.run([folder / "check.sh", file.name], capture_output=True).returncode
                == 0
            )

    return check


def missing(check, rate, seed):
    """The first check, of the start, never misses."""
    chance, calls = random.Random(seed), []

    def flaky(module):
        calls.append(None)
        return (len(calls) == 1 or chance.random() >= rate) and check(module)

    return flaky


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", type=Path, default=sorted(BUGS.glob("*cross*/check.sh"))
    )
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--miss", type=float, default=0.3)
    arguments = parser.parse_args()
    print("| Case | Reliable: checks / steps | Runs as small | Most steps | Ratio of checks |")
    print("|---|---|---|---|---|")
    for path in arguments.cases:
        folder = (path if path.is_dir() else path.parent).absolute()
        case, check = spirv_reducer.load(folder), reliable_check(folder)
        base = spirv_reducer.reduce(case, check, validate=False)
        runs = [
            spirv_reducer.reduce(case, missing(check, arguments.miss, seed), validate=False)
            for seed in range(arguments.runs)
        ]
        as_small = sum(len(run.kinds) <= len(base.kinds) for run in runs)
        ratio = geometric_mean(run.checks / base.checks for run in runs)
        cells = f"{base.checks} / {len(base.kinds)}", f"{as_small} of {len(runs)}"
        print(
            f"| `{folder.name}` |",
            *(f"{cell} |" for cell in cells),
            max(len(run.kinds) for run in runs),
            f"| {ratio:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
