"""The passes of spirv-opt that must keep a module valid, and keep its meaning."""

from spirv_fuzzer.chance import Chance

# --merge-return refuses unreachable blocks, and inlining skips functions with early returns.
_MERGE_RETURNS = "--eliminate-dead-branches --merge-return"
_INLINE = f"{_MERGE_RETURNS} --inline-entry-points-exhaustive --eliminate-dead-functions"
# The loop passes and the folder see only values that are in ids.
_TO_SSA = "--ssa-rewrite --eliminate-dead-code-aggressive"
OPENINGS = (
    "",
    _TO_SSA,
    _TO_SSA,
    f"{_INLINE} {_TO_SSA}",
    f"{_INLINE} --private-to-local --scalar-replacement=0 {_TO_SSA}",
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
    _MERGE_RETURNS,
    _INLINE,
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


def draw_passes(chance: Chance, count: int) -> str:
    """So many passes, each with those that it needs, after some that prepare the module."""
    drawn = (chance.pick(LOOP_PASSES if chance.one_in(4) else OTHER_PASSES) for _ in range(count))
    return " ".join([chance.pick(OPENINGS), *drawn]).strip()
