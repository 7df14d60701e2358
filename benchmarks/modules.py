"""Module reduction beside spirv-reduce, on the variant of each case in bugs/.

`python -m benchmarks.modules [CASE...]` uses the figures in each case's spirv-reduce.json.
With `--record` it first runs spirv-reduce to its end, which takes long, and rewrites them.
"""

import argparse
import compileall
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import attrs

from spirv_ir import count_instructions

ROOT = Path(__file__).parents[1]
BUGS = ROOT / "bugs"
SHRINK = Path(sys.executable).with_name("shrink")
PEER_FIGURES = "spirv-reduce.json"
NO_STEP_LIMIT = f"--step-limit={2**31 - 1}"
CALIBRATION_CHECKS = 20


@attrs.frozen
class Figures:
    checks: int
    instructions: int
    seconds: float
    cpu_seconds_per_check: float
    """Of the check alone, on the unreduced variant: the speed of the machine."""


class ScratchCase:
    """One case's variant in a scratch folder, with a check that counts its runs."""

    def __init__(self, case: Path, folder: Path) -> None:
        self.variant, self.check = folder / "variant.spv", folder / "check.sh"
        self._folder, self._tally = folder, folder / "tally"
        self.check.write_text(f'#!/bin/sh\necho >>"{self._tally}"\n. "{case / "check.sh"}"\n')
        self.check.chmod(0o755)
        _run(SHRINK, "replay", case / "seq.pb", "-o", self.variant)

    def peer(self) -> Figures:
        result, prefix = self._folder / "peer.spv", f"--temp-file-prefix={self._folder}/temp_"
        flags = ("-o", result, NO_STEP_LIMIT, prefix)
        return self._measure(result, "spirv-reduce", self.variant, *flags, "--", self.check)

    def ours(self) -> Figures:
        output = self._folder / "reduced"
        flags = ("--interesting", self.check, "-j", "1", "--repeat-time", "0", "-o", output)
        return self._measure(output / "variant.spv", SHRINK, *flags, self.variant)

    def _measure(self, result: Path, *command: str | Path) -> Figures:
        calibration = sum(_run(self.check, self.variant)[1] for _ in range(CALIBRATION_CHECKS))
        self._tally.write_text("")
        seconds, _ = _run(*command)
        checks = len(self._tally.read_text())
        _run(self.check, result)
        _run("spirv-val", result)
        return Figures(
            checks,
            count_instructions(result.read_bytes()),
            round(seconds, 2),
            round(calibration / CALIBRATION_CHECKS, 5),
        )


def _run(*command: str | Path) -> tuple[float, float]:
    """The wall time and the processor time of a command, which must succeed."""
    began, used = time.monotonic(), _cpu_seconds()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.monotonic() - began, _cpu_seconds() - used


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _on_this_machine(peer: Figures, ours: Figures) -> Figures:
    slowness = ours.cpu_seconds_per_check / peer.cpu_seconds_per_check
    return attrs.evolve(peer, seconds=round(peer.seconds * slowness, 2))


def _measures(run: Figures) -> tuple[float, ...]:
    return run.checks, run.instructions, run.seconds, run.seconds + run.checks


def _row(name: str, start: object, *columns: str) -> None:
    print(f"{name:26}{start:>7}", *(f"{column:>16}" for column in columns), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="names of folders in bugs/ (default: all)")
    parser.add_argument("--record", action="store_true", help="run spirv-reduce too")
    arguments = parser.parse_args()
    names = arguments.cases or sorted(path.parent.name for path in BUGS.glob(f"*/{PEER_FIGURES}"))
    for sources in ("protos", "transformations", "reducer"):
        compileall.compile_dir(ROOT / sources, quiet=1)  # as installing does
    print("Each pair is shrink / spirv-reduce.")
    _row("case", "start", "checks", "instructions", "seconds", "+1 s a check")
    ratios = []
    for name in names:
        recorded = BUGS / name / PEER_FIGURES
        with tempfile.TemporaryDirectory() as folder:
            scratch = ScratchCase(BUGS / name, Path(folder))
            if arguments.record:
                recorded.write_text(json.dumps(attrs.asdict(scratch.peer()), indent=1) + "\n")
            ours, peer = scratch.ours(), Figures(**json.loads(recorded.read_text()))
            start = count_instructions(scratch.variant.read_bytes())
        if not arguments.record:
            peer = _on_this_machine(peer, ours)
        pairs = list(zip(_measures(ours), _measures(peer), strict=True))
        _row(name, start, *(f"{a:g} / {b:g}" for a, b in pairs))
        ratios.append([a / b for a, b in pairs])
    for title, summarise in (("geometric mean of ratios", geometric_mean), ("worst ratio", max)):
        _row(title, "", *(f"{summarise(column):.3f}" for column in zip(*ratios, strict=True)))


if __name__ == "__main__":
    main()
