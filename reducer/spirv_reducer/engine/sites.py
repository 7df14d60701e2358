"""Keeping a command's silent crash at the start's site, with few runs under gdb.

Only the start and the result are traced, unless their sites differ. From then on, a candidate is
interesting only once it has been traced too. All of this follows from the log, so a run resumes.
"""

from collections.abc import Iterator

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.outcome import Outcome, Verdict
from spirv_reducer.engine.checker import Checker
from spirv_reducer.engine.verdict_log import VerdictLog
from spirv_reducer.process.stopping import Stop
from spirv_reducer.signatures.site import Site, differ


class Sites:
    def __init__(self, checker: Checker, log: VerdictLog) -> None:
        self._checker, self._log = checker, log
        self._check = checker.checks[0]

    @property
    def of_start(self) -> Site | None:
        """A driver's crash has its site without a trace."""
        failure = self._check.failure
        return self._traced_start or (failure.site if failure else None)

    def trace_start(self, stop: Stop) -> None:
        if self._checker.start and self._check.can_trace:
            self.trace(self._checker.start, stop)

    def trace(self, candidate: Candidate, stop: Stop) -> None:
        """Run an interesting module under gdb, unless that has been done. It counts as a check."""
        if not self._log.trace(candidate):
            outcome = self._checker.check(candidate, stop, lambda check, trial: check.trace(trial))
            self._log.add_trace(candidate, outcome)

    def is_elsewhere(self, candidate: Candidate, stop: Stop) -> bool:
        """Whether an interesting module crashes at another site than the start. It may trace it."""
        if self._traced_start:
            self.trace(candidate, stop)
        return self.refusal(candidate) is not None

    def accepts(self, candidate: Candidate) -> bool | None:
        """Whether a module with the start's signature is interesting. None until it is traced."""
        start = self._traced_start
        if not any(differ(each.site, start) for each in self._log.traces()):
            return True
        return self.refusal(candidate) is None if self._log.trace(candidate) else None

    def refusal(self, candidate: Candidate) -> Outcome | None:
        """What to say of a module that was traced to another site than the start's."""
        start = self._traced_start
        if start and (trace := self._log.trace(candidate)) and differ(trace.site, start):
            return Outcome(Verdict.NOT_INTERESTING, f"another crash, at {trace.site}")
        return None

    def caveats(self, result: Candidate) -> Iterator[str]:
        trace = self._log.trace(result)
        if self._traced_start and not (trace and trace.site):
            yield "Only the start's crash site is known, so the result may show another crash."

    @property
    def _traced_start(self) -> Site | None:
        if not (self._log.traces() and self._checker.start):
            return None
        trace = self._log.trace(self._checker.start)
        return trace.site if trace else None
