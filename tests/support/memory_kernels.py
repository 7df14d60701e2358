"""Kernels that use buffers in several views, through addresses, or out of bounds."""

from spirv_execution.interface.outputs import outputs_in
from spirv_execution.interpreter import interpret, mismatches
from spirv_execution.vulkan.jobs import contents_from, jobs_for
from spirv_execution.vulkan.protocol import MODULE_GIVEN
from tests.support.drivers import ask_child, device_of
from tests.support.glsl import compile_glsl
from tests.support.interpreting import planned

_EXTENSIONS = (
    *("buffer_reference2", "buffer_reference_uvec2", "nonuniform_qualifier", "shared_memory_block"),
    *("shader_explicit_arithmetic_types", "shader_atomic_float", "shader_atomic_float2"),
    *("shader_atomic_int64", "samplerless_texture_functions"),
)
_HEADER = "#version 450\n" + "".join(f"#extension GL_EXT_{name} : enable\n" for name in _EXTENSIONS)


def source(body, declarations, size=1):
    """A shader with the output `o`, in which `n` is the invocation's number."""
    return (
        f"{_HEADER}#define n gl_GlobalInvocationID.x\nlayout(local_size_x = {size}) in;\n"
        f"layout(binding = 0) buffer Out {{ uint o[4]; }};\n{declarations}\n"
        f"void main() {{ {body} }}"
    )


def kernel(body, declarations, size=1, buffers=None, **inputs):
    """`o` starts with zeros. `buffers` has values by binding, or by their whole slot."""
    given = {n if isinstance(n, tuple) else (0, n, 0): v for n, v in (buffers or {}).items()}
    data = compile_glsl("comp", source(body, declarations, size), "vulkan1.2")
    return planned(data, buffers={(0, 0, 0): (0, 0, 0, 0), **given}, **inputs)


def assert_agreement(driver, shaders, monkeypatch):
    """Each shader is defined, the driver agrees, and the validation layer has nothing to say."""
    device = device_of(driver)
    monkeypatch.setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
    jobs = [jobs_for(shader, device)[:1] for shader in shaders]
    ending, replies = ask_child([each for (each,) in jobs])
    assert ending.stdout + ending.stderr.replace(MODULE_GIVEN, "") == ""
    for number, (shader, own, answer) in enumerate(
        zip(shaders, jobs, replies.answers, strict=True)
    ):
        execution = interpret(shader, subgroup_size=device.subgroup_size)
        assert execution.status == "defined", (number, execution.reason)
        outputs = outputs_in(shader, contents_from(shader, own, [answer]))
        assert [each.name for each in outputs] == [each.name for each in execution.outputs]
        assert list(map(str, mismatches(execution, outputs))) == [], number
