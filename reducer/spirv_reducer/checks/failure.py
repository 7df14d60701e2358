"""What a diagnosis finds: a failure with its culprit, or none."""

from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING

import attrs

from spirv_reducer.signatures.signature import HANG, WRONG_OUTPUTS
from spirv_reducer.signatures.site import Site, differ
from spirv_reducer.targets.target import Cause, Inconclusive, Phase
from spirv_reducer.wording import counted

if TYPE_CHECKING:  # These load NumPy.
    from spirv_reducer.references.differences import Difference
    from spirv_reducer.references.tally import Tally

_LEAST_SHARE_OF_ERROR = 0.1
"""A candidate must be at least this wrong beside the start, or it may show only rounding."""


class Culprit(StrEnum):
    TOOL = "tool"
    DRIVER = "driver"
    UNKNOWN = "unknown"
    """Two runs disagree, and the interpreter cannot say which is right."""
    NOBODY = "nobody"


class Reference(StrEnum):
    """What the outputs were compared with."""

    INTERPRETER = "interpreter"
    SECOND_DRIVER = "second driver"
    ORIGINAL = "original"
    TOOL_INPUT = "tool's input"


@attrs.frozen(eq=False)
class Evidence:
    """What a report shows of a failure."""

    explanation: str = ""
    """What to show in place of the target's output."""
    difference: "Difference | None" = None
    tool_output: bytes | None = None


@attrs.frozen
class Failure:
    signature: str
    culprit: Culprit = Culprit.UNKNOWN
    reference: Reference | None = None
    phase: Phase | None = None
    """A failure that comes from running a module means nothing if that is undefined."""
    error: float = 0
    """How wrong the worst value is, up to 1."""
    operations: int = 0
    """The work of interpreting a tool's output, from which candidates get their budget."""
    printed: str = ""
    """Under `--differs`, how the command ended. Under `--exact`, its output's digest too."""
    original_printed: str = ""
    """The digest of what it printed for the original."""
    caveat: str = ""
    site: Site | None = None
    """Where a silent crash was, if that is known."""
    inputs: str = attrs.field(default="", repr=False)
    """The input file that it shows on, if a search found that."""
    evidence: Evidence = attrs.field(default=Evidence(), eq=False, repr=False)
    """It is not stored."""

    @property
    def is_wrong_result(self) -> bool:
        return self.signature in WRONG_OUTPUTS

    @property
    def is_hang(self) -> bool:
        return self.signature.startswith(HANG)

    def same_as(self, kept: "Failure") -> bool:
        return self.unlike(kept) is None

    def is_another_bug_than(self, kept: "Failure") -> bool:
        """A timeout may only have been too short, and a smaller error is no other bug."""
        is_alike = self.signature == kept.signature or (
            self.is_wrong_result and kept.is_wrong_result
        )
        return not self.is_hang and (not is_alike or differ(self.site, kept.site))

    def unlike(self, kept: "Failure") -> str | None:
        """This failure in a line, if it is not the same as `kept`."""
        if self.signature != kept.signature and not (self.is_wrong_result and kept.is_wrong_result):
            return self.signature
        if differ(self.site, kept.site):
            return f"{self.signature}, but at {self.site}"
        if kept.printed not in ("", self.printed):
            return f"another wrong output, with {self.printed}"
        if kept.culprit not in (self.culprit, Culprit.UNKNOWN):
            return f"{self.signature}, but not by the {kept.culprit}'s fault"
        if self.error < _LEAST_SHARE_OF_ERROR * kept.error:
            return f"{self.signature}, but far less so than the start's"
        return None


@attrs.frozen
class NoFailure:
    summary: str = "no failure"
    tally: "Tally | None" = None
    """The evidence, if outputs were compared."""
    reference: str = ""
    """What they were compared with."""


Diagnosis = Failure | NoFailure | Inconclusive


def wrong(difference: "Difference", culprit: Culprit, reference: Reference) -> Failure:
    return Failure(
        difference.signature,
        culprit,
        reference,
        Phase.RUNNING,
        difference.error,
        evidence=Evidence(difference.text, difference),
    )


def agreement(
    tally: "Tally", with_what: str, why_none: Callable[[], str]
) -> NoFailure | Inconclusive:
    """The diagnosis of two runs in which no difference was found."""
    if tally.opened:
        reason = (
            f"correct drivers agree on {counted(tally.opened, 'value')} of the tool's input, "
            "but need not for its output"
        )
        rest = f"{tally.compared:,} of {tally.written:,} written values were compared"
        summary = f"no failure, but only {rest}: {reason}"
        summary = summary if tally.compared else not_compared(reason).summary
        return Inconclusive(Cause.NOT_COMPARED, summary, is_suspect=True)
    if not tally.compared:
        return not_compared(why_none())
    return NoFailure(f"no failure, and no difference from {with_what} in {tally}", tally, with_what)


def not_compared(reason: str) -> Inconclusive:
    return Inconclusive(Cause.NOT_COMPARED, f"no failure, and nothing was compared: {reason}")
