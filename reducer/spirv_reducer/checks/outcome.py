"""What a check answers, as it is stored in the verdict log."""

from enum import StrEnum
from typing import Self

import attrs

from spirv_reducer.process.trial import CANNOT_TELL_STATUS, Trial
from spirv_reducer.results.summary import WrongValue
from spirv_reducer.signatures.site import Site
from spirv_reducer.targets.target import Cause


class Verdict(StrEnum):
    INTERESTING = "interesting"
    NOT_INTERESTING = "not interesting"
    CANNOT_TELL = "cannot tell"
    INVALID = "invalid"
    """A filter rejected the module, as invalid or as undefined."""


@attrs.frozen
class Outcome:
    verdict: Verdict
    summary: str
    """What happened, in a line: "status 1", "timed out after 2.0 s", or a signature."""
    status: int | None = None
    output: str = ""
    seconds: float = 0.0
    timed_out: bool = False
    wrong_value: WrongValue | None = None
    cause: Cause | None = None
    """Why the run says nothing about the target, if it does not."""
    site: Site | None = None
    """Where the command crashed, if this was a run under gdb."""
    signature: str | None = None
    """That of a failure which is not the start's."""
    tool_output: str | None = None
    """A digest of the module that a failing tool wrote."""

    @property
    def interesting(self) -> bool:
        return self.verdict is Verdict.INTERESTING

    @property
    def invalid(self) -> bool:
        return self.verdict is Verdict.INVALID

    @property
    def was_checked(self) -> bool:
        """False if a filter rejected the module before a check began."""
        return not self.invalid or self.seconds > 0

    def outlasts(self, earlier: "Outcome") -> bool:
        """Whether this run ended by itself, later than `earlier` was taken for a hang."""
        return earlier.timed_out and not self.timed_out and self.seconds > earlier.seconds

    @classmethod
    def of(cls, trial: Trial, interesting: bool, summary: str, cause: Cause | None = None) -> Self:
        """The outcome of a trial's commands."""
        verdict, last = Verdict.INTERESTING if interesting else Verdict.NOT_INTERESTING, trial.last
        status = last.status
        if cause is Cause.UNUSABLE:
            verdict, status = Verdict.CANNOT_TELL, CANNOT_TELL_STATUS
        return cls(
            verdict, summary, status, last.output, trial.seconds, last.timed_out, cause=cause
        )
