"""Running a script's commands in order, and checking each EXPECT."""

from collections.abc import Callable
from enum import StrEnum

import attrs

from spirv_reducer.amber.expectations import Checked, OutsideError, Verdict, check, is_met
from spirv_reducer.amber.script import Expect, Run, Script, ScriptError
from spirv_reducer.amber.stages import Ending, StageRunner
from spirv_reducer.amber.state import State
from spirv_reducer.options import Options
from spirv_reducer.targets.target import Executor


class Conclusion(StrEnum):
    PASSED = "passed"
    MET = "met"
    """The interpreter passes, but a correct driver may not."""
    FAILED = "failed"
    UNDECIDED = "undecided"
    UNDEFINED = "undefined"


@attrs.frozen
class Ran:
    line: int
    pipeline: str
    ending: Ending
    reason: str = ""


@attrs.frozen
class ScriptResult:
    steps: list[Ran | Checked]
    """Each RUN and EXPECT in order, up to a RUN that is undefined or makes the device fail."""
    uses_subgroups: bool = False

    @property
    def runs(self) -> list[Ran]:
        return [each for each in self.steps if isinstance(each, Ran)]

    @property
    def expectations(self) -> list[Checked]:
        return [each for each in self.steps if isinstance(each, Checked)]

    @property
    def conclusion(self) -> Conclusion:
        endings = {each.ending for each in self.runs}
        verdicts = {each.verdict for each in self.expectations}
        if Verdict.FAILS in verdicts or Ending.FAILED in endings:
            return Conclusion.FAILED
        if Ending.UNDEFINED in endings:
            return Conclusion.UNDEFINED
        undecided = [each for each in self.expectations if each.verdict is Verdict.UNDECIDED]
        if Ending.UNSUPPORTED in endings or not all(each.is_met for each in undecided):
            return Conclusion.UNDECIDED
        return Conclusion.MET if undecided else Conclusion.PASSED


def run_script(
    script: Script,
    options: Options,
    executor: Executor | None = None,
    warn: Callable[[str], None] = lambda _: None,
) -> ScriptResult:
    """Raises `UsageError` for a shader that is invalid, or an EXPECT outside its buffer."""
    state = State(script, StageRunner(script, options, executor, warn))
    steps: list[Ran | Checked] = []
    uses_subgroups, is_interpreted = False, executor is None
    for command in script.commands:
        if isinstance(command, Run):
            result = state.run(command)
            steps.append(Ran(command.line, command.pipeline.name, result.ending, result.reason))
            uses_subgroups |= result.uses_subgroups
            is_interpreted &= result.ending is Ending.RAN
            if result.ending in (Ending.UNDEFINED, Ending.FAILED):
                break
        elif not isinstance(command, Expect):
            state.apply(command)
        elif not options.compile_only:
            try:
                checked = check(command, state.memory)
            except OutsideError as error:
                raise ScriptError(script.file, command.line, str(error)) from None
            if checked.verdict is Verdict.UNDECIDED and is_interpreted:
                checked = attrs.evolve(checked, is_met=is_met(command, state.memory))
            steps.append(checked)
    return ScriptResult(steps, uses_subgroups)
