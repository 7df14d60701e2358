"""The reducer's own time and memory as recordings grow: `python -m benchmarks.planted`.

The check asks for three ids from across the recording, and costs next to nothing. Each
reduction runs in a process of its own, and saves its gains and its report.
"""

import multiprocessing
import resource
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import spirv_reducer
from spirv_ir import from_binary
from spirv_reducer.process.command import collect_less_garbage
from spirv_transformations.recording import to_binary_recording
from tests.support.conformance import Recording, recordings

CULPRITS_AT = (0.2, 0.55, 0.9)
NEAR_THE_MEDIAN = 9


class Cost(NamedTuple):
    steps: int
    checks: int
    seconds_per_check: float
    megabytes: float


def measure(path: Path, length: int) -> Cost:
    collect_less_garbage()  # as the command does
    recording = Recording(path)
    replayer = recording.replayer()
    replayer.replay(steps := recording.steps()[:length])
    made = [i for step in steps for i in sorted(step.fresh_ids())[:1] if i in replayer.module]
    culprits = {made[int(share * len(made))] for share in CULPRITS_AT}
    in_checks = 0.0

    def check(binary: bytes) -> bool:
        nonlocal in_checks
        began = time.process_time()
        module = from_binary(binary)
        in_checks += time.process_time() - began
        return all(culprit in module for culprit in culprits)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "seq.pb").write_bytes(to_binary_recording(steps))
        began = time.process_time()
        case = spirv_reducer.load(Path(folder, "seq.pb"), original=recording.original)
        result = spirv_reducer.reduce(
            case, check, output=Path(folder, "out"), validate=False, repeat_time=0
        )
    own = time.process_time() - began - in_checks
    assert result.minimal
    assert check(result.module)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Cost(len(steps), result.checks, own / result.checks, megabytes)


def main() -> None:
    by_length = sorted(recordings("all"), key=lambda each: len(each.messages()))
    start = (len(by_length) - NEAR_THE_MEDIAN) // 2
    ordinary = [(each, len(each.messages())) for each in by_length[start:][:NEAR_THE_MEDIAN]]
    median_steps = ordinary[NEAR_THE_MEDIAN // 2][1]
    long = [
        (each, n) for each in recordings("long") for n in (10 * median_steps, len(each.messages()))
    ]
    print(f"{'recording':34}{'steps':>7}{'checks':>8}{'own CPU ms per check':>22}{'peak MB':>9}")
    costs = []
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for recording, length in ordinary + long:
            costs.append(cost := pool.apply(measure, (recording.path, length)))
            figures = f"{cost.steps:7}{cost.checks:8}{cost.seconds_per_check * 1000:22.1f}"
            print(f"{recording.name:34}{figures}{cost.megabytes:9.0f}", flush=True)
    median = statistics.median(cost.seconds_per_check for cost in costs[:NEAR_THE_MEDIAN])
    for cost in costs[NEAR_THE_MEDIAN:]:
        print(
            f"{cost.steps / median_steps:.0f} times the median's steps cost "
            f"{cost.seconds_per_check / median:.1f} times its own time per check."
        )


if __name__ == "__main__":
    main()
