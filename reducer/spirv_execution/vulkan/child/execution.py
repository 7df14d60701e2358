"""A run from beginning to end: set up, compile, submit, read back."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import vulkan as vk

from spirv_execution.interface.plan import COMPUTE, Contents
from spirv_execution.vulkan import protocol
from spirv_execution.vulkan.child.buffers import upload_buffers, wait_for_writes
from spirv_execution.vulkan.child.descriptors import Descriptors
from spirv_execution.vulkan.child.device import Gpu, Handle
from spirv_execution.vulkan.child.objects import Objects
from spirv_execution.vulkan.child.pipelines import Compute, Graphics
from spirv_execution.vulkan.job_calls import calls_of
from spirv_execution.vulkan.protocol import CANNOT_TELL, FAILED, ChildError, Job


def execute(job: Job, announce: Callable[[str], object], cleanup: ExitStack) -> Contents:
    """`announce` is called as each phase begins. Closing `cleanup` frees what the job made."""
    plan, calls = job.plan, calls_of(job)
    with phase("setting up", CANNOT_TELL):
        gpu = Gpu(job, cleanup)
        work = Compute(plan) if plan.stage == COMPUTE else Graphics(gpu, plan)
        objects = Objects(gpu)
        objects.create(calls.setting_up)
        if plan.runs:  # A device that only compiles may have no memory at all.
            descriptors = Descriptors(gpu, plan, objects)
            work.allocate(objects, descriptors.textures)
            commands = _begin(gpu)
            upload_buffers(gpu, commands)
            for texture in (*descriptors.textures.values(), *work.targets.values()):
                texture.upload(commands)
            wait_for_writes(commands)
    print(protocol.MODULE_GIVEN, end="", file=sys.stderr, flush=True)
    announce(protocol.COMPILING)
    with phase("pipeline creation", FAILED):
        pipeline = objects.create(calls.compiling)
    if not plan.runs:
        return {}
    outputs = descriptors.outputs | work.targets
    announce(protocol.RUNNING)
    with phase("the run", FAILED):
        vk.vkCmdBindPipeline(commands, work.point, pipeline)
        descriptors.bind(commands, work.point)
        work.run(commands)
        wait_for_writes(commands)
        for output in outputs.values():
            output.download(commands)
        wait_for_writes(commands)
        _submit(gpu, commands)
    return {name: output.read() for name, output in outputs.items()}


@contextmanager
def phase(name: str, status: int) -> Iterator[None]:
    try:
        yield
    except (vk.VkErrorOutOfHostMemory, vk.VkErrorOutOfDeviceMemory) as error:
        raise ChildError(CANNOT_TELL, f"{name} ran out of memory") from error
    except vk.VkErrorDeviceLost as error:
        lost = protocol.LOST if status == FAILED else status
        raise ChildError(lost, f"the device was lost during {name}") from error
    except (vk.VkError, vk.VkException) as error:
        raise ChildError(status, f"error: {name} failed with {type(error).__name__}") from error


def _begin(gpu: Gpu) -> Handle:
    pool = gpu.create("CommandPool", queueFamilyIndex=gpu.family)
    info = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
    commands = vk.vkAllocateCommandBuffers(gpu.device, info)[0]
    vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
    return commands


def _submit(gpu: Gpu, commands: Handle) -> None:
    vk.vkEndCommandBuffer(commands)
    queue = vk.vkGetDeviceQueue(gpu.device, gpu.family, 0)
    vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], vk.VK_NULL_HANDLE)
    vk.vkQueueWaitIdle(queue)
