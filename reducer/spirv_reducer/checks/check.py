"""What the oracle needs of a check, and what a check answers."""

import os
import textwrap
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Self

import attrs

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.validator import Validator
from spirv_reducer.process.runner import Finished, Trial

if TYPE_CHECKING:  # few runs need to import it
    from spirv_execution.interface.outputs import Output
    from spirv_reducer.checks.finding import Finding
    from spirv_reducer.checks.reference import Reference

CANNOT_TELL_STATUS = 125


class Verdict(StrEnum):
    INTERESTING = "interesting"
    NOT_INTERESTING = "not interesting"
    CANNOT_TELL = "cannot tell"
    INVALID = "invalid"
    """The validator or the check's own filter rejected the module."""


@attrs.frozen
class WrongValue:
    """The first scalar of an output that is wrong."""

    output: str
    index: int
    expected: str
    actual: str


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
    def of(cls, finished: Finished, interesting: bool, summary: str | None = None) -> Self:
        """The outcome of a command. Status 125 means "cannot tell", whatever else it did."""
        verdict = Verdict.INTERESTING if interesting else Verdict.NOT_INTERESTING
        return cls(
            Verdict.CANNOT_TELL if finished.status == CANNOT_TELL_STATUS else verdict,
            summary or finished.ending,
            finished.status,
            finished.output,
            finished.seconds,
            finished.timed_out,
        )


class Check(ABC):
    """Decides whether a module shows the bug. `run` may be called from several threads."""

    one_job = False
    """Whether checks run one at a time unless the user says otherwise."""
    compares_with_original = False
    """Whether `learn_original` must be called before the start is checked."""
    runs_early = False
    """Whether `run_early` may be called."""
    first_timeout = 600.0
    """The limit, in seconds, on the checks from which the timeout is calibrated."""
    device_description: str | None = None
    """The device and driver that the check runs on, if it knows them."""
    device_name = ""
    """What tells this device from others, even of the same model."""
    on_other_devices: Sequence["Check"] = ()
    """The same check for each further device. A report tells of this one's failure."""
    validator: Validator | None = None
    """The one that candidates pass. The oracle sets it before `prepare`."""
    tool: str | None = None
    """The name of what is under test, if its command does not show that."""
    target_env: str | None = None
    """The Vulkan version that modules must be valid for, as `spirv-val` spells it."""
    validator_flags: tuple[str, ...] = ()
    """What the device allows beyond that version, such as scalar layout."""
    output_may_change = False
    """Whether any output that is not the original's is interesting, however unlike the start's."""

    def __init__(self) -> None:
        self.learned: dict[str, str] = {}
        """All that the `learn_` methods found out. A resumed run restores it instead."""

    @abstractmethod
    def run(self, trial: Trial) -> Outcome: ...

    @abstractmethod
    def fingerprint(self) -> str:
        """Text that changes when earlier verdicts can no longer be trusted."""

    @abstractmethod
    def command_for(self, module: Path) -> str | None:
        """The shell command that repeats the check on `module`, if there is one."""

    @abstractmethod
    def describe(self) -> str:
        """The failure that is being kept, in a line. Call it once the start is checked."""

    @property
    def keeps_defined(self) -> bool:
        """Whether the failure is a wrong result, for which only defined candidates count."""
        return False

    @property
    def reference(self) -> "Reference":
        """What tells the right result of a candidate. Only for a check that `keeps_defined`."""
        raise NotImplementedError

    @property
    def module_rules(self) -> object:
        """Equal for two devices on which the same modules are valid and defined."""
        return self.target_env, self.validator_flags

    def fingerprint_on_all_devices(self) -> str:
        """Devices of one model and driver share their verdicts, however many there are."""
        texts = (each.fingerprint() for each in (self, *self.on_other_devices))
        return " and ".join(dict.fromkeys(texts))

    def keeps_failure_of(self, other: "Check") -> bool:
        """Whether the start has failed in the same way for both."""
        signatures = {each.learned.get("signature") for each in (self, other)}
        return len(signatures) == 1

    def prepare(self, start: bytes, original: bytes | None) -> None:  # noqa: B027 (optional)
        """Look at the case before the first check of a run, whether or not that run resumes."""

    def trusts(
        self,
        learned: dict[str, str],
        start: bytes,
        original: bytes | None,
        outcomes: Iterable[Outcome],
    ) -> bool:
        """Whether the verdicts that an earlier run logged still hold. It runs no check."""
        return True

    def resume(
        self, learned: dict[str, str], start: Outcome | None, others: Sequence[Outcome] = ()
    ) -> None:
        """Take over what the first checks found. `others` are the other interesting outcomes."""
        self.learned = learned

    def refusal(self, candidate: Candidate) -> str | None:
        """Why a valid candidate must not be checked, such as its undefined behaviour."""
        return None

    def caveats(self) -> list[str]:
        """Sentences that anyone who reads the result must see first."""
        return []

    def result_caveats(self, result: Candidate) -> list[str]:
        """More such sentences, about the reduced module. It is called once, at the end."""
        return []

    def saved_inputs(self, candidate: Candidate) -> bytes:
        """The input file that a result needs in order to be run again, if it needs one."""
        return b""

    def learn_original(self, trial: Trial) -> Outcome:
        """Run the original, and note what others are to be compared with."""
        return self.run(trial)

    def run_early(self, trial: Trial) -> Outcome:
        """Run the original before or beside the start.

        The verdict is "not interesting" only if that holds however the start fails.
        """
        return self.run(trial)

    def learn_start(self, trial: Trial) -> Outcome:
        """Run the start, and note the failure to keep."""
        return self.run(trial)

    def compared_outputs(self, original: bytes, variant: bytes) -> list[tuple["Output", "Output"]]:
        """What the two modules gave, for a report, if the check can show that."""
        return []

    def evidence(self, candidate: Candidate) -> "Finding | None":
        """What is wrong with an interesting candidate, for a report, if the check can show that."""
        return None

    def explain(self, problem: str, outcome: Outcome, module: Path) -> str:
        """An error message for an outcome that ends the run, with the command that repeats it."""
        lines = [f"{problem} ({outcome.summary})"]
        if outcome.timed_out:
            lines.append("If the check needs longer, give it a --timeout.")
        if outcome.output:
            lines += ["The check printed:", textwrap.indent(outcome.output, "    ")]
        if command := self.command_for(module.absolute()):
            lines += ["To repeat it:", f"    {command}"]
        return "\n".join(lines)


class FunctionCheck(Check):
    """A Python function of a module's bytes. No timeout or signal can interrupt a call.

    Nothing shows whether a function has changed, so a run resumes only if it is given a
    `version`, and the same one as before.
    """

    one_job = True
    runs_early = True

    def __init__(self, function: Callable[[bytes], bool], version: str | None = None) -> None:
        super().__init__()
        self._function = function
        self._version = os.urandom(16).hex() if version is None else version

    def run(self, trial: Trial) -> Outcome:
        began = time.monotonic()
        answer = self._function(trial.module.read_bytes())
        verdict = Verdict.INTERESTING if answer else Verdict.NOT_INTERESTING
        return Outcome(verdict, f"returned {answer}", seconds=time.monotonic() - began)

    def fingerprint(self) -> str:
        return self._version

    def command_for(self, module: Path) -> None:
        return None

    def describe(self) -> str:
        return f"{getattr(self._function, '__name__', 'the function')} returns True"
