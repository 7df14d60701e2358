"""How an oracle runs, and what it counts."""

import math
import os
import time
from itertools import pairwise

import attrs


@attrs.frozen(kw_only=True)
class Settings:
    jobs: int | None = None
    """Checks at a time. None means all cores, or one for each device of a check that asks."""
    timeout: float | None = None
    """Seconds for each check. None calibrates it; `math.inf` sets no limit."""
    guesses_hangs: bool = False
    """Without a timeout, only the last check waits long before it takes a run for a hang.

    If that run ends after all, the reduction stops with `ONLY_SLOW`, and must be run again.
    """
    retries: int = 0
    """How many times a "no" is repeated before it is believed."""
    max_checks: int | None = None
    max_time: float | None = None
    began: float | None = None
    """The monotonic time from which `max_time` counts, if that is before the oracle is made."""
    validate: bool = True
    validator_flags: tuple[str, ...] = ()
    fail_on_invalid: bool = False
    """Raise `InvalidCandidateError` instead of passing over such a candidate."""
    candidate_prefix: str | None = None
    """Write candidates to PREFIX0000.spv onwards, and leave them there."""

    def deadline(self) -> float:
        return (self.began or time.monotonic()) + (self.max_time or math.inf)

    @property
    def target_env(self) -> str | None:
        return dict(pairwise(self.validator_flags)).get("--target-env")


@attrs.define
class Statistics:
    checks: int = 0
    """Started in this run, whether speculative, repeated, confirming or cut short."""
    earlier_checks: int = 0
    """Made by the runs that this one resumes."""
    cache_hits: int = 0
    invalid: int = 0
    timeouts: int = 0
    undecided: int = 0
    """Times a module was passed over because the check could not tell about it alone."""
    seconds_in_checks: float = 0.0
    began: float = attrs.Factory(time.monotonic)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
