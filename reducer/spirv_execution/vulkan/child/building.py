"""Creating a whole pipeline from its create infos. Nothing is allocated, and nothing runs."""

import ctypes
import sys
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_int32, c_uint32, c_uint64, c_void_p
from typing import Any

import vulkan as vk

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.structs import Call, Struct, enum_type
from spirv_execution.vulkan import protocol
from spirv_execution.vulkan.child.device import Gpu, constant
from spirv_execution.vulkan.child.execution import phase
from spirv_execution.vulkan.child.packing import Packer
from spirv_execution.vulkan.formats import formats_in
from spirv_execution.vulkan.protocol import CANNOT_TELL, FAILED, Build, Built


class Builder:
    """It keeps its device for as long as the builds ask the same of it."""

    def __init__(self) -> None:
        self._open: tuple[Build, Gpu] | None = None
        self._closing = ExitStack()

    def build(self, build: Build, announce: Callable[[str], object], cleanup: ExitStack) -> Built:
        """`announce` is called before the first object is created."""
        try:
            with phase("setting up", CANNOT_TELL):
                gpu = self._gpu_for(build)
            for call in build.calls:
                _require_formats(gpu, call.info)
            print(protocol.MODULE_GIVEN, end="", file=sys.stderr, flush=True)
            announce(protocol.COMPILING)
            handles: list[int] = []
            with phase("pipeline creation", FAILED):
                for call in build.calls:
                    handles.append(_create(gpu, call, Packer(handles), cleanup))
        except UnsupportedError as error:
            return Built(str(error))
        return Built()

    def _gpu_for(self, build: Build) -> Gpu:
        wanted = build._replace(calls=())
        if self._open is None or self._open[0] != wanted:
            self._closing.close()
            self._open = None
            self._open = wanted, Gpu(build, self._closing)
        return self._open[1]


def _create(gpu: Gpu, call: Call, packer: Packer, cleanup: ExitStack) -> int:
    info, handle, kind = c_void_p(packer.address_of(call.info)), c_uint64(), call.function[8:]
    if kind == "DescriptorSetLayout":
        support = vk.VkDescriptorSetLayoutSupport()
        answer = c_void_p(int(vk.ffi.cast("uintptr_t", vk.ffi.addressof(support))))
        _call(gpu, "vkGetDescriptorSetLayoutSupport", info, answer)
        if not support.supported:
            raise UnsupportedError("the device does not support one of its set layouts")
    # Before the info come a cache and a count, and for ray tracing a deferred operation.
    many = [c_uint64()] * ("RayTracing" in kind) + [c_uint64(), c_uint32(1)] * ("Pipelines" in kind)
    if result := _call(gpu, call.function, *many, info, c_void_p(), ctypes.pointer(handle)):
        raise vk.exception_codes.get(result, vk.VkError)
    destroy = f"vkDestroy{'Pipeline' if many else kind.removesuffix('2')}"
    cleanup.callback(_call, gpu, destroy, handle, c_void_p())
    return handle.value


def _call(gpu: Gpu, name: str, *arguments: Any) -> int:
    """The bindings know neither the newest functions nor the newest structs."""
    found = (vk.lib.vkGetDeviceProcAddr(gpu.device, each.encode()) for each in (name, f"{name}KHR"))
    device, address = (
        int(vk.ffi.cast("uintptr_t", p)) for p in (gpu.device, next(filter(None, found)))
    )
    function = ctypes.CFUNCTYPE(c_int32, c_void_p, *map(type, arguments))(address)
    return int(function(device, *arguments))


def _require_formats(gpu: Gpu, info: Struct) -> None:
    formats = enum_type("VkFormat")
    assert formats
    for number, use in formats_in(info):
        offered = vk.vkGetPhysicalDeviceFormatProperties(gpu.physical, number)
        images = offered.optimalTilingFeatures | offered.linearTilingFeatures
        features = offered.bufferFeatures if use == "VERTEX_BUFFER" else images
        if not features & constant(f"FORMAT_FEATURE_{use}_BIT"):
            name = formats.values[number][0].removeprefix("VK_FORMAT_")
            raise UnsupportedError(f"the device has no {use} of format {name}")
