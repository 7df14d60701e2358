"""Ruling out false alarms: a wrong command, a flaky failure, and a program that is at fault."""

import hashlib
import textwrap
from collections.abc import Sequence

import attrs

from spirv_fuzzer.generation import MIN_SIZE, generate
from spirv_ir import count_instructions, from_text, to_binary
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.failure import Culprit, Failure, NoFailure
from spirv_reducer.checks.slow_compile import SLOW_COMPILE
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.reducing import check_fingerprint, failed_target, possible_targets
from spirv_reducer.hunting.compile_times import SlowLimit
from spirv_reducer.hunting.programs import Program, Recipe, Shader
from spirv_reducer.hunting.seeded_options import options_for
from spirv_reducer.hunting.tester import UNDEFINED, Tester, open_tester
from spirv_reducer.options import Options
from spirv_reducer.targets.target import LONGEST_HANG, Cause, Inconclusive, Phase
from spirv_reducer.targets.tool import is_about_meaning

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
_CPU_SECONDS_OF_A_HANG = LONGEST_HANG
LARGEST_HANGING = 2000
"""In instructions. That time does not show that a larger program's compile never ends."""


@attrs.frozen
class Control:
    """A program that passes. While it does, the command works."""

    case: Case
    seed: int
    seconds: float
    is_generated: bool
    targets: list[str]
    """The names of what is under test, which only the machines that run it can tell."""
    build: tuple[str, str]
    """The name of all of that, and a digest that changes when it may come to support more."""
    has_memory: bool


@attrs.frozen
class Confirmed:
    files: dict[str, bytes]
    keeps_defined: bool
    """Whether a command's failure would mean nothing in an undefined module."""
    needs_inputs: bool = False
    """Whether its reduction must have the input file among `files`."""


@attrs.frozen
class Dismissed:
    reason: str
    is_fatal: bool = False
    """Whether the command has stopped working."""


NOT_REPEATED = Dismissed("its failure did not come again in a new process")
TOO_LARGE_FOR_A_HANG = Dismissed("it ran out of time, and is so large that it may only be slow")
OTHER_PROGRAM = Dismissed("its program was not saved, and its seed no longer gives that program")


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
                device, seconds = tester.device, tester.last.seconds
                targets, build = possible_targets(options, device), _build_of(options, tester)
                has_memory = device is None or device.has_memory
                return Control(case, seed, seconds, seed < len(simple), targets, build, has_memory)
            problems.append(_explained("no shader passes, not even an empty one", found, tester))
            if (hangs := hangs + tester.last.timed_out) >= _MOST_HANGS:
                break
    raise UsageError(problems[0])


def _build_of(options: Options, tester: Tester) -> tuple[str, str]:
    text = f"{check_fingerprint(options_for(options, 0))} {options.compile_only}"
    name = failed_target(options, tester.device, Culprit.UNKNOWN)
    return name, hashlib.sha256(text.encode()).hexdigest()[:16]


def confirm(
    recipe: Recipe,
    signature: str,
    control: Control,
    options: Options,
    digest: str | None = None,
    saved: Program | None = None,
) -> Confirmed | Dismissed:
    """Try the `saved` program, or else that of the recipe, if it still has this `digest`."""
    program, earlier = saved or recipe.make(), Failure(signature)
    if saved is None and digest not in (None, program.digest):
        return OTHER_PROGRAM
    case = program.case
    with open_tester(options) as tester:
        if tester.validator and tester.validator(case.module):
            return Dismissed("spirv-val rejects it")
        found = tester.attempt(case, recipe.seed, recipe.shader)
        if not (isinstance(found, Failure) and found.same_as(earlier)):
            return Dismissed(found.summary) if isinstance(found, Inconclusive) else NOT_REPEATED
        if options.has_executor and (vertex := program.linked):
            # Else its fault would be reported as that of an empty fragment shader.
            alone = tester.attempt(vertex.case, recipe.seed)
            if isinstance(alone, Failure) and alone.same_as(earlier):
                program, case, found = vertex, vertex.case, alone
        if dismissed := _fault_of_command(tester, control, recipe.seed, earlier):
            return dismissed
        status = tester.references_for(case, recipe.seed, recipe.shader).interpreter.start.status
        if status == "undefined":
            return Dismissed(UNDEFINED.summary)
        if status != "defined" and (found.phase is Phase.RUNNING or found.is_wrong_result):
            return Dismissed("the interpreter cannot tell whether it is defined")
        comes_from_running = options.run is not None and (found.is_wrong_result or found.is_hang)
        keeps_defined = comes_from_running and status == "defined"
        needs_inputs = bool(program.inputs) and (
            keeps_defined or _needs_inputs(found, tester, case, recipe.seed, options)
        )
    return Confirmed(program.files(), keeps_defined, needs_inputs)


def is_only_slow(
    recipe: Recipe, digest: str, limit: SlowLimit, options: Options
) -> bool | Dismissed:
    """Whether a compile that was cut short is far too slow, and is not to be called a hang.

    This goes by CPU time, so that a loaded machine does not turn it into a hang.
    """
    if (program := recipe.make()).digest != digest:
        return OTHER_PROGRAM

    def exceeds(limit: SlowLimit, timeout: float | None) -> bool:
        with open_tester(attrs.evolve(limit.given_to(options), timeout=timeout)) as tester:
            found = tester.attempt(program.case, recipe.seed, recipe.shader)
        return isinstance(found, Failure) and found.signature == SLOW_COMPILE

    if not exceeds(limit.for_a_finding, LONGEST_HANG):
        return False
    is_large = count_instructions(program.variant) > LARGEST_HANGING
    return is_large or not exceeds(SlowLimit(_CPU_SECONDS_OF_A_HANG, 0), None)


def _needs_inputs(found: Failure, tester: Tester, case: Case, seed: int, options: Options) -> bool:
    """A pipeline may be built from its inputs too, as from their vertex shader."""
    if options.keep_defined or found.phase is Phase.RUNNING or is_about_meaning(found.signature):
        return True
    if not options.has_executor or case.inputs is None:
        return False
    if not (case.inputs.vertex_shader or case.inputs.specialization):
        return False
    bare = tester.attempt(attrs.evolve(case, inputs=None), seed)
    return not (isinstance(bare, Failure) and bare.same_as(found))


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
