"""Running small shaders on the interpreter, and many modules on a driver in few processes."""

import re
import resource
import subprocess
from collections import defaultdict
from pathlib import Path

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.outputs import outputs_in
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import interpret
from spirv_execution.vulkan.driver import ask
from spirv_execution.vulkan.jobs import contents_from, jobs_for
from spirv_ir import from_text, to_binary, to_text
from tests.support.drivers import device_of
from tests.support.glsl import compile_glsl

DATA = Path(__file__).parents[1] / "data" / "interpreter"

_JOBS_PER_CHILD = 25
_CPU_SECONDS_PER_CHILD = 10
_EXTENSIONS = (
    "GL_EXT_shader_explicit_arithmetic_types",
    "GL_EXT_demote_to_helper_invocation",
    "GL_KHR_shader_subgroup_arithmetic",
    "GL_KHR_shader_subgroup_ballot",
    "GL_KHR_shader_subgroup_clustered",
    "GL_KHR_shader_subgroup_quad",
    "GL_KHR_shader_subgroup_shuffle",
    "GL_KHR_shader_subgroup_shuffle_relative",
    "GL_KHR_shader_subgroup_vote",
)
_HEADER = "#version 450\n" + "".join(f"#extension {name} : enable\n" for name in _EXTENSIONS)
_BUFFER = "layout(binding = 0) buffer Data { int i[8]; float f[8]; };"
_COLOUR = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;"
_ASSEMBLY = """
OpCapability Shader
{capabilities}
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %data
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %array ArrayStride 4
OpMemberDecorate %block 0 Offset 0
OpDecorate %block Block
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
{decorations}
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%ivec2 = OpTypeVector %int 2
%zero = OpConstant %int 0
%one = OpConstant %int 1
%two = OpConstant %int 2
%most = OpConstant %int 2147483647
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%undef = OpUndef %int
%array = OpTypeArray %int %two
%block = OpTypeStruct %array
%to_block = OpTypePointer StorageBuffer %block
%to_int = OpTypePointer StorageBuffer %int
%data = OpVariable %to_block StorageBuffer
{declarations}
%main = OpFunction %void None %signature
%entry = OpLabel
{body}
%out = OpAccessChain %to_int %data %zero %zero
OpStore %out %result
OpReturn
OpFunctionEnd
"""


def planned(data, **inputs):
    return plan_for(data, Feed({}, Inputs(**inputs)))


def compute(body, declarations="", *, i=(), f=(), local_size=1, **inputs):
    """A shader with the buffer arrays `i` and `f`, which start with these values and then zeros."""
    source = f"layout(local_size_x = {local_size}) in; {_BUFFER} {declarations}"
    data = compile_glsl("comp", f"{_HEADER}{source}\nvoid main() {{ {body} }}")
    values = (*i, *[0] * (8 - len(i)), *f, *[0] * (8 - len(f)))
    return planned(data, buffers={(0, 0, 0): values}, **inputs)


def fragment(body, declarations="", size=(4, 4)):
    """A shader with the input `uv` and the output `colour`."""
    source = f"{_HEADER}{_COLOUR} {declarations}\nvoid main() {{ {body} }}"
    return planned(compile_glsl("frag", source), size=size)


def vertex(body, declarations=""):
    return planned(compile_glsl("vert", f"{_HEADER}{declarations}\nvoid main() {{ {body} }}"))


def assembly(body, declarations="", decorations="", capabilities=""):
    """A compute shader that stores the `%result` of `body` in the first of two integers."""
    return planned(to_binary(from_text(_ASSEMBLY.format(**locals()), (1, 4))))


def with_replaced(shader, pattern, replacement, most=0):
    """The shader after a substitution in its assembly, for what GLSL cannot say."""
    text, count = re.subn(pattern, replacement, to_text(shader.module), count=most)
    assert count
    return planned(to_binary(from_text(text, shader.module.version)), size=shader.plan.size)


def values_of(shader):
    """The values of the first output of a shader that must be defined. None if not compared."""
    execution = interpret(shader)
    assert execution.status == "defined", execution.reason
    expected = execution.outputs[0]
    return [v if c else None for v, c in zip(expected.values(), expected.compared, strict=True)]


def _run_child(words, pass_fds):
    with subprocess.Popen(words, pass_fds=pass_fds, stderr=subprocess.DEVNULL) as child:
        resource.prlimit(child.pid, resource.RLIMIT_CPU, (_CPU_SECONDS_PER_CHILD,) * 2)
    return child


def on_driver(driver, shaders):
    """For each shader, its outputs, or else a text that says why it did not run."""
    results, jobs, answers = {}, {}, defaultdict(list)
    for number, shader in enumerate(shaders):
        try:
            jobs[number] = jobs_for(shader, device_of(driver))
        except UnsupportedError as error:
            results[number] = str(error)
    waiting = [(number, job) for number in jobs for job in jobs[number]]
    while given := waiting[:_JOBS_PER_CHILD]:
        ending, replies = ask(_run_child, [job for _, job in given])
        for (number, _), contents in zip(given, replies.answers, strict=False):
            answers[number].append(contents)
        done = len(replies.answers)
        if not done:  # A job that fails after others gets a child of its own first.
            failure = f"failed with status {ending.returncode} while {replies.phase}"
            results[given[0][0]] = str(replies.unsupported or failure)
        waiting = [pair for pair in waiting[done:] if pair[0] not in results]
    for number in jobs.keys() - results.keys():
        shader = shaders[number]
        contents = contents_from(shader, jobs[number], answers[number])
        results[number] = outputs_in(shader, contents) if shader.plan.runs else "it is only built"
    return [results[number] for number in range(len(shaders))]
