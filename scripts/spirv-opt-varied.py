#!/usr/bin/env python3
"""Run spirv-opt with passes that a seed picks: `spirv-opt-varied.py SEED IN.spv OUT.spv`.

The passes are printed first, and are the same for a seed anywhere. Each must keep a module valid
and keep its meaning. `SPIRV_OPT` names the program, if it is not the `spirv-opt` on `PATH`.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from random import Random

# --merge-return refuses unreachable blocks, and inlining skips functions with early returns.
MERGE_RETURNS = "--eliminate-dead-branches --merge-return"
INLINE = f"{MERGE_RETURNS} --inline-entry-points-exhaustive --eliminate-dead-functions"
# The loop passes and the folder see only values that are in ids.
TO_SSA = "--ssa-rewrite --eliminate-dead-code-aggressive"
OPENINGS = (
    "",
    TO_SSA,
    TO_SSA,
    f"{INLINE} {TO_SSA}",
    f"{INLINE} --private-to-local --scalar-replacement=0 {TO_SSA}",
)
LOOP_PASSES = (
    "--loop-fission=1",
    "--loop-fission=10",
    "--loop-fusion=100",
    "--loop-invariant-code-motion",
    "--loop-peeling",
    "--loop-unroll",
    "--loop-unroll-partial=2",
    "--loop-unroll-partial=3",
    "--loop-unswitch",
)
OTHER_PASSES = (
    "-O",
    "-Os",
    MERGE_RETURNS,
    INLINE,
    "--ccp",
    "--cfg-cleanup",
    "--code-sink",
    "--combine-access-chains",
    "--compact-ids",
    "--convert-local-access-chains",
    "--copy-propagate-arrays",
    "--eliminate-dead-branches",
    "--eliminate-dead-code-aggressive",
    "--eliminate-dead-const",
    "--eliminate-dead-inserts",
    "--eliminate-dead-variables",
    "--eliminate-local-single-block",
    "--eliminate-local-single-store",
    "--fold-spec-const-op-composite",
    "--if-conversion",
    "--local-redundancy-elimination",
    "--merge-blocks",
    "--private-to-local",
    "--reduce-load-size",
    "--redundancy-elimination",
    "--remove-duplicates",
    "--scalar-replacement=0",
    "--simplify-instructions",
    "--ssa-rewrite",
    "--strength-reduction",
    "--unify-const",
    "--vector-dce",
)


def passes_for(seed: int) -> list[str]:
    """A short list, so that one pass that often fails does not hide the faults of the rest."""
    random = Random(f"passes {seed:x}").random  # the one method that Python keeps stable

    def one_of(options: Sequence[str]) -> list[str]:
        return options[int(random() * len(options))].split()

    passes = one_of(OPENINGS)
    for _ in range(1 + int(random() * 6)):
        passes += one_of(LOOP_PASSES if random() < 0.25 else OTHER_PASSES)
    return passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int, metavar="SEED")
    parser.add_argument("module", metavar="IN.spv")
    parser.add_argument("output", metavar="OUT.spv")
    arguments = parser.parse_args()
    program, passes = os.environ.get("SPIRV_OPT", "spirv-opt"), passes_for(arguments.seed)
    print("passes:", *passes, flush=True)
    try:
        # Replacing this process lets the caller see the signal of a crash.
        os.execvp(program, [program, *passes, arguments.module, "-o", arguments.output])
    except OSError as error:
        print(f"cannot run {program}: {error.strerror}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main()
