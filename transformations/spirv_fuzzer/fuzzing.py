"""Makes a variant of a shader, with its recording. See docs/internals/fuzzing.md."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

import attrs

from spirv_fuzzer.builder import Builder
from spirv_fuzzer.chance import Chance
from spirv_fuzzer.donors import Donors
from spirv_fuzzer.follow_ups import FOLLOW_UPS
from spirv_fuzzer.index import is_present
from spirv_fuzzer.mix import Mix
from spirv_fuzzer.proposals import PROPOSALS
from spirv_ir import FormatError, Instruction, from_binary, to_binary
from spirv_protos import pb
from spirv_transformations import Transformation

__all__ = ["DEFAULT_STEPS", "MAX_STEPS", "Fuzzed", "Mix", "fuzz"]

DEFAULT_STEPS = 200
MAX_STEPS = 100_000
_TRIES = 3  # for a drawn kind, so that kinds with strict preconditions get their share
_MOST_FAILURES_IN_A_ROW = 1_000
_LONGEST_CHAIN = 4  # of follow-ups
_LARGEST_FOCUS = 12


@attrs.frozen
class Fuzzed:
    steps: tuple[Transformation, ...]
    variant: bytes
    """What replaying the steps on the original, with the same facts, gives."""
    mix: Mix


def fuzz(
    original: bytes,
    seed: int,
    *,
    steps: int = DEFAULT_STEPS,
    facts: pb.FactSequence | None = None,
    donors: Sequence[bytes] = (),
    mix: Mix | None = None,
) -> Fuzzed:
    """Apply `steps` random steps to a valid module, or fewer if the mix has no more that apply.

    The result depends on the arguments alone. The mix is `Mix.draw(seed)` unless one is given.
    Donors must be valid too. Without any, the original gives its own functions.
    Raises `FormatError` if the original, or a donor that gets drawn, is not a SPIR-V binary, or if
    the original has an unknown opcode.
    """
    if not 0 <= steps <= MAX_STEPS:
        raise ValueError(f"the number of steps must be from 0 to {MAX_STEPS:,}")
    mix = mix or Mix.draw(seed)
    module, chance = from_binary(original), Chance(seed, "steps")
    if module.def_use.opaque:
        raise FormatError("it has an unknown opcode, so no step can be sure to keep its meaning")
    builder = Builder(module, facts or pb.FactSequence(), Donors(donors or [original]), chance)
    _Scheduler(builder, mix, steps).run()
    return Fuzzed(tuple(builder.steps), to_binary(module), mix)


class _Scheduler:
    """Draws kinds by weight, and follows each step with kinds of the mix that build on it."""

    def __init__(self, builder: Builder, mix: Mix, goal: int) -> None:
        self._builder = builder
        self._goal = goal
        self._kinds = kinds = mix.kinds
        self._totals = list(accumulate(weight for _, weight in mix.weights))
        self._follow_ups = {k: [f for f in FOLLOW_UPS.get(k, ()) if f in kinds] for k in kinds}

    def run(self) -> None:
        builder, failures = self._builder, 0
        while len(builder.steps) < self._goal and failures < _MOST_FAILURES_IN_A_ROW:
            kind = self._kinds[bisect(self._totals, builder.chance.below(self._totals[-1]))]
            succeeded = any(self._propose(kind, [], _LONGEST_CHAIN) for _ in range(_TRIES))
            failures = 0 if succeeded else failures + 1

    def _propose(self, kind: str, focus: list[Instruction], chain: int) -> bool:
        builder = self._builder
        builder.focus = list(filter(is_present, focus))
        edited = builder.attempt(PROPOSALS[kind], self._goal)
        if edited is None:
            return False
        # Each step of a chain has fewer follow-ups than the one before, so that chains end.
        for follow_up in builder.chance.shuffled(self._follow_ups[kind])[: (chain + 1) // 2]:
            self._propose(follow_up, edited[-_LARGEST_FOCUS:], chain - 1)
        return True
