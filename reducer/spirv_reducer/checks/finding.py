"""What one look at a candidate found, with all that a report shows of it."""

from enum import StrEnum
from typing import TYPE_CHECKING

import attrs

from spirv_reducer.process.runner import Finished

if TYPE_CHECKING:  # It loads NumPy.
    from spirv_reducer.checks.differences import Difference


class Culprit(StrEnum):
    TOOL = "tool"
    DRIVER = "driver"
    UNKNOWN = "unknown"
    """Two runs disagree, and the interpreter cannot say which is right."""


@attrs.frozen(eq=False)
class Finding:
    finished: Finished
    """The last command that was run for it."""
    summary: str
    """What is wrong or, if nothing is, what was compared."""
    signature: str | None = None
    """None if nothing is wrong."""
    culprit: Culprit = Culprit.UNKNOWN
    difference: "Difference | None" = None
    explanation: str = ""
    """What to show in place of the command's output."""
    tool_output: bytes | None = None
    is_defined: bool = False
    """Whether the interpreter ran the candidate, and found it defined."""

    @classmethod
    def failure(
        cls, finished: Finished, signature: str, culprit: Culprit, explanation: str = ""
    ) -> "Finding":
        return cls(finished, signature, signature, culprit, explanation=explanation)

    @classmethod
    def wrong(cls, finished: Finished, difference: "Difference", culprit: Culprit) -> "Finding":
        found = cls.failure(finished, difference.signature, culprit, difference.text)
        return attrs.evolve(found, difference=difference)

    @property
    def error(self) -> float:
        return self.difference.error if self.difference else 0


def compared_nothing(summary: str) -> bool:
    """Whether a run without a failure could not have shown a wrong result."""
    return "nothing was compared" in summary
