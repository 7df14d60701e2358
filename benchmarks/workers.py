"""Eight workers beside one, with checks of one second: `python -m benchmarks.workers [CASE...]`."""

import subprocess
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import geometric_mean

from benchmarks.bugs import BUGS, SHRINK
from spirv_reducer.results.summary import Summary

SLOW_CHECK = '#!/bin/sh\nsleep 1 &\n"{check}" "$1"\nstatus=$?\nwait\nexit $status\n'


def run(case: Path, start: Path, *flags: str) -> tuple[float, Summary]:
    with tempfile.TemporaryDirectory() as folder:
        check, output = Path(folder, "check.sh"), Path(folder, "out")
        check.write_text(SLOW_CHECK.format(check=case / "check.sh"))
        check.chmod(0o755)
        began = time.monotonic()
        command = [
            SHRINK,
            "--interesting",
            check,
            start,
            "-o",
            output,
            "-q",
            "--repeat-time",
            "0",
            *flags,
        ]
        subprocess.run(command, check=True, capture_output=True)
        return time.monotonic() - began, Summary.from_json((output / "summary.json").read_bytes())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--modules", action="store_true", help="reduce each variant as a module")
    arguments = parser.parse_args()
    cases = arguments.cases or sorted(path.parent for path in BUGS.glob("cross*/seq.pb"))
    ratios = []
    print("| Case | Seconds with 1 and 8 workers | Checks | Instructions |\n|---|---|---|---|")
    for case in map(Path.resolve, cases):
        with tempfile.NamedTemporaryFile(suffix=".spv") as module:
            subprocess.run([SHRINK, "replay", case, "-o", module.name], capture_output=True)
            start = Path(module.name) if arguments.modules else case / "seq.pb"
            alone, one = run(case, start, "-j", "1")
            shared, eight = run(case, start, "-j", "8")
        ratios.append(shared / alone)
        print(
            f"| `{case.name}` | {alone:.1f} / {shared:.1f} | {one.checks} / {eight.checks} | "
            f"{one.result.instructions} / {eight.result.instructions} |",
            flush=True,
        )
    print(f"Ratio of times: {geometric_mean(ratios):.2f}, and at worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
