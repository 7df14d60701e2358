"""Sequence reduction beside `spirv-fuzz --shrink`, on real bugs: `python -m benchmarks.bugs`.

The reference's figures come from each case's reference.json, unless `--reference` runs it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import attrs

from spirv_ir import count_instructions
from spirv_reducer.report.chart import step_chart
from spirv_reducer.report.escaping import html_text
from spirv_reducer.results.summary import Summary
from spirv_transformations.recording import parse_recording

BUGS = Path(__file__).parents[1] / "bugs"
SHRINK = Path(sys.executable).with_name("shrink")
MEASURES = (
    "checks",
    "checks to a whole-step minimum",
    "instructions added",
    "wall time, with 1 s added to each check",
    "wall time",
)
# Logs each candidate of the reference, which keeps them all, with its verdict and its time.
LOGGING_CHECK = """#!/bin/bash
began=$EPOCHREALTIME
"$CHECK" "$1"
status=$?
echo "$status ${began/,/.} ${EPOCHREALTIME/,/.} $1" >> log
exit $status
"""


@attrs.frozen
class Run:
    checks: int
    steps: int
    instructions: int
    seconds: float
    seconds_in_checks: float
    history: list[tuple[int, int]]
    """Checks so far and instructions, at each gain."""


def run_shrink(case: Path, *flags: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        command = [SHRINK, "--interesting", case / "check.sh", case / "seq.pb", "-o", folder]
        began = time.monotonic()
        subprocess.run(
            [*command, "-q", "-j", "1", "--repeat-time", "0", *flags],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        seconds = time.monotonic() - began
        result_check = [case / "check.sh", Path(folder, "variant.spv")]
        subprocess.run(result_check, check=True, capture_output=True)
        summary = Summary.from_json(Path(folder, "summary.json").read_bytes())
    result = summary.result
    history = [(gain.checks, gain.instructions) for gain in summary.history]
    history.append((summary.checks, result.instructions))
    in_checks = summary.seconds_in_checks
    return Run(summary.checks, result.steps or 0, result.instructions, seconds, in_checks, history)


def run_reference(case: Path, program: Path) -> Run | None:
    """None if it fails."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "check").write_text(LOGGING_CHECK)
        (folder / "check").chmod(0o755)
        command = ["env", f"CHECK={case / 'check.sh'}", program, case / "original.spv"]
        command += ["-o", "final.spv", f"--shrink={case / 'seq.pb'}"]
        command += [f"--shrinker-step-limit={2**31 - 1}", "--", "./check"]
        began = time.monotonic()
        if subprocess.run(command, cwd=folder, capture_output=True).returncode:
            return None
        seconds = time.monotonic() - began
        log = [line.split() for line in (folder / "log").read_text().splitlines()]
        history = [
            (checks, count_instructions((folder / candidate).read_bytes()))
            for checks, (status, _, _, candidate) in enumerate(log, 1)
            if status == "0"
        ]
        instructions = count_instructions((folder / "final.spv").read_bytes())
        steps = parse_recording((folder / "final.transformations").read_bytes())
    in_checks = sum(float(end) - float(start) for _, start, end, _ in log)
    history.append((len(log), instructions))
    return Run(len(log), len(steps), instructions, seconds, in_checks, history)


def recorded_reference(case: Path, ours: Run) -> Run | None:
    """Its seconds are scaled to this machine by the time per check. Only its end is known."""
    path = case / "reference.json"
    recorded = json.loads(path.read_text()) if path.exists() else {}
    run = recorded.get("full") or recorded.get("default")
    if not run or "failed" in run:
        return None
    checks, instructions = run["checks"], run["instructions"]
    in_checks = ours.seconds_in_checks / ours.checks * checks
    seconds = run["seconds"] * in_checks / run["seconds_in_checks"]
    history = [ours.history[0], (checks, instructions)]
    return Run(checks, run["steps"], instructions, seconds, in_checks, history)


def ratios(ours: Run, whole_steps: Run, theirs: Run, original: int) -> list[float]:
    """In the order of `MEASURES`."""
    return [
        ours.checks / theirs.checks,
        whole_steps.checks / theirs.checks,
        max(1, ours.instructions - original) / max(1, theirs.instructions - original),
        (ours.seconds + ours.checks) / (theirs.seconds + theirs.checks),
        ours.seconds / theirs.seconds,
    ]


def chart(name: str, ours: Run, theirs: Run | None, original: int) -> str:
    runs = {"shrink": ours} | ({"spirv-fuzz": theirs} if theirs else {})
    series = {
        label: [(checks, max(0, instructions - original)) for checks, instructions in run.history]
        for label, run in runs.items()
    }
    drawing = step_chart(series, "checks", "instructions added")
    return f'<figure style="display:inline-block"><h3>{html_text(name)}</h3>{drawing}</figure>'


def cell(run: Run | None, original: int) -> str:
    if run is None:
        return "no result"
    return f"{run.checks:4} /{run.steps:3} /{run.instructions - original:+4} /{run.seconds:5.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="folders (default: the real bugs)")
    parser.add_argument("--reference", type=Path, metavar="SPIRV_FUZZ", help="the program to run")
    parser.add_argument("--charts", type=Path, default=Path("benchmark.html"), metavar="PAGE")
    arguments = parser.parse_args()
    real_bugs = {check.parent for check in BUGS.glob("*/check.sh")} - {BUGS / "quick-start"}
    cases = arguments.cases or sorted(real_bugs)

    print("Each cell is checks / steps / instructions added / seconds.")
    print(f"{'case':28}{'shrink':>26}{'shrink --whole-steps':>26}{'spirv-fuzz':>26}")
    compared, charts = [], []
    for case in map(Path.resolve, cases):
        original = count_instructions((case / "original.spv").read_bytes())
        ours, whole_steps = run_shrink(case), run_shrink(case, "--whole-steps")
        if arguments.reference:
            theirs = run_reference(case, arguments.reference.resolve())
        else:
            theirs = recorded_reference(case, ours)
        cells = (f"{cell(run, original):>26}" for run in (ours, whole_steps, theirs))
        print(f"{case.name:28}", *cells, sep="", flush=True)
        charts.append(chart(case.name, ours, theirs, original))
        if theirs:
            compared.append(ratios(ours, whole_steps, theirs, original))

    print(f"\nRatios to spirv-fuzz, as geometric means over {len(compared)} cases:")
    for measure, column in zip(MEASURES, zip(*compared, strict=True), strict=False):
        print(f"  {measure:42}{geometric_mean(column):5.2f}")
    arguments.charts.write_text(f"<!doctype html><meta charset=utf-8>{''.join(charts)}\n")
    print(f"Size against checks is drawn in {arguments.charts}.")


if __name__ == "__main__":
    main()
