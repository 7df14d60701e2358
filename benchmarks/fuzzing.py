"""Whether the fuzzer's variants are right, and what they cost.

    python -m benchmarks.fuzzing variants [--count 2000] [--first 0] [--steps 200]
    python -m benchmarks.fuzzing speed [--count 8] [--first 0]

The first needs both builds of spirv-val. All times are CPU times.
"""

import argparse
import sys
import time

from spirv_fuzzer.fuzzing import DEFAULT_STEPS, fuzz
from spirv_ir import to_binary
from spirv_ir.analysis.graphs import forget_answers
from spirv_transformations.recording import parse_recording, to_binary_recording
from spirv_transformations.registry import KINDS
from tests.support.stored import STORED_SEEDS, stored_shader
from tests.support.variants import Survey, donors, original_for

SEED_COUNTS = {"variants": 2_000, "speed": 8}
LENGTHS = (200, 2_000, 20_000)
MOST_FUZZING_TO_REPLAY = 8
MOST_GROWTH = 1.5


def variants(seeds: range, steps: int) -> bool:
    survey = Survey()
    for seed in seeds:
        known = len(survey.faults)
        survey.add(seed, steps)
        for fault in survey.faults[known:]:
            print(fault, flush=True)
        if survey.variants % 100 == 0:
            print(f"{survey.variants:,} so far", file=sys.stderr)
    count, rarest = survey.variants, min(KINDS, key=survey.kinds.__getitem__)
    print(f"{count:,} variants of {survey.kinds.total() / count:.0f} steps on average")
    print(
        f"instructions on average: {survey.original_instructions / count:.0f} in an original, "
        f"{survey.instructions / count:.0f} in a variant"
    )
    print(f"random subsequences of their steps: {survey.subsequences:,}")
    print(f"of all these, invalid, undefined or different: {len(survey.faults)}")
    print(f"validated only, since the original does not run: {dict(survey.not_run) or 0}")
    print(f"kinds applied: {len(survey.kinds)} of {len(KINDS)}")
    print(f"the rarest kind: {rarest}, {survey.kinds[rarest]} times")
    return not survey.faults and len(survey.kinds) == len(KINDS)


def seconds_per_step(seed: int, steps: int) -> tuple[float, float]:
    """For fuzzing and for replaying. Each goes from bytes to bytes, with nothing remembered."""
    original, corpus = original_for(seed % STORED_SEEDS, stored_shader), donors()
    forget_answers()
    start = time.process_time()
    fuzzed = fuzz(original.binary, seed, steps=steps, facts=original.facts, donors=corpus)
    recording = to_binary_recording(fuzzed.steps)
    fuzzing = time.process_time() - start
    forget_answers()
    start = time.process_time()
    replayer = original.replayer()
    replayer.replay(parse_recording(recording))
    variant = to_binary(replayer.module)
    replaying = time.process_time() - start
    assert variant == fuzzed.variant
    return fuzzing / len(fuzzed.steps), replaying / len(fuzzed.steps)


def speed(seeds: range) -> bool:
    seconds_per_step(0, LENGTHS[0])  # imports
    print(f"{'steps':>8}{'fuzzing, us':>14}{'replay, us':>13}{'ratio':>8}{'worst seed':>13}")
    costs, ratios = [], []
    for steps in LENGTHS:
        times = [seconds_per_step(seed, steps) for seed in seeds]
        fuzzing, replaying = (1e6 * sum(each) / len(times) for each in zip(*times, strict=True))
        costs.append(fuzzing)
        ratios.append(max(ours / theirs for ours, theirs in times))
        print(
            f"{steps:8,}{fuzzing:14.0f}{replaying:13.0f}"
            f"{fuzzing / replaying:8.1f}{ratios[-1]:13.1f}"
        )
    print(f"cost of a step, longest to shortest: {costs[-1] / costs[0]:.2f}")
    return max(ratios) <= MOST_FUZZING_TO_REPLAY and costs[-1] <= MOST_GROWTH * costs[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=SEED_COUNTS)
    parser.add_argument("--count", type=int, help="how many seeds")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--steps", type=int, default=DEFAULT_STEPS)
    given = parser.parse_args()
    seeds = range(given.first, given.first + (given.count or SEED_COUNTS[given.what]))
    return 0 if (speed(seeds) if given.what == "speed" else variants(seeds, given.steps)) else 1


if __name__ == "__main__":
    sys.exit(main())
