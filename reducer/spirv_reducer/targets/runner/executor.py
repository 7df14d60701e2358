"""Starting a runner on a module, and telling what became of that."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import attrs

from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.outputs import outputs_in
from spirv_execution.interface.plan import COMPUTE, UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.subgroups import depends_on_subgroups
from spirv_reducer.errors import UsageError, writing
from spirv_reducer.process.output import excerpt
from spirv_reducer.process.trial import SHELL, Trial
from spirv_reducer.signatures.signature import HANG
from spirv_reducer.targets.command import failure_of
from spirv_reducer.targets.executables import fingerprint_of
from spirv_reducer.targets.naming import command_name
from spirv_reducer.targets.runner.answer import (
    MAX_ANSWER_BYTES,
    Answer,
    MalformedError,
    parse_answer,
)
from spirv_reducer.targets.runner.contents import contents_in
from spirv_reducer.targets.runner.inputs import inputs_for
from spirv_reducer.targets.runner.job import job_json
from spirv_reducer.targets.target import (
    Cause,
    Compiled,
    Crashed,
    Executor,
    Inconclusive,
    Observation,
    Phase,
    Planner,
    Produced,
)
from spirv_reducer.targets.template import filled, placeholders_in

_MODULE, _INPUTS, _JOB, _COMPILE_ONLY = "{}", "{inputs}", "{job}", "{compile_only}"
_SHOWN_BYTES = 64 * 1024


class Runner(Executor):
    def __init__(
        self, command: str, subgroup_size: int | None = None, tolerance: float | None = None
    ) -> None:
        self._command, self._subgroup_size = command.strip(), subgroup_size
        self._tolerance = tolerance
        self._placeholders = placeholders_in(command)
        # On inputs of its own choosing, a runner would be blamed for right results.
        if not (_JOB in self._placeholders or {_MODULE, _INPUTS} <= self._placeholders):
            raise UsageError(
                "cannot tell where the runner takes the module and its inputs: "
                "write {} and {inputs}, or {job}"
            )
        self.name = command_name(command) or "the runner"
        self.can_compile_only = not self._placeholders.isdisjoint((_JOB, _COMPILE_ONLY))
        self._reported_device: str | None = None

    @property
    def description(self) -> str:
        return self._reported_device or self.name

    @property
    def subgroup_size(self) -> int | None:
        return self._subgroup_size

    def observe(self, trial: Trial, plan: Planner) -> Observation:
        try:
            return self._observe(trial, plan())
        except UnsupportedError as error:
            return Inconclusive(Cause.UNSUPPORTED, f"cannot run the module on {self.name}: {error}")
        except MalformedError as error:
            return Inconclusive(Cause.UNSUPPORTED, f"cannot read what {self.name} printed: {error}")

    def running_ahead(self, trial: Trial, plans: Sequence[Planned]) -> AbstractContextManager[None]:
        return nullcontext()  # A runner takes one module at a time.

    def fingerprint(self) -> str:
        return f"runner {fingerprint_of(self._command)}, subgroups of {self._subgroup_size}"

    def flags(self, is_local: bool) -> list[str]:
        size = [f"--subgroup-size={self._subgroup_size}"] if self._subgroup_size else []
        return ["--runner", self._command, *size]

    def _observe(self, trial: Trial, planned: Planned) -> Observation:
        obstacle = self._obstacle(planned) if planned.plan.runs else None
        seen: Observation = Compiled()
        if planned.plan.runs and not obstacle:
            seen = self._run(trial, planned)
        elif self.can_compile_only:
            seen = self._compile(trial, planned)
        if obstacle and isinstance(seen, Compiled):
            raise UnsupportedError(obstacle)
        return seen

    def _obstacle(self, planned: Planned) -> str | None:
        """Why a module that is safe on the interpreter may still only be compiled."""
        plan = planned.plan
        if plan.is_only_interpreted:
            return "only the interpreter runs its stage or its acceleration structures"
        if plan.addresses and _JOB in self._placeholders:
            return "a job cannot hold buffer addresses"
        if plan.linked and _JOB in self._placeholders:
            return "a job cannot hold the vertex shader of its inputs"
        if not self._subgroup_size and _needs_subgroup_size(planned):
            return "it uses subgroups, so give their size with --subgroup-size"
        return None

    def _compile(self, trial: Trial, planned: Planned) -> Observation:
        match seen := self._start(trial, planned, compile_only=True):
            case Answer():
                return Compiled()
            case Crashed():
                return _in_phase(seen, Phase.COMPILING, trial)
        return seen

    def _run(self, trial: Trial, planned: Planned) -> Observation:
        match seen := self._start(trial, planned, compile_only=False):
            case Answer(status="compiled"):
                raise UnsupportedError(seen.reason or "it only compiled the module")
            case Answer():
                return self._produced(planned, seen)
            case Crashed() if not self.can_compile_only:
                # Its candidates will be run too, so they must be safe to run.
                return attrs.evolve(seen, phase=Phase.RUNNING)
            case Crashed(phase=None):
                finished = trial.last
                if not isinstance(compiled := self._compile(trial, planned), Compiled):
                    return compiled
                trial.last = finished
                return _in_phase(seen, Phase.RUNNING, trial)
        return seen

    def _produced(self, planned: Planned, answer: Answer) -> Produced:
        if answer.status == "undefined":
            raise UnsupportedError(f"it finds the module undefined: {excerpt(answer.reason or '')}")
        size = answer.subgroup_size
        if size not in (None, self._subgroup_size) and _needs_subgroup_size(planned):
            raise UnsupportedError(
                f"its subgroups have {size} invocations, and --subgroup-size says "
                f"{self._subgroup_size}"
            )
        contents = contents_in(answer, planned, self._subgroup_size)
        return Produced(outputs_in(planned, contents, self._tolerance))

    def _start(
        self, trial: Trial, planned: Planned, compile_only: bool
    ) -> Answer | Crashed | Inconclusive:
        command, printed = self._command_for(trial, planned, compile_only), b""
        # A trial keeps only the ends of a long output, and an image is long.
        path = trial.tmp.with_name("answer.json")
        finished = trial.run([SHELL, "-c", f"exec >{shlex.quote(str(path))}; {command}"])
        if path.is_file():
            with path.open("rb") as file:
                printed = file.read(MAX_ANSWER_BYTES + 1)
        try:
            answer = parse_answer(printed)
        except MalformedError as error:
            text = printed[-_SHOWN_BYTES:].replace(os.fsencode(trial.tmp.parent), b"<scratch>")
            trial.last = attrs.evolve(finished, stdout=text.decode(errors="replace"))
            if failure := failure_of(self.name, trial.last):
                return failure
            shown = excerpt(trial.last.stdout or trial.last.stderr, 100)
            raise MalformedError(f"{error}\n{shown}".rstrip()) from None
        self._reported_device = answer.device or self._reported_device
        if answer.status == "undefined":  # `shrink run` has compiled it, and exits with 7.
            return answer
        return answer.failure() or failure_of(self.name, finished) or answer

    def _command_for(self, trial: Trial, planned: Planned, compile_only: bool) -> str:
        """Writes the files that the command names."""
        # The plan's module is not the trial's if it is a tool's output or a recording's original.
        files: dict[str, tuple[str, Callable[[], bytes]]] = {
            _MODULE: ("module.spv", lambda: planned.plan.code),
            _INPUTS: ("module-inputs.json", lambda: inputs_json(inputs_for(planned))),
            _JOB: ("job.json", lambda: job_json(planned, compile_only)),
        }
        values = {_COMPILE_ONLY: "--compile-only" * compile_only}
        for placeholder in self._placeholders & files.keys():
            name, contents = files[placeholder]
            with writing(path := trial.tmp.with_name(name)):
                path.write_bytes(contents())
            values[placeholder] = str(path)
        return filled(self._command, values)


def _needs_subgroup_size(planned: Planned) -> bool:
    """In other stages, the interpreter assumes nothing of subgroups."""
    return planned.plan.stage == COMPUTE and depends_on_subgroups(planned)


def _in_phase(crash: Crashed, phase: Phase, trial: Trial) -> Crashed:
    """As for a driver, the phase tells two silent failures apart."""
    is_silent = crash.signature in (HANG, trial.last.signal_name)
    signature = crash.signature + f" while {phase}" * is_silent
    return attrs.evolve(crash, signature=signature, phase=phase)
