"""Ruling out false alarms: a wrong command, a flaky failure, and a program that is at fault."""

import textwrap
from collections.abc import Sequence

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.vulkan.protocol import RUNNING
from spirv_fuzzer.generation import MIN_SIZE, generate
from spirv_ir import from_text, to_binary
from spirv_reducer.case.loading import Case
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.checks.signature import HANG, WRONG_OUTPUTS
from spirv_reducer.engine.settings import Settings
from spirv_reducer.errors import UsageError
from spirv_reducer.hunting.constant_indices import is_fair_complaint
from spirv_reducer.hunting.programs import Recipe, Shader
from spirv_reducer.hunting.tester import UNDEFINED, Attempt, Tester, open_tester

NOT_REPEATED = "its failure did not come again in a new process"
CONSTANT_INDEX = "it has a constant index out of bounds, which a tool may refuse"
_SIMPLEST_SHADER = """\
; Version: 1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%function = OpTypeFunction %void
%main = OpFunction %void None %function
%entry = OpLabel
OpReturn
OpFunctionEnd"""
_GENERATED_CONTROLS = 3
_MOST_HANGS = 2


@attrs.frozen
class Control:
    """A program that passes. While it does, the command works."""

    case: Case
    seed: int
    seconds: float
    is_generated: bool


@attrs.frozen
class Confirmed:
    files: dict[str, bytes]
    keeps_defined: bool
    """Whether a command's failure would mean nothing in an undefined module."""


@attrs.frozen
class Dismissed:
    reason: str
    is_fatal: bool = False
    """Whether the command has stopped working."""


def find_control(shaders: Sequence[Shader], settings: Settings, choice: CheckChoice) -> Control:
    """Raises `UsageError` if even the simplest programs fail."""
    simple = [to_binary(from_text(_SIMPLEST_SHADER))]
    simple += (generate(seed, MIN_SIZE) for seed in range(_GENERATED_CONTROLS))
    attempts = []
    with open_tester(choice, settings) as tester:
        for seed, case in enumerate([*map(Case, simple), *(each.case for each in shaders)]):
            attempts.append(tester.attempt(case, seed))
            if attempts[-1].has_passed:
                return Control(case, seed, attempts[-1].seconds, seed < len(simple))
            if sum(each.signature == HANG for each in attempts) >= _MOST_HANGS:
                break
    raise UsageError(_explained("no shader passes, not even an empty one", attempts[0]))


def confirm(
    recipe: Recipe, signature: str, control: Control, settings: Settings, choice: CheckChoice
) -> Confirmed | Dismissed:
    program = recipe.make()
    case = program.case
    if is_fair_complaint(signature, case.module):
        return Dismissed(CONSTANT_INDEX)
    with open_tester(choice, settings) as tester:
        validator = tester.validator_for(choice.build(case))
        if validator and validator(case.module):
            return Dismissed("spirv-val rejects it")
        attempt = tester.attempt(case, recipe.seed)
        if attempt.signature != signature:
            return Dismissed(attempt.passed_over or NOT_REPEATED)
        if dismissed := _fault_of_command(tester, control, recipe.seed, signature):
            return dismissed
    comes_from_running = choice.run is not None and signature in (*WRONG_OUTPUTS, HANG)
    status = _definedness(case, only_default_inputs=attempt.phase == RUNNING)
    if status == "undefined":
        return Dismissed(UNDEFINED)
    if status != "defined" and (attempt.phase == RUNNING or signature in WRONG_OUTPUTS):
        return Dismissed("the interpreter cannot tell whether it is defined")
    return Confirmed(program.files(), comes_from_running and status == "defined")


def _fault_of_command(
    tester: Tester, control: Control, seed: int, signature: str
) -> Dismissed | None:
    """The options that `{seed}` picks may be wrong for any input, or the tool may be gone."""
    if tester.attempt(control.case, seed).signature != signature:
        return None
    usual = tester.attempt(control.case, control.seed)
    if usual.signature == signature:
        return Dismissed(_explained("a shader that passed now fails", usual), is_fatal=True)
    return Dismissed(f"the command fails in this way on any shader: {signature}")


def _definedness(case: Case, only_default_inputs: bool) -> str:
    """The interpreter's status for a program, on the inputs that suit it best."""
    from spirv_reducer.checks.defined_inputs import defined_reference
    from spirv_reducer.checks.reference import Reference

    feed = Feed(uniforms_in(case.facts), None)
    reference = Reference(case.module, feed)
    if reference.start.status != "undefined" or only_default_inputs:
        return reference.start.status
    found = defined_reference(case.module, feed, reference.subgroup_size)
    return "defined" if found else "undefined"


def _explained(problem: str, attempt: Attempt) -> str:
    cause = attempt.signature or attempt.passed_over
    lines = [f"{problem}, so the command or the device must be at fault ({cause})"]
    if attempt.signature == HANG:
        lines.append("If it needs longer, give it a --timeout.")
    return "\n".join([*lines, textwrap.indent(attempt.output, "    ")]).rstrip()
