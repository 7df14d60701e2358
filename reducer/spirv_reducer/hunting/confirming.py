"""Ruling out false alarms: a wrong command, a flaky failure, and a program that is at fault."""

import textwrap
from collections.abc import Sequence

import attrs

from spirv_fuzzer.generation import MIN_SIZE, generate
from spirv_ir import from_text, to_binary
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.failure import Failure, NoFailure
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.reducing import possible_targets
from spirv_reducer.hunting.constant_indices import is_fair_complaint
from spirv_reducer.hunting.programs import Recipe, Shader
from spirv_reducer.hunting.tester import UNDEFINED, Tester, open_tester
from spirv_reducer.options import Options
from spirv_reducer.targets.target import Cause, Inconclusive, Phase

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
# Some tools fail on a shader that does nothing, and a frequent bug hits every generated one.
_STORING_SHADER = """\
; Version: 1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%int = OpTypeInt 32 1
%zero = OpConstant %int 0
%block = OpTypeStruct %int
%block_pointer = OpTypePointer Uniform %block
%int_pointer = OpTypePointer Uniform %int
%buffer = OpVariable %block_pointer Uniform
%main = OpFunction %void None %function
%entry = OpLabel
%member = OpAccessChain %int_pointer %buffer %zero
OpStore %member %zero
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
    targets: list[str]
    """The names of what is under test, which only the machines that run it can tell."""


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


NOT_REPEATED = Dismissed("its failure did not come again in a new process")


def find_control(shaders: Sequence[Shader], options: Options) -> Control:
    """Raises `UsageError` if even the simplest programs fail."""
    simple = [
        *(to_binary(from_text(text)) for text in (_SIMPLEST_SHADER, _STORING_SHADER)),
        *(generate(seed, MIN_SIZE) for seed in range(_GENERATED_CONTROLS)),
    ]
    problems, hangs = [], 0
    with open_tester(options) as tester:
        for seed, case in enumerate([*map(Case, simple), *(each.case for each in shaders)]):
            found = tester.attempt(case, seed)
            if isinstance(found, NoFailure) or (
                isinstance(found, Inconclusive) and found.cause is Cause.NOT_COMPARED
            ):
                targets = possible_targets(options, tester.device)
                return Control(case, seed, tester.last.seconds, seed < len(simple), targets)
            problems.append(_explained("no shader passes, not even an empty one", found, tester))
            if (hangs := hangs + tester.last.timed_out) >= _MOST_HANGS:
                break
    raise UsageError(problems[0])


def confirm(
    recipe: Recipe, signature: str, control: Control, options: Options
) -> Confirmed | Dismissed:
    program, earlier = recipe.make(), Failure(signature)
    case = program.case
    if is_fair_complaint(signature, case.module):
        return Dismissed(CONSTANT_INDEX)
    with open_tester(options) as tester:
        if tester.validator and tester.validator(case.module):
            return Dismissed("spirv-val rejects it")
        found = tester.attempt(case, recipe.seed, recipe.shader)
        if not (isinstance(found, Failure) and found.same_as(earlier)):
            return Dismissed(found.summary) if isinstance(found, Inconclusive) else NOT_REPEATED
        if dismissed := _fault_of_command(tester, control, recipe.seed, earlier):
            return dismissed
        status = tester.references_for(case, recipe.seed, recipe.shader).interpreter.start.status
    if status == "undefined":
        return Dismissed(UNDEFINED.summary)
    if status != "defined" and (found.phase is Phase.RUNNING or found.is_wrong_result):
        return Dismissed("the interpreter cannot tell whether it is defined")
    comes_from_running = options.run is not None and (found.is_wrong_result or found.is_hang)
    return Confirmed(program.files(), comes_from_running and status == "defined")


def _fault_of_command(
    tester: Tester, control: Control, seed: int, failure: Failure
) -> Dismissed | None:
    """The options that `{seed}` picks may be wrong for any input, or the tool may be gone."""
    found = tester.attempt(control.case, seed)
    if not (isinstance(found, Failure) and found.same_as(failure)):
        return None
    found = tester.attempt(control.case, control.seed)
    if isinstance(found, Failure) and found.same_as(failure):
        return Dismissed(_explained("a shader that passed now fails", found, tester), is_fatal=True)
    return Dismissed(f"the command fails in this way on any shader: {failure.signature}")


def _explained(problem: str, found: Failure | Inconclusive, tester: Tester) -> str:
    cause = found.signature if isinstance(found, Failure) else found.summary
    lines = [f"{problem}, so the command or the device must be at fault ({cause})"]
    if tester.last.timed_out:
        lines.append("If it needs longer, give it a --timeout.")
    return "\n".join([*lines, textwrap.indent(tester.last.output, "    ")]).rstrip()
