"""`--slow-after`: a candidate is interesting if compiling it takes too long for its size."""

import math
from hashlib import sha256

from spirv_reducer.case.variant import Variant
from spirv_reducer.checks.check import candidate_of
from spirv_reducer.checks.diagnosis import diagnose
from spirv_reducer.checks.failure import Diagnosis, Failure
from spirv_reducer.checks.failure_check import FailureCheck
from spirv_reducer.options import Options
from spirv_reducer.process.trial import Trial
from spirv_reducer.references.references import References
from spirv_reducer.targets.target import LONGEST_HANG, Crashed, Executor, Phase, Target

SLOW_COMPILE = "slow compile"
_MARGIN = 1.4
_MOST_LOAD = 20
"""How many times its CPU time a compile may take by the clock."""


def seconds_allowed(options: Options, instructions: int) -> float:
    """The CPU time past which the compile of a module of this size is slow."""
    return (options.slow_after or math.inf) + (options.slow_per_1000 or 0) * instructions / 1000


class SlowCompileCheck(FailureCheck):
    """A reduction ends at the limit, where noise would decide the verdict. So a candidate must
    pass the limit by a margin at first, and a repeat favours its first verdict.
    """

    def __init__(self, target: Target, references: References) -> None:
        super().__init__(target, references)
        self._was_slow: dict[tuple[bytes, object], bool] = {}

    def diagnose(self, trial: Trial, kept: Failure | None = None) -> Diagnosis:
        candidate, references = candidate_of(trial), self.references
        key = sha256(candidate.module).digest(), trial.tool_options
        margins = {None: _MARGIN, True: 1, False: _MARGIN**2}
        instructions = Variant(candidate.module).instructions
        allowed = seconds_allowed(references.options, instructions)
        trial.cpu_limit = allowed * (margins[self._was_slow.get(key)] if kept else 1)
        if references.options.timeout is None:  # Quick checks say nothing of a slow one's time.
            trial.timeout = max(LONGEST_HANG, _MOST_LOAD * allowed)
            trial.latest_timeout = lambda: math.inf
        seen = self.target.observe(trial, lambda: references.plan_to_compile(candidate))
        self._was_slow.setdefault(key, trial.last.is_over_cpu_limit)
        if trial.last.is_over_cpu_limit:
            explanation = (
                f"The compile was ended after {trial.cpu_limit:.1f} s of CPU time. For "
                f"{instructions:,} instructions, more than {allowed:.1f} s counts as slow."
            )
            phase = Phase.COMPILING if isinstance(self.target, Executor) else None
            seen = Crashed(SLOW_COMPILE, phase, explanation)
        return diagnose(self.target, references, trial, candidate, kept, seen)

    def diagnose_start(self, trial: Trial) -> Diagnosis:
        return self.diagnose(trial)

    def fingerprint(self) -> str:
        options = self.references.options
        return f"{super().fingerprint()} slow after {options.slow_after} {options.slow_per_1000}"
