"""Running one shader of a script, on the interpreter or on a device."""

from collections.abc import Callable, Collection
from enum import StrEnum

import attrs
import numpy as np

from spirv_execution.interface.outputs import Output
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import DEFAULT_BUDGET, Definedness, Execution, Expected
from spirv_execution.interpreter.both_ways import narrowed
from spirv_execution.interpreter.expected import exactly
from spirv_ir import Op
from spirv_ir.enums import BuiltIn
from spirv_reducer.amber.data_types import Array
from spirv_reducer.amber.script import Script, Shader
from spirv_reducer.amber.shaders import compiled
from spirv_reducer.options import Options
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.references.interpreter import (
    conditions_for,
    execution_of,
    for_device,
    unrun,
    why_not_run,
)
from spirv_reducer.targets.target import (
    LONGEST_HANG,
    Crashed,
    Executor,
    Inconclusive,
    Observation,
    Produced,
)
from spirv_reducer.targets.validator import Validator

_DISCARDING = (Op.Kill, Op.TerminateInvocation, Op.DemoteToHelperInvocation)


class Ending(StrEnum):
    RAN = "ran"
    COMPILED = "compiled"
    """That was all that the options asked for."""
    UNSUPPORTED = "unsupported"
    UNDEFINED = "undefined"
    FAILED = "failed"
    """The device crashed, hung or refused the module."""


@attrs.frozen(eq=False)
class StageResult:
    ending: Ending
    reason: str = ""
    outputs: dict[str, tuple[Expected, Array]] = attrs.Factory(dict)
    """Each output, and which of its scalars the shader may have written."""
    uses_subgroups: bool = False
    nominal: dict[str, bytes] = attrs.Factory(dict)
    """The interpreter's own values, where `outputs` has the middles of their bounds."""


class StageRunner:
    def __init__(
        self,
        script: Script,
        options: Options,
        executor: Executor | None,
        warn: Callable[[str], None],
    ) -> None:
        self._script, self._options, self._warn = script, options, warn
        self.executor = executor
        device = executor.device if executor else None
        self._conditions = conditions_for(executor, is_for_tool=False)
        self._validator = Validator.chosen(options, device)
        self._modules: dict[str, bytes] = {}
        if options.validate and not self._validator:
            warn("spirv-val is not installed, so the shaders were not validated")

    def module(self, shader: Shader) -> bytes:
        """Raises `UsageError` if the shader does not compile, or is invalid."""
        if shader.name not in self._modules:
            module = compiled(self._script, shader, self._options.target_env)
            if self._validator and (complaint := self._validator(module)):
                name = f"{shader.name} ({self._script.file}:{shader.line})"
                self._warn(self._validator.excuse(name, complaint, self.executor is not None))
            self._modules[shader.name] = module
        return self._modules[shader.name]

    def run(self, planned: Planned, obstacle: str, blank: Collection[str] = ()) -> StageResult:
        """With an `obstacle` the shader does not run, but a device still compiles it.

        `blank` names the attachments in which the script has the plan's background.
        """
        if self._options.compile_only:
            return self._compile(planned, StageResult(Ending.COMPILED))
        if obstacle:
            return self._compile(planned, StageResult(Ending.UNSUPPORTED, obstacle))
        execution = execution_of(planned, self._conditions, self._options.budget)
        if execution.status is Definedness.UNDEFINED:
            return self._compile(planned, StageResult(Ending.UNDEFINED, execution.reason))
        if self.executor:
            return self._on_device(planned, execution, blank)
        if execution.status is Definedness.UNSUPPORTED:
            return StageResult(Ending.UNSUPPORTED, execution.reason)
        nominal = {each.name: each.output.data for each in execution.outputs}
        execution = narrowed(planned, execution, self._options.budget or DEFAULT_BUDGET)
        assert execution.coverage
        written, is_certain = execution.coverage.written, execution.coverage.is_certain
        outputs = {
            each.name: (each, written[each.name] | ~(each.compared | is_certain))
            for each in execution.outputs
        }
        return StageResult(Ending.RAN, "", outputs, execution.uses_subgroups, nominal)

    def _compile(self, planned: Planned, unless_it_fails: StageResult) -> StageResult:
        seen = self._observe(unrun(planned)) if self.executor else None
        is_asked = unless_it_fails.ending is Ending.COMPILED
        if isinstance(seen, Crashed) or (is_asked and isinstance(seen, Inconclusive)):
            return _failure(seen)
        return unless_it_fails

    def _on_device(
        self, planned: Planned, execution: Execution, blank: Collection[str]
    ) -> StageResult:
        safe = for_device(planned, execution, self._options.run_unverified)
        seen = self._observe(safe)
        if isinstance(seen, Crashed | Inconclusive):
            return _failure(seen)
        if not isinstance(seen, Produced):
            reason = f"it {why_not_run(planned, execution, self.executor)}"
            return StageResult(Ending.UNSUPPORTED, reason)
        outputs = {
            each.name: _as_seen(each, planned, execution, each.name in blank)
            for each in seen.outputs
        }
        return StageResult(Ending.RAN, "", outputs, execution.uses_subgroups)

    def _observe(self, planned: Planned) -> Observation:
        assert self.executor
        with lone_trial(planned.plan.code, LONGEST_HANG) as trial:
            return self.executor.observe(trial, lambda: planned)


def _failure(seen: Crashed | Inconclusive) -> StageResult:
    if isinstance(seen, Crashed):
        return StageResult(Ending.FAILED, seen.signature)
    return StageResult(Ending.UNSUPPORTED, seen.summary)


def _as_seen(
    output: Output, planned: Planned, execution: Execution, was_blank: bool
) -> tuple[Expected, Array]:
    """A device's output. It is exact, unless the device was given a guess for an open input."""
    seen = exactly(output)
    meant = next((each for each in execution.outputs if each.name == output.name), None)
    is_known = meant.compared if meant else ~seen.compared
    is_guessed = any(np.isinf(errors).any() for errors in planned.input_errors.values())
    compared, written = is_known if is_guessed else seen.compared, seen.compared
    image = planned.plan.attachments.get(output.name)
    if image and not was_blank and _may_discard(planned):
        # The device drew on the plan's background, and not on what the script has there. Only the
        # interpreter can tell whether a pixel of that colour was discarded or written.
        pixels = np.frombuffer(output.data, np.uint8).reshape(-1, len(image.background))
        is_blank = (pixels == np.frombuffer(image.background, np.uint8)).all(axis=1)
        channels = len(written) // len(pixels)
        is_told = is_known.reshape(-1, channels).any(axis=1)
        compared = compared & (~is_blank | is_told).repeat(channels)
        meant_written = (
            execution.coverage.written[output.name] if meant and execution.coverage else False
        )
        written = (~is_blank).repeat(channels) | meant_written
    return attrs.evolve(seen, compared=compared, signed_zeros=True), written


def _may_discard(planned: Planned) -> bool:
    has_mask = BuiltIn.SampleMask in planned.interface.built_in_outputs
    return has_mask or any(each.opcode in _DISCARDING for each in planned.module.walk())
