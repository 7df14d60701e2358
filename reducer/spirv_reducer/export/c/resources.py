"""The C that makes a plan's buffers and images, and puts them in descriptor sets."""

import math
from collections.abc import Iterator, Sequence

from spirv_execution.interface.addresses import ADDRESS_SIZE, PUSH_CONSTANTS
from spirv_execution.interface.plan import (
    REGION,
    REGIONS,
    SUBTEXEL_BITS,
    Image,
    Plan,
    Resource,
    slot_name,
)
from spirv_execution.pipelines.structs import format_number
from spirv_execution.vulkan import job_calls
from spirv_reducer.export.c import syntax
from spirv_reducer.export.c.source import Source, words_of
from spirv_reducer.export.c.structs import StructWriter, enum_text
from spirv_reducer.export.c.syntax import call, identifier


def making_resources(source: Source, plan: Plan, set_layouts: Sequence[str]) -> Iterator[str]:
    """Each gets a variable that is named after it, with its contents at `.data`."""
    described = job_calls.bound_resources(plan)
    if set_layouts:
        sizes = (f"{{{_kind(each)}, {len(each.contents)}}}" for each in described)
        yield f"VkDescriptorSetLayout set_layouts[] = {syntax.braces(set_layouts)};"
        yield f"VkDescriptorPoolSize pool_sizes[] = {syntax.braces(sizes, 55)};"
        yield f"VkDescriptorSet sets[{len(set_layouts)}];"
        pool = "ARRAY(pool_sizes)" if described else "NULL, 0"
        yield f"allocate_sets(sets, ARRAY(set_layouts), {pool});"
    for resource in described:
        for element in range(len(resource.contents)):
            yield from _descriptor(source, resource, element)
    for name, image in plan.attachments.items():
        data = image.background * math.prod(plan.size)
        yield from _image(source, identifier(name), image, data, job_calls.attachment_use(image))
    for each in job_calls.attributes(plan):
        yield _buffer(source, identifier(each.name), each.data, "VERTEX_BUFFER")
    if pushed := job_calls.push_constants(plan):
        yield f"uint32_t push_constants[] = {syntax.braces(map(syntax.word, words_of(pushed)))};"
    for region in (each for each in plan.resources if each.kind == REGION):
        name, data = identifier(region.name(0)), region.contents[0]
        yield f"VkDeviceAddress {name}_address;"
        contents = source.contents(name, data)
        yield call(f"Buffer {name} = make_region", f"&{name}_address", len(data), contents) + ";"
    for holder, place, address in addresses(plan):
        yield f"memcpy({place}, &{address}, {ADDRESS_SIZE}); /* an address in {holder} */"
    held = {holder for holder, _, _ in addresses(plan)}
    for name in (each.name(0) for each in plan.resources if each.kind == REGION):
        if name not in held:
            yield f"(void){identifier(name)};"


def addresses(plan: Plan) -> Iterator[tuple[str, str, str]]:
    """For each address: the name of what holds it, and then its place and its value in C."""
    for name, offset, region in plan.addresses:
        start = (
            "(uint8_t *)push_constants" if name == PUSH_CONSTANTS else f"{identifier(name)}.data"
        )
        yield name, f"{start} + {offset}", f"{identifier(slot_name(REGIONS, region))}_address"


def resource_conditions(plan: Plan) -> Iterator[str]:
    """What the resources need of a device, beyond what making them checks."""
    for resource in job_calls.bound_resources(plan):
        image = resource.image
        if image and image.view == "BUFFER":
            offered = f"format_features({_format(image)}).bufferFeatures"
            yield f"{offered} &\n     VK_FORMAT_FEATURE_{resource.kind}_BIT"
        elif image and job_calls.is_blended(resource):
            offered = f"format_features({_format(image)}).optimalTilingFeatures"
            yield f"{offered} &\n     VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT"
        if resource.kind.endswith("SAMPLER") and resource.filtering.is_linear:
            yield f"properties.limits.subTexelPrecisionBits >= {SUBTEXEL_BITS}"


def _descriptor(source: Source, resource: Resource, element: int) -> Iterator[str]:
    name, data = identifier(resource.name(element)), resource.contents[element]
    place = (f"sets[{resource.set}]", resource.binding, element, _kind(resource))
    if resource.kind.endswith("BUFFER"):
        yield _buffer(source, name, data, resource.kind)
        if resource.image:
            yield call("bind_texels", *place, name, _format(resource.image)) + ";"
        else:
            yield call("bind_buffer", *place, name) + ";"
        return
    view = sampler = "VK_NULL_HANDLE"
    if resource.image:
        view = f"{name}.view"
        yield from _image(source, name, resource.image, data, job_calls.image_use(resource))
    if resource.kind.endswith("SAMPLER"):
        info = StructWriter(source, (), {}).initialiser(job_calls.sampler(resource).info)
        sampler = f"{name}_sampler"
        yield f"VkSamplerCreateInfo {sampler}_info = {info};"
        yield f"VkSampler {sampler};"
        yield f"CHECK(vkCreateSampler(device, &{sampler}_info, NULL, &{sampler}));"
    yield call("bind_image", *place, view, sampler) + ";"


def _buffer(source: Source, name: str, data: bytes, use: str) -> str:
    usage, contents = f"VK_BUFFER_USAGE_{use}_BIT", source.contents(name, data)
    return call(f"Buffer {name} = make_buffer", usage, len(data), contents) + ";"


def _image(source: Source, name: str, image: Image, data: bytes, use: str) -> Iterator[str]:
    is_cube = image.view.startswith("CUBE")
    info = [
        *[".flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT"] * is_cube,
        f".imageType = VK_IMAGE_TYPE_{'2D' if is_cube else image.view[:2]}",
        f".format = {_format(image)}",
        f".extent = {syntax.braces(map(str, image.extent))}",
        f".mipLevels = {image.levels}",
        f".arrayLayers = {image.layers}",
        f".samples = {image.samples}",
        f".usage = VK_IMAGE_USAGE_{use}_BIT",
    ]
    view = f"VK_IMAGE_VIEW_TYPE_{image.view}"
    aspect = f"VK_IMAGE_ASPECT_{'DEPTH' if image.is_depth else 'COLOR'}_BIT"
    created = f"(VkImageCreateInfo){syntax.braces(info)}"
    yield call(f"Image {name} = make_image", view, aspect, created) + ";"
    if image.samples > 1:
        yield f"clear_image(&{name});"
    else:
        texels, contents = image.level_starts[-1], source.contents(name, data)
        yield call("fill_image", f"&{name}", texels, len(data) // texels, contents) + ";"


def _format(image: Image) -> str:
    return enum_text("VkFormat", format_number(image.format))


def _kind(resource: Resource) -> str:
    return f"VK_DESCRIPTOR_TYPE_{resource.kind}"
