"""Modules of 100,000 instructions with one planted culprit: `python -m benchmarks.large_modules`.

Each is reduced in a process of its own, with validation, and saves its gains and its report.
"""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import spirv_reducer
from spirv_ir import Op, count_instructions
from tests.support.modules import having, haystack

INSTRUCTIONS = 100_100  # a little is lost to rounding in each function
FUNCTION_COUNTS = (1, 10, 350)


def measure(module: bytes) -> str:
    check = having(Op.BitReverse)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "large.spv").write_bytes(module)
        began = time.monotonic()
        case = spirv_reducer.load(Path(folder, "large.spv"))
        result = spirv_reducer.reduce(case, check, output=Path(folder, "out"), repeat_time=0)
    seconds = time.monotonic() - began
    assert result.minimal
    assert check(result.module)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{count_instructions(result.module):8}{result.checks:8}{seconds:9.1f}{megabytes:9.0f}"


def main() -> None:
    print(f"{'functions':>9}{'start':>9}{'result':>8}{'checks':>8}{'seconds':>9}{'peak MB':>9}")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for functions in FUNCTION_COUNTS:
            module = pool.apply(haystack, (INSTRUCTIONS, functions))
            figures = pool.apply(measure, (module,))
            print(f"{functions:9}{count_instructions(module):9}{figures}", flush=True)


if __name__ == "__main__":
    main()
