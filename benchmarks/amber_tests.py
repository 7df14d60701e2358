"""How many Amber tests under a folder are decided, and why the others are not.

    python -m benchmarks.amber_tests FOLDER...              on the interpreter
    python -m benchmarks.amber_tests --vulkan FOLDER...     on a driver

The tests of a conformance suite are meant to pass, so each that fails is named.
"""

import argparse
import random
import re
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from spirv_reducer.amber.reader.reading import read_script
from spirv_reducer.amber.running import Conclusion, run_script
from spirv_reducer.amber.script import ScriptError
from spirv_reducer.checks.building import find_executor
from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options

REFUSED = "refused"


@cache
def executor_for(vulkan, device):
    return find_executor(Options(vulkan=vulkan), device)


def outcome_of(arguments, path):
    """A conclusion, its first reason, and the processor time that it took."""
    began = time.process_time()
    options = Options(vulkan=arguments.vulkan, budget=arguments.budget)
    try:
        executor = executor_for(arguments.vulkan, arguments.device)
        result = run_script(read_script(path), options, executor)
        conclusion, reason = (
            result.conclusion,
            next((s.reason for s in result.steps if s.reason), ""),
        )
    except UsageError as error:
        conclusion, reason = REFUSED, error.cause if isinstance(error, ScriptError) else str(error)
    return str(conclusion), " ".join(reason.split()), time.process_time() - began


def kind_of(reason):
    """A reason without its numbers and names, so that like ones are counted together."""
    if "should be" in reason:
        return "a value is open" if "open" in reason else "a value's bounds are too wide"
    return re.sub(r"%\w+|\d+", "N", reason.rpartition(": ")[2])[:90]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, help="folders of scripts, or scripts")
    parser.add_argument("--vulkan", action="store_true")
    parser.add_argument("--device")
    parser.add_argument("--budget", type=int)
    parser.add_argument("--sample", type=int, help="run only so many, chosen with a fixed seed")
    parser.add_argument("--each", action="store_true", help="print a line for every test")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    arguments = parser.parse_args()
    paths = sorted(
        p for f in arguments.folders for p in (f.rglob("*.amber") if f.is_dir() else [f])
    )
    if arguments.sample:
        paths = sorted(random.Random(0).sample(paths, min(arguments.sample, len(paths))))
    reasons, seconds = defaultdict(Counter), 0.0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        outcomes = pool.map(partial(outcome_of, arguments), paths)
        for path, (conclusion, reason, took) in zip(paths, outcomes, strict=True):
            reasons[conclusion][kind_of(reason)] += 1
            seconds += took
            if arguments.each or conclusion == Conclusion.FAILED:
                print(f"{path}: {conclusion} in {took:.1f} s: {reason}", flush=True)
    print(f"{len(paths)} tests, in {seconds:.0f} s of processor time")
    for conclusion in (*Conclusion, REFUSED):
        print(f"{reasons[conclusion].total():5} {conclusion}")
        for reason, count in reasons[conclusion].most_common():
            if reason:
                print(f"{count:11} {reason}")


if __name__ == "__main__":
    main()
