"""The C functions that give a driver what its child process gets: a job or a build."""

import math
from collections.abc import Collection, Iterator, Sequence

from spirv_execution.interface.plan import COMPUTE, VERTICES, Plan
from spirv_execution.interface.planning import Planned, reading_module
from spirv_execution.interface.subgroups import depends_on_subgroups
from spirv_execution.pipelines.pipeline import Pipeline
from spirv_execution.vulkan import builds, job_calls, jobs
from spirv_execution.vulkan.limits import limits_used, workgroup_size
from spirv_execution.vulkan.protocol import COMPILING, RUNNING, Build, Job
from spirv_execution.vulkan.subgroups import needs_one_size
from spirv_reducer.export.c import syntax
from spirv_reducer.export.c.device import Needs, opening_device
from spirv_reducer.export.c.objects import Objects
from spirv_reducer.export.c.resources import addresses, making_resources, resource_conditions
from spirv_reducer.export.c.source import Source
from spirv_reducer.export.c.structs import enum_text
from spirv_reducer.export.c.syntax import call, identifier

SETTING_UP = 'begin("setting up", CANNOT_TELL);'


def building(source: Source, pipeline: Pipeline, build: Build) -> Iterator[str]:
    names, limits = builds.needs_of_build(pipeline, build.calls, build.device)
    yield f"{opening_device(source, build, Needs(names, limits, build.calls))}();\n"
    yield f'begin("{COMPILING}", FAILED);'
    yield from Objects(source, build.calls, build.device).creating()


def running(
    source: Source, planned: Planned, job: Job, read: Collection[str] = (), blames: bool = True
) -> Iterator[str]:
    """The outputs to `read` are then at `.data` of the variables that are named after them.

    Unless it `blames`, a failure of the driver means that the program cannot tell.
    """
    plan, calls, on_failure = (
        job.plan,
        job_calls.calls_of(job),
        "FAILED" if blames else "CANNOT_TELL",
    )
    yield SETTING_UP
    yield f"{opening_device(source, job, _needs(planned, job, calls, bool(read)))}();\n"
    objects, first = Objects(source, calls.all, job.device), len(calls.setting_up)
    yield from objects.creating(0, first)
    if plan.runs:
        yield "begin_commands();"
        yield from making_resources(source, plan, objects.of_kind("DescriptorSetLayout"))
        yield "barrier();\n"
    yield f'begin("{COMPILING}", {on_failure});'
    yield from objects.creating(first)
    if not plan.runs:
        return
    yield f'begin("{RUNNING}", {on_failure});'
    yield from _commands(plan, bool(objects.of_kind("DescriptorSetLayout")))
    yield from ["barrier();"] * bool(read)
    images = {*plan.attachments, *_images_of(plan)}
    yield from (f"read_{'image' if n in images else 'buffer'}({identifier(n)});" for n in read)
    yield "submit_and_wait();"
    for holder, place, address in addresses(plan):
        if holder in read:
            yield f"clear_address({place}, {address});"


def _needs(planned: Planned, job: Job, calls: job_calls.JobCalls, compares: bool) -> Needs:
    with reading_module():
        limits = list(limits_used(planned))
        conditions = list(_subgroup_conditions(planned, job, compares))
    limits += (
        ("maxPerStageDescriptorInputAttachments", n + 1) for n, *_ in job.plan.subpass_inputs
    )
    conditions += resource_conditions(job.plan) if job.plan.runs else ()
    if job.plan.point_size > 1:
        conditions.append(f"properties.limits.pointSizeRange[1] >= {job.plan.point_size}")
    return Needs(jobs.needs_of_job(planned, job.device), limits, calls.all, conditions)


def _subgroup_conditions(planned: Planned, job: Job, compares: bool) -> Iterator[str]:
    """What a run gives, and even whether it is safe, is known only for one size of subgroup."""
    control = job.subgroups
    if size := control.size:
        count = -(-math.prod(workgroup_size(planned.module, planned.interface)) // size)
        yield "sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT"
        yield f"sizes.minSubgroupSize <= {size} && sizes.maxSubgroupSize >= {size}"
        yield f"sizes.maxComputeWorkgroupSubgroups >= {count}"
    elif control.is_full or (job.plan.runs and depends_on_subgroups(planned)):
        yield f"subgroups.subgroupSize == {job.device.subgroup_size}"
        if compares and needs_one_size(planned, job):
            yield "has_one_subgroup_size()"


def _commands(plan: Plan, has_sets: bool) -> Iterator[str]:
    point = f"VK_PIPELINE_BIND_POINT_{'COMPUTE' if plan.stage == COMPUTE else 'GRAPHICS'}"
    yield f"vkCmdBindPipeline(commands, {point}, pipeline);"
    if has_sets:
        sets = ("pipeline_layout", 0, "COUNT(sets)", "sets", 0, "NULL")
        yield call("vkCmdBindDescriptorSets", "commands", point, *sets) + ";"
    if size := len(job_calls.push_constants(plan)):
        stages = enum_text("VkShaderStageFlags", job_calls.pushing_stages(plan))
        values = (stages, 0, size, "push_constants")
        yield call("vkCmdPushConstants", "commands", "pipeline_layout", *values) + ";"
    if plan.stage == COMPUTE:
        yield call("vkCmdDispatch", "commands", *plan.workgroups) + ";"
    else:
        yield from _drawing(plan, [*plan.attachments, *(n for _, n, _ in plan.subpass_inputs)])


def _drawing(plan: Plan, attachments: Sequence[str]) -> Iterator[str]:
    if attachments:
        views = syntax.braces(f"{identifier(name)}.view" for name in attachments)
        yield f"VkImageView views[] = {views};"
    size = f"(VkExtent2D){syntax.braces(map(str, plan.size))}"
    yield f"begin_render_pass(render_pass, {size}, {'ARRAY(views)' if attachments else 'NULL, 0'});"
    for number, each in enumerate(job_calls.attributes(plan)):
        buffer = f"&{identifier(each.name)}.handle"
        yield f"vkCmdBindVertexBuffers(commands, {number}, 1, {buffer}, &(VkDeviceSize){{0}});"
    yield f"vkCmdDraw(commands, {1 if plan.point_size else VERTICES}, 1, 0, 0);"
    yield "vkCmdEndRenderPass(commands);"


def _images_of(plan: Plan) -> Iterator[str]:
    for resource in (each for each in plan.resources if not each.kind.endswith("BUFFER")):
        if resource.image:
            yield from map(resource.name, range(len(resource.contents)))
