"""Runs spirv-fuzz or spirv-reduce to its end on each case, and stores its figures.

Usage: python -m benchmarks.search.references (spirv-fuzz | spirv-reduce) [--program PATH]
"""

import shlex
import subprocess
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.search.cases import BenchmarkCase, Figures, all_cases, save_index
from benchmarks.search.faults import CHECK_SECONDS, REPORTING, TUNING, Fault
from spirv_ir import count_instructions

FUZZ, REDUCE = "spirv-fuzz", "spirv-reduce"
_NO_LIMIT = 2**31 - 1
_MOST_INSTRUCTIONS = 2000  # On larger modules spirv-reduce takes from minutes to hours.
_ARGUMENTS = {
    FUZZ: ["original.spv", "--shrink=seq.pb", f"--shrinker-step-limit={_NO_LIMIT}"],
    REDUCE: ["variant.spv", f"--step-limit={_NO_LIMIT}"],
}


def counting_check(fault: Fault) -> str:
    command = shlex.quote(fault.command.replace("{}", '"$0"'))
    return f"""#!/bin/sh
echo >> tally
TMPDIR=. timeout {CHECK_SECONDS} sh -c {command} "$1" 2>&1 | grep -aqE {shlex.quote(fault.pattern)}
status=$?
rm "$1"
exit $status
"""


def run_reference(case: BenchmarkCase, name: str, path: str) -> Figures | None:
    program = case.load()
    if name == REDUCE and count_instructions(program.variant) > _MOST_INSTRUCTIONS:
        return None
    with tempfile.TemporaryDirectory() as folder:
        for file, contents in program.files().items():
            Path(folder, file).write_bytes(contents)
        Path(folder, "check").write_text(counting_check(case.fault))
        Path(folder, "check").chmod(0o755)
        command = [path, *_ARGUMENTS[name], "-o", "result.spv", "--", "./check"]
        if subprocess.run(command, cwd=folder, capture_output=True).returncode:
            return None
        instructions = count_instructions(Path(folder, "result.spv").read_bytes())
        checks = len(Path(folder, "tally").read_text())
    original = count_instructions(program.original.module) if name == FUZZ else 0
    return Figures(checks, instructions - original)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=_ARGUMENTS)
    parser.add_argument("--program", type=Path, help="if it is not on PATH")
    parser.add_argument("--part", choices=(TUNING, REPORTING), default=REPORTING)
    arguments = parser.parse_args()
    name, cases = arguments.name, all_cases()
    path = str(arguments.program.resolve()) if arguments.program else name
    for case in cases:
        is_wanted = case.fault.part == arguments.part and not case.is_only_for_learning
        if is_wanted and name not in case.references:
            case.references[name] = run_reference(case, name, path)
            print(case.name, case.references[name], flush=True)
            save_index(cases)


if __name__ == "__main__":
    main()
