"""How fast recordings replay: `python -m benchmarks.replay`. Needs spirv-val.

All times are CPU times, and each is the least of several runs.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from spirv_ir import to_binary
from spirv_ir.analysis.graphs import forget_answers
from tests.support.conformance import Recording, recordings

RUNS = 5
SHRINK = Path(sys.executable).with_name("shrink")
MOST_LONG_TO_ALL = 2
MOST_REPLAY_TO_VALIDATOR = 10


class Cost(NamedTuple):
    """In seconds."""

    steps: int
    first: float  # from the files' bytes to the variant's, with nothing kept from before
    again: float  # undoing every step, redoing it, and writing the variant
    validator: float


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def least_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        start = cpu_seconds()
        work()
        times.append(cpu_seconds() - start)
    return min(times)


def command_time(*words: str | Path) -> float:
    return least_time(lambda: subprocess.run(words, check=True, capture_output=True))


def start_up(recording: Recording, variant: Path) -> str:
    files = (recording.path, "--original", recording.original, "-o", variant)
    return (
        f"`shrink replay` of {len(recording.messages())} steps, start-up included: "
        f"{command_time(SHRINK, 'replay', *files) * 1000:.0f} ms"
    )


def measure(recording: Recording, variant: Path) -> Cost:
    replayer, steps = recording.replayer(), recording.steps()

    def first() -> bytes:
        forget_answers()
        fresh = recording.replayer()
        fresh.replay(recording.steps())
        return to_binary(fresh.module)

    def again() -> bytes:
        replayer.replay([])
        replayer.replay(steps)
        return to_binary(replayer.module)

    variant.write_bytes(again())
    validator = command_time("spirv-val", variant)
    return Cost(len(steps), least_time(first), least_time(again), validator)


def report(label: str, seconds: Callable[[Cost], float], costs: dict[str, list[Cost]]) -> bool:
    rates = {
        folder: sum(cost.steps for cost in group) / sum(map(seconds, group))
        for folder, group in costs.items()
    }
    growth = rates["all"] / rates["long"]
    ratio = statistics.median(seconds(cost) / cost.validator for cost in costs["all"])
    print(f"{label:16}{rates['all']:13,.0f}{rates['long']:14,.0f}{growth:15.2f}{ratio:20.2f}")
    return growth <= MOST_LONG_TO_ALL and ratio <= MOST_REPLAY_TO_VALIDATOR


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        variant = Path(scratch, "variant.spv")
        by_length = sorted(recordings("all"), key=lambda each: len(each.messages()))
        print(start_up(by_length[len(by_length) // 2], variant))
        costs = {
            name: [measure(each, variant) for each in recordings(name)] for name in ("all", "long")
        }
    print(
        f"{'':16}{'steps/s, all':>13}{'steps/s, long':>14}{'long/all':>15}{'replay/spirv-val':>20}"
    )
    met = [
        report("first replay", lambda cost: cost.first, costs),
        report("replay again", lambda cost: cost.again, costs),
    ]
    print(f"{'at most':43}{MOST_LONG_TO_ALL:15}{MOST_REPLAY_TO_VALIDATOR:20}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
