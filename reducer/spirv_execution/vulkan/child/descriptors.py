"""A plan's resources and their descriptor sets."""

import vulkan as vk

from spirv_execution.interface.addresses import PUSH_CONSTANTS
from spirv_execution.interface.plan import REGION, Plan, Resource
from spirv_execution.vulkan.child.buffers import Buffer, Region
from spirv_execution.vulkan.child.device import Gpu, Handle, constant
from spirv_execution.vulkan.child.objects import Objects
from spirv_execution.vulkan.child.textures import Texture, image_descriptor
from spirv_execution.vulkan.job_calls import bound_resources, push_constants, pushing_stages


class Descriptors:
    def __init__(self, gpu: Gpu, plan: Plan, objects: Objects) -> None:
        self.textures: dict[str, Texture] = {}
        self.outputs: dict[str, Buffer | Texture] = {}
        self._gpu = gpu
        (self._layout,) = objects.of_kind("PipelineLayout")
        self._pushing = pushing_stages(plan)
        self._pushed = bytearray(push_constants(plan))
        self._buffers: dict[str, Buffer] = {}
        layouts = objects.of_kind("DescriptorSetLayout")
        self._sets = self._allocate(layouts, plan) if layouts else []
        for resource in bound_resources(plan):
            for element in range(len(resource.contents)):
                self._write(resource, element)
        self._add_regions(plan)
        for resource in plan.linked.resources if plan.linked else ():
            for element in range(len(resource.contents)):
                self.outputs.pop(resource.name(element), None)

    def bind(self, commands: Handle, point: int) -> None:
        layout, stage = self._layout, self._pushing
        if sets := self._sets:
            vk.vkCmdBindDescriptorSets(commands, point, layout, 0, len(sets), sets, 0, None)
        if self._pushed:
            values = vk.ffi.from_buffer(self._pushed)
            vk.vkCmdPushConstants(commands, layout, stage, 0, len(self._pushed), values)

    def _add_regions(self, plan: Plan) -> None:
        addresses = {}
        for resource in (each for each in plan.resources if each.kind == REGION):
            region, name = Region(self._gpu, resource.contents[0]), resource.name(0)
            self.outputs[name] = self._buffers[name] = region
            addresses[resource.binding] = region.address
        for name, offset, number in plan.addresses:
            if name == PUSH_CONSTANTS:
                self._pushed[offset : offset + len(addresses[number])] = addresses[number]
            else:
                self._buffers[name].put_address(offset, addresses[number])

    def _allocate(self, layouts: list[Handle], plan: Plan) -> Handle:
        sizes = [vk.VkDescriptorPoolSize(_kind(r), len(r.contents)) for r in bound_resources(plan)]
        pool = self._gpu.create("DescriptorPool", maxSets=len(layouts), pPoolSizes=sizes)
        info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        return vk.vkAllocateDescriptorSets(self._gpu.device, info)

    def _write(self, resource: Resource, element: int) -> None:
        describe = self._buffer if resource.kind.endswith("BUFFER") else self._image
        write = vk.VkWriteDescriptorSet(
            dstSet=self._sets[resource.set],
            dstBinding=resource.binding,
            dstArrayElement=element,
            descriptorType=_kind(resource),
            **describe(resource, element),
        )
        vk.vkUpdateDescriptorSets(self._gpu.device, 1, [write], 0, None)

    def _buffer(self, resource: Resource, element: int) -> dict[str, list[Handle]]:
        data = resource.contents[element]
        buffer = self._buffers[resource.name(element)] = Buffer(self._gpu, data, resource.kind)
        if resource.is_output:
            self.outputs[resource.name(element)] = buffer
        if resource.image is None:
            return {"pBufferInfo": [vk.VkDescriptorBufferInfo(buffer.handle, 0, len(data))]}
        self._gpu.require_buffer_format(resource.image.format, resource.kind)
        texel = constant(f"FORMAT_{resource.image.format}")
        view = self._gpu.create("BufferView", buffer=buffer.handle, format=texel, range=len(data))
        return {"pTexelBufferView": [view]}

    def _image(self, resource: Resource, element: int) -> dict[str, list[Handle]]:
        info, texture = image_descriptor(self._gpu, resource, element)
        if texture:
            self.textures[resource.name(element)] = texture
            if resource.is_output:
                self.outputs[resource.name(element)] = texture
        return {"pImageInfo": [info]}


def _kind(resource: Resource) -> int:
    return constant(f"DESCRIPTOR_TYPE_{resource.kind}")
