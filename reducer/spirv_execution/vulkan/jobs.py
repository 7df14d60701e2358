"""Deciding what to enable on a device for a module, or why the device may not be given it.

A driver may crash on what it has not been asked to support, and that would be no bug.
"""

from collections.abc import Iterator
from contextlib import suppress

from spirv_execution.interface import locations
from spirv_execution.interface.plan import COMPUTE, REGION, Contents, UnsupportedError
from spirv_execution.interface.planning import Planned, reading_module
from spirv_execution.interface.reflection import capabilities_of
from spirv_execution.vulkan.capture import captured_outputs, capturing
from spirv_execution.vulkan.enabling import ROBUST, enabled_for
from spirv_execution.vulkan.fixed_function import fixed_function_needs
from spirv_execution.vulkan.limits import limits_used, require_limits
from spirv_execution.vulkan.needs import Need, choose, needs_of
from spirv_execution.vulkan.protocol import PORTABILITY_SUBSET, Device, Job
from spirv_execution.vulkan.subgroups import confirm_subgroups, control_for, probe_for


def jobs_for(
    planned: Planned, device: Device, robust: bool = True, vertex_outputs: bool = True
) -> list[Job]:
    """A job for the module, and perhaps a second one.

    That probes a compute shader's subgroups, or reads output variables if the device can.
    Raises `UnsupportedError`, with the name of what the device lacks.
    """
    jobs = [job_for(planned, device, robust)]
    if probe := probe_for(planned, device):
        jobs.append(job_for(probe, device, robust))
    if vertex_outputs and planned.plan.runs and locations.variable_outputs(planned.interface):
        with suppress(UnsupportedError):
            jobs.append(job_for(capturing(planned), device, robust))
    return jobs


def contents_from(planned: Planned, jobs: list[Job], answers: list[Contents]) -> Contents:
    """All that the jobs from `jobs_for` gave. The second of them need not have been answered.

    Raises `UnsupportedError` if the device's subgroups are not those that the interpreter assumes.
    """
    confirm_subgroups(planned, jobs, answers)
    if len(answers) == 1 or planned.plan.stage == COMPUTE:
        return answers[0]
    return answers[0] | captured_outputs(planned, jobs[1].plan, answers[1])


def job_for(planned: Planned, device: Device, robust: bool) -> Job:
    wanted = needs_of_job(planned, device)
    extensions, features = enabled_for([*(ROBUST if robust else ()), *wanted], device)
    return Job(device, planned.plan, extensions, features, control_for(planned, device))


def needs_of_job(planned: Planned, device: Device) -> list[str]:
    """The names from `Device.offers` that it cannot do without."""
    needs = [*needs_of(planned), *_memory_needs(planned)]
    needs += _portability_needs(planned) if PORTABILITY_SUBSET in device.offers else ()
    wanted = [choose(need, device) for need in (*needs, *fixed_function_needs(planned))]
    with reading_module():
        require_limits(list(limits_used(planned)), device)
    subgroups = control_for(planned, device)
    wanted += ["subgroupSizeControl"] * bool(subgroups.size)
    return wanted + ["computeFullSubgroups"] * subgroups.is_full


def _memory_needs(planned: Planned) -> Iterator[Need]:
    if any(resource.kind == REGION for resource in planned.plan.resources):
        for name in ("VK_VERSION_1_2", "bufferDeviceAddress"):
            yield Need("memory behind an address", (name,))
    # Without the second, a write out of bounds may land anywhere in its buffer.
    if planned.inputs.robust and any(binding.block for binding in planned.interface.bindings):
        for name in ("robustBufferAccess", "robustBufferAccess2"):
            yield Need("robust access", (name,))


def _portability_needs(planned: Planned) -> Iterator[Need]:
    """What Vulkan always has, but a driver on top of another API may lack."""
    if "InterpolationFunction" in capabilities_of(planned.module):
        yield Need("interpolation at a sample", ("shaderSampleRateInterpolationFunctions",))
    for resource in planned.plan.resources:
        if resource.compares and resource.kind.endswith("SAMPLER"):
            yield Need("a sampler that compares", ("mutableComparisonSamplers",))
        if resource.image and resource.image.samples > 1 and resource.image.layers > 1:
            yield Need("a multisampled array image", ("multisampleArrayImage",))
