"""What the oracle needs of a check."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.plan import UnsupportedError
from spirv_reducer.case.formats import is_archive
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.failure import Evidence, Failure, Reference
from spirv_reducer.checks.outcome import Outcome
from spirv_reducer.errors import UndefinedError, UsageError, writing
from spirv_reducer.process.trial import Trial
from spirv_reducer.references.references import References
from spirv_reducer.results import EXPECTED, INPUTS
from spirv_reducer.targets.target import Phase
from spirv_reducer.targets.template import Template
from spirv_reducer.targets.tool_options import ToolOptions
from spirv_reducer.targets.validator import NEWEST_VULKAN, Validator

if TYPE_CHECKING:
    from spirv_execution.vulkan.protocol import Device

RULES_VERSION = 6
"""Raise it when a built-in check may judge a module otherwise. Logged verdicts are then void."""
INPUTS_VARIABLE, EXPECTED_VARIABLE = "SHRINK_INPUTS", "SHRINK_EXPECTED"


class Check(ABC):
    """Decides whether a module shows the bug. `run` may be called from several threads."""

    one_job = False
    """Whether checks run one at a time unless the user says otherwise."""
    needs_original = False
    """Whether `run_original` must be called before the start is checked."""
    first_timeout = 600.0
    """The limit, in seconds, on the checks from which the timeout is calibrated."""
    on_other_devices: Sequence["Check"] = ()
    """The same check for each further device. A report tells of this one's failure."""
    failure: Failure | None = None
    """The start's failure, once a built-in check has seen it."""

    tool_options: ToolOptions | None = None
    """Those that the result needs, once they are known. `command_for` has only these."""

    def __init__(self, references: References | None = None) -> None:
        self.references = references or References()
        self.validator: Validator | None = None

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

    def culprit_name(self) -> str | None:
        """The name of what is to blame, if the check's command does not show that."""
        return None

    def take_inputs_of(self, case: Case) -> None:
        """Run on the inputs that a case brings, if it brings any. Call it before `prepare`."""
        for check in (self, *self.on_other_devices):
            if case.inputs is not None:
                check.references.take_inputs(case.inputs, may_search=not case.is_from_amber)

    def prepare(self, start: bytes, original: bytes | None, validator: Validator | None) -> None:
        """Take in the case before the first check of a run, whether or not that run resumes."""
        self.references.start, self.references.original = start, original
        self.validator = validator
        if self.references.options.keep_defined:
            execution = self.references.interpreter.start
            if execution.status == "undefined":
                raise UndefinedError(self.references.why_undefined("the start", execution.reason))
            if execution.status != "defined":
                problem = "--keep-defined needs the interpreter, which cannot run it"
                raise UsageError(f"{problem}: {execution.reason}")

    def run_start(self, trial: Trial) -> Outcome:
        """Run the start, and note the failure to keep."""
        return self.run(trial)

    def keep(self, failure: Failure | None) -> None:
        """Take this for the start's failure, and run candidates on the inputs that it needs."""
        self.failure = failure
        if failure and failure.inputs:
            self.references.keep_inputs(failure.inputs)

    def run_original(self, trial: Trial) -> Outcome:
        """Run the original before or beside the start.

        The verdict is "not interesting" only if that holds however the start fails.
        """
        return self.run(trial)

    @property
    def can_trace(self) -> bool:
        """Whether the start's failure is a silent crash whose site only `trace` can tell."""
        return False

    def trace(self, trial: Trial) -> Outcome:
        """Run an interesting module under gdb. The outcome has the site, if gdb found one."""
        raise NotImplementedError

    def evidence(self, candidate: Candidate) -> Evidence | None:
        """What is wrong with an interesting candidate, for a report, if the check can show that."""
        return None

    @property
    def template(self) -> Template | None:
        """The user's command, if it is that which is under test."""
        return None

    @property
    def rules_version(self) -> int | None:
        """None if all its verdicts are the user's own."""
        return RULES_VERSION if self.references.options.keep_defined else None

    @property
    def device(self) -> "Device | None":
        return self.references.executor.device if self.references.executor else None

    @property
    def needs_definedness(self) -> bool:
        """Whether the failure would mean nothing in an undefined module."""
        comes_from_running = self.failure is not None and self.failure.phase is Phase.RUNNING
        return comes_from_running or self.references.options.keep_defined

    @property
    def needs_inputs(self) -> bool:
        """Whether the failure may show only on some inputs. A compiler too is given constants."""
        return self.needs_definedness or bool(self.failure and self.failure.inputs)

    @property
    def keeps_defined(self) -> bool:
        """Whether the interpreter tells the right result of each candidate."""
        by_original = self.failure is not None and self.failure.reference is Reference.ORIGINAL
        if by_original or not self.needs_definedness:
            return False
        return self.references.interpreter.start.status == "defined"

    def rejection(self, candidate: Candidate) -> str | None:
        """Why a valid candidate must not be checked, such as its undefined behaviour."""
        if not self.needs_definedness:
            return None
        interpreter = self.references.interpreter
        if not self.keeps_defined:
            return interpreter.evident_rejection(candidate)
        reason, strict = interpreter.rejection(candidate), self._vulkan_validator
        if not reason and self.validator and (vertex := interpreter.planned(candidate).plan.linked):
            reason = self.validator(vertex.code)
        return reason or (strict(candidate.module) if strict else None)

    def caveats(self) -> Iterator[str]:
        """Sentences that anyone who reads the result must see first."""
        if self.failure and self.failure.caveat:
            yield self.failure.caveat
        if not self.needs_inputs:
            return
        interpreter = self.references.interpreter
        if interpreter.found_inputs:
            yield self.references.input_sets.why_replaced()
        if self.needs_definedness and interpreter.start.status != "defined":
            yield (
                "Definedness was not verified, because the interpreter cannot run the module: "
                f"{interpreter.start.reason}. The failure may be the shader's own fault."
            )

    def saved_inputs(self, candidate: Candidate) -> bytes:
        """The input file that a result, or a rejected start, needs in order to be run again."""
        options = self.references.options
        if is_archive(candidate.module):
            return b""
        if not (self.needs_inputs or (options.runs_modules and not self.failure)):
            return inputs_json(self.references.feed.inputs) if self.references.has_inputs else b""
        interpreter = self.references.interpreter
        try:
            # A recording's inputs serve its original and minimal.spv too.
            is_shared = self.references.original is not None
            return inputs_json(
                interpreter.inputs if is_shared else interpreter.inputs_of(candidate)
            )
        except UnsupportedError:
            return inputs_json(interpreter.inputs)

    def explain(self, problem: str, outcome: Outcome, module: Path) -> str:
        """An error message for an outcome that ends the run, with the command that repeats it."""
        lines = [f"{problem} ({outcome.summary})"]
        if outcome.timed_out:
            lines.append("If the check needs longer, give it a --timeout.")
        if outcome.output:
            lines += ["The check printed:", textwrap.indent(outcome.output, "    ")]
        lines += self.references.notes_on_inputs()
        if command := self.command_for(module.absolute()):
            lines += ["To repeat it:", f"    {command}"]
        return "\n".join(lines)

    @cached_property
    def _vulkan_validator(self) -> Validator | None:
        """The interpreter follows Vulkan's rules, so candidates obey them if the start does."""
        if self.references.executor or not self.validator:
            return None  # The oracle applies the device's rules, or the user wants none.
        strict = self.validator.for_vulkan(NEWEST_VULKAN)
        return None if strict(self.references.start) else strict

    def _provide_files(self, trial: Trial) -> None:
        """Under `--keep-defined`, tell the user's command the inputs and the right outputs."""
        if not self.references.options.keep_defined:
            return
        from spirv_reducer.references.run_json import Run

        interpreter, candidate = self.references.interpreter, candidate_of(trial)
        run = Run.of(interpreter.planned(candidate), interpreter.execution(candidate))
        for variable, name, data in (
            (INPUTS_VARIABLE, INPUTS, inputs_json(interpreter.inputs_of(candidate))),
            (EXPECTED_VARIABLE, EXPECTED, f"{run.to_json()}\n".encode()),
        ):
            with writing(path := trial.tmp.with_name(name)):
                path.write_bytes(data)
            trial.environment[variable] = str(path)


def candidate_of(trial: Trial) -> Candidate:
    return Candidate(trial.module.read_bytes(), trial.inputs)
