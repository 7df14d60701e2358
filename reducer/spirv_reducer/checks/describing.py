"""A failure in words, for summaries and reports."""

from pathlib import Path

from spirv_reducer.checks.failure import Culprit, Failure, Reference
from spirv_reducer.references.references import References
from spirv_reducer.targets.command import Command
from spirv_reducer.targets.programs import programs_of
from spirv_reducer.targets.target import Executor, Phase, Target
from spirv_reducer.targets.tool import Tool


def describe(failure: Failure, target: Target, references: References) -> str:
    if isinstance(target, Executor):
        return _on_executor(failure, target.name, references.second)
    if isinstance(target, Command) and (target.compares or target.match is not None):
        unlike = f"{'the same ' * references.options.exact}output that differs from the original's"
        parts = [unlike] * target.compares + [f"a match for {target.match}"] * bool(target.match)
        return f"{target.name} prints {', with '.join(parts)}"
    signature, tool = failure.signature, target.name
    on = f" on {references.executor.name}" if references.executor else ""
    if failure.phase is not Phase.RUNNING:
        return f"{tool} fails with: {signature}"
    if failure.culprit is Culprit.DRIVER:
        return f"{signature}{on} for the output of {tool}, which the interpreter finds right"
    if failure.culprit is Culprit.UNKNOWN:
        return f"{signature}{on} after {tool}; the tool or the driver may be to blame"
    return f"{signature} from {tool}" + f",{on} too" * bool(on and failure.is_wrong_result)


def culprit_name(failure: Failure, target: Target, references: References) -> str | None:
    culprit, executor, second = failure.culprit, references.executor, references.second
    if culprit is Culprit.NOBODY:
        return "Not a driver bug"
    if executor and second and culprit is Culprit.UNKNOWN:
        return f"{executor.name} or {second.name}"
    suspects = []
    if isinstance(target, Tool) and culprit is not Culprit.DRIVER:
        # Of a chain of programs, nothing shows which one is at fault.
        suspects = [Path(word).name for word in programs_of(target.name).executables]
    if executor and culprit is not Culprit.TOOL:
        suspects.append(executor.name.partition(" (")[0])
    return " + ".join(suspects) or None


def _on_executor(failure: Failure, name: str, second: Executor | None) -> str:
    if second and failure.reference is Reference.SECOND_DRIVER:
        return f"{name} and {second.name} give different results"
    if second and failure.is_wrong_result:
        return f"{failure.signature} on {name}, where {second.name} agrees with the interpreter"
    blameless = ", which is not to blame" * (failure.culprit is Culprit.NOBODY)
    return f"{failure.signature} on {name}{blameless}"
