"""Compute shaders whose invocations work together."""

import re

from spirv_execution.interpreter import interpret
from spirv_ir import from_binary, from_text, to_binary, to_text
from tests.support.glsl import compile_glsl
from tests.support.interpreting import planned

_EXTENSIONS = (
    "GL_KHR_memory_scope_semantics",
    "GL_EXT_subgroup_uniform_control_flow",
    *(
        f"GL_KHR_shader_subgroup_{name}"
        for name in ("arithmetic", "ballot", "clustered", "quad", "shuffle", "shuffle_relative")
    ),
)
_SOURCE = """#version 450
{header}
#define INVOCATION gl_ScopeInvocation
#define SUBGROUP gl_ScopeSubgroup
#define WORKGROUP gl_ScopeWorkgroup
#define DEVICE gl_ScopeDevice
#define BUFFER gl_StorageSemanticsBuffer
#define SHARED gl_StorageSemanticsShared
#define IMAGE gl_StorageSemanticsImage
#define ACQUIRE gl_SemanticsAcquire
#define RELEASE gl_SemanticsRelease
#define BOTH gl_SemanticsAcquireRelease
#define AVAILABLE gl_SemanticsMakeAvailable
#define VISIBLE gl_SemanticsMakeVisible
#define n gl_LocalInvocationIndex
layout(local_size_x = {size[0]}, local_size_y = {size[1]}) in;
layout(binding = 0) buffer Out {{ uint o[32]; }};
layout(binding = 1) {qualifier} buffer Data {{ uint c, d, a[32]; }};
shared uint s[32], counter;
{declarations}
void main() {attributes} {{ {body} }}
"""


def kernel(
    body,
    declarations="",
    *,
    qualifier="",
    size=(4, 1),
    workgroups=1,
    vulkan_model=False,
    environment="vulkan1.1",
    attributes="",
    edit=None,
):
    """A shader on zeros, with the output `o`, the buffer of `c`, `d` and `a`, and the shared `s`.

    `edit` is a pattern and what replaces it in the assembly, for what GLSL cannot say.
    """
    header = "#pragma use_vulkan_memory_model\n" * vulkan_model
    header += "".join(f"#extension {name} : enable\n" for name in _EXTENSIONS)
    data = compile_glsl("comp", _SOURCE.format(**locals()), environment)
    if edit:
        module = from_binary(data)
        text, count = re.subn(*edit, to_text(module))
        assert count, to_text(module)
        data = to_binary(from_text(text, module.version))
    return planned(data, fill=0, workgroups=(workgroups, 1, 1))


def verdict(shader, **options):
    """The rule that a shader breaks, or else "defined" or "unsupported"."""
    execution = interpret(shader, **options)
    assert "malformed" not in execution.reason
    return execution.rule if execution.status == "undefined" else execution.status


def compared(shader, output=0, **options):
    """The values of an output of a shader that must be defined. None if not compared."""
    execution = interpret(shader, **options)
    assert execution.status == "defined", execution.reason
    expected = execution.outputs[output]
    return [v if c else None for v, c in zip(expected.values(), expected.compared, strict=True)]
