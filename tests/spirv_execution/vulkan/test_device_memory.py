"""Buffers and images in a device's own memory. Lavapipe has none, so the child is told it has."""

import os
from collections import defaultdict

import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.planning import plan_for
from spirv_execution.vulkan.jobs import jobs_for
from spirv_execution.vulkan.protocol import MODULE_GIVEN
from tests.support.drivers import ask_child, device_of
from tests.support.glsl import shader_file
from tests.support.memory_kernels import kernel

pytestmark = pytest.mark.needs("vulkan", "glslangValidator")

LOCAL, MAPPABLE = 0b001, 0b110
# Every type is lavapipe's only one underneath. Each binding is logged with its type's flags.
PATCH = """\
import sys
if "spirv_execution.vulkan.serve" in sys.orig_argv:
    from types import SimpleNamespace
    import vulkan as vk
    types, flags, usage, real = {types}, {{}}, {{}}, dict(vars(vk))

    def wrap(name):
        return lambda new: setattr(vk, name, lambda *words: new(real[name], *words)) or new

    def log(*words):
        with open({log!r}, "a") as file:
            print(*words, file=file)

    @wrap("vkGetPhysicalDeviceMemoryProperties")
    def _(old, physical):
        listed = [SimpleNamespace(propertyFlags=each) for each in types]
        return SimpleNamespace(memoryTypeCount=len(types), memoryTypes=listed)

    @wrap("vkGetPhysicalDeviceProperties")
    def _(old, physical):
        found = old(physical)
        if {is_discrete}:
            found.obj.deviceType = vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
        return found

    @wrap("vkGetBufferMemoryRequirements")
    @wrap("vkGetImageMemoryRequirements")
    def _(old, *words):
        return SimpleNamespace(size=old(*words).size, memoryTypeBits=-1)

    @wrap("vkAllocateMemory")
    def _(old, device, info, allocator):
        wanted, info.memoryTypeIndex = types[info.memoryTypeIndex], 0
        flags[memory := old(device, info, allocator)] = wanted
        return memory

    @wrap("vkMapMemory")
    def _(old, device, memory, *words):
        assert flags[memory] & vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT
        return old(device, memory, *words)

    @wrap("vkCreateBuffer")
    def _(old, device, info, allocator):
        usage[buffer := old(device, info, allocator)] = info.usage
        return buffer

    @wrap("vkBindBufferMemory")
    def _(old, device, buffer, memory, offset):
        transfers = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
        log("staging" if usage[buffer] == transfers else "buffer", flags[memory])
        return old(device, buffer, memory, offset)

    @wrap("vkBindImageMemory")
    def _(old, device, image, memory, offset):
        log("image", flags[memory])
        return old(device, image, memory, offset)
"""
NODE = """layout(buffer_reference) buffer Node { uint v[2]; };
    layout(binding = 1) buffer Holder { uint first; Node node; };"""


def jobs():
    small = Feed({}, Inputs(size=(4, 4)))
    names = ("buffers.comp", "images.comp", "outputs.vert")
    shaders = [plan_for(shader_file(name), small) for name in names]
    shaders.append(kernel("o[0] = node.v[1] + first; node.v[0] += 5;", NODE))
    return [job for each in shaders for job in jobs_for(each, device_of("debian-lavapipe"))]


@pytest.mark.parametrize(
    ("types", "is_discrete", "of_buffers", "of_images"),
    [
        ([0, LOCAL | MAPPABLE, MAPPABLE, LOCAL], False, LOCAL, LOCAL),
        ([MAPPABLE, LOCAL | MAPPABLE], True, LOCAL | MAPPABLE, LOCAL | MAPPABLE),
        ([MAPPABLE, LOCAL | MAPPABLE], False, MAPPABLE, LOCAL | MAPPABLE),
    ],
    ids=["hidden from the host", "discrete and all mappable", "integrated"],
)
def test_outputs_are_the_same_and_the_layer_is_silent(
    monkeypatch, tmp_path, types, is_discrete, of_buffers, of_images
):
    requests = jobs()
    expected = ask_child(requests)[1].answers
    assert len(expected) == len(requests)
    log, settings = tmp_path / "log", tmp_path / "vk_layer_settings.txt"
    patch = PATCH.format(types=types, is_discrete=is_discrete, log=str(log))
    (tmp_path / "sitecustomize.py").write_text(patch)
    settings.write_text(
        "khronos_validation.report_flags = error,warn\n"
        "khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
    monkeypatch.setenv("VK_LAYER_SETTINGS_PATH", str(settings))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    ended, replies = ask_child(requests)

    assert ended.stdout + ended.stderr.replace(MODULE_GIVEN, "") == ""
    assert replies.answers == expected
    bound = defaultdict(set)
    for kind, flags in map(str.split, log.read_text().splitlines()):
        bound[kind].add(int(flags))
    assert (bound["buffer"], bound["image"]) == ({of_buffers}, {of_images})
