"""The C that opens a device as shrink does, after making sure that it has what the case needs.

A device that lacks a need cannot tell. What shrink enabled beyond the needs is on if it is there.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spirv_execution.pipelines.objects import STAGE_BITS
from spirv_execution.pipelines.structs import Call
from spirv_execution.vulkan.enabling import enabled_for, is_extension
from spirv_execution.vulkan.formats import formats_in
from spirv_execution.vulkan.protocol import PORTABILITY_SUBSET, Build, Device, Job
from spirv_execution.vulkan.registry import FEATURE_STRUCTS
from spirv_execution.vulkan.state_needs import structs_in
from spirv_reducer.export.c import syntax
from spirv_reducer.export.c.limits import is_guaranteed
from spirv_reducer.export.c.source import Source
from spirv_reducer.export.c.structs import enum_text, is_in_all_headers, own_type

_CORE = "VkPhysicalDeviceFeatures"
_PROPERTIES = {
    "subgroups": "SubgroupProperties",
    "sizes": "SubgroupSizeControlProperties",
    "floats": "FloatControlsProperties",
    "indexing": "DescriptorIndexingProperties",
    "mesh": "MeshShaderPropertiesEXT",
    "rays": "RayTracingPipelinePropertiesKHR",
}
"""By the variable that a condition reads."""
_HOLDERS_OF_LIMITS = {
    "Subgroup": "sizes",
    "UpdateAfterBind": "indexing",
    "Mesh|Task": "mesh",
    "Ray": "rays",
    "": "properties.limits",
}


class Needs(NamedTuple):
    names: Sequence[str]
    """From `Device.offers`."""
    limits: Sequence[tuple[str, int]]
    calls: Sequence[Call]
    conditions: Sequence[str] = ()
    """Any others, in C."""


def choosing_device(request: Job | Build) -> Iterator[str]:
    name, engine, version, engine_version = request.application
    about = {
        "sType": "VK_STRUCTURE_TYPE_APPLICATION_INFO",
        "pApplicationName": name and syntax.string(name),
        "applicationVersion": version,
        "pEngineName": engine and syntax.string(engine),
        "engineVersion": engine_version,
        "apiVersion": "VK_API_VERSION_1_3",
    }
    items = (f".{key} = {value}" for key, value in about.items() if value)
    yield f"VkApplicationInfo application = {syntax.braces(items)};"
    info = [".sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO", ".pApplicationInfo = &application"]
    if PORTABILITY_SUBSET in request.extensions:  # Without this, the loader hides the device.
        info += [
            ".flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR",
            ".enabledExtensionCount = 1",
            '.ppEnabledExtensionNames = (const char *[]){"VK_KHR_portability_enumeration"}',
        ]
    yield f"choose_device(&(VkInstanceCreateInfo){syntax.braces(info)});"
    # The module was validated, and the extensions were chosen, for this version.
    yield f"NEED(properties.apiVersion >= VK_API_VERSION_1_{request.device.minor_version});"


def opening_device(source: Source, request: Job | Build, needs: Needs) -> str:
    """Defines a function that does it, and returns its name."""
    device = request.device
    optional = set(enabled_for((), device)[0]) - set(needs.names)
    needed = set(enabled_for(needs.names, device)[0]) - optional
    sources = {each.source for each in request.features}
    statements = [
        f"NEED(enable_extension({syntax.string(name)}));"
        if name in needed
        else f"enable_extension({syntax.string(name)});"
        for name in request.extensions
        if name in needed or name not in sources
    ]
    statements += _features(source, request, needs.names, needed)
    conditions = [
        *filter(None, (_property(name, device) for name in needs.names)),
        *_limits(needs.limits, device),
        *_of_state(needs.calls),
        *needs.conditions,
    ]
    for variable, name in _PROPERTIES.items():
        if any(each.startswith(f"{variable}.") for each in conditions):
            kind = f"PhysicalDevice{name}"
            statements.append(f"Vk{kind} {variable} = {{\n    {_structure_type(kind)}}};")
            statements.append(f"get_properties(&{variable});")
    statements += (f"NEED({each});" for each in dict.fromkeys(conditions))
    statements.append(f"create_device(VK_QUEUE_{request.queue}_BIT);")
    return source.function("open_device", statements)


def _features(
    source: Source, request: Job | Build, names: Sequence[str], extensions: set[str]
) -> Iterator[str]:
    needed = {request.device.features.get(name) for name in names}
    for struct, entry in FEATURE_STRUCTS.items():
        own = sorted(each for each in request.features if each.structure_type == entry["type"])
        if not own:
            continue
        variable, members = _variable_for(struct), entry["features"]
        items = [f".{members[each.position]} = 1" for each in own]
        kind, number, prefix = struct, entry["type"], variable
        if struct == _CORE:
            kind, prefix = f"{_CORE}2", f"{variable}.features"
            items = [f".features = {syntax.braces(items)}"]
        elif not is_in_all_headers(entry["from"]):
            kind = own_type(source, struct, [f"VkBool32 {each};" for each in members])
        if struct == _CORE or re.search(r"Vulkan\d", struct):
            number = _structure_type(kind.removeprefix("Vk"))
        yield f"{kind} {variable} = {syntax.braces([f'.sType = {number}', *items], 0)};"
        is_there = is_extension(own[0].source) and own[0].source not in extensions
        condition = f"enable_extension({syntax.string(own[0].source)})" if is_there else "1"
        yield syntax.call("enable_features", f"&{variable}", f"sizeof {variable}", condition) + ";"
        yield from (f"NEED({prefix}.{members[each.position]});" for each in own if each in needed)


def _variable_for(struct: str) -> str:
    name = struct.removeprefix("VkPhysicalDevice").replace("Features", "")
    return "_".join(["with", *re.findall(r"[A-Z]+[a-z]*\d*|\d+", name or "Core")]).lower()


def _structure_type(kind: str) -> str:
    return "_".join(["VK_STRUCTURE_TYPE", *re.findall(r"[A-Z]+[a-z]*|\d", kind)]).upper()


def _property(name: str, device: Device) -> str | None:
    """The condition for a need that is neither a version, an extension nor a feature."""
    if name in device.features or name.startswith("VK_VERSION_") or is_extension(name):
        return None
    member, _, value = name.partition(" ")
    if re.fullmatch(r"VK_SUBGROUP_FEATURE_\w+_BIT", name) and "ROTATE" not in name:
        return f"subgroups.supportedOperations & {name}"
    if member == "subgroupSupportedStages":
        return f"subgroups.supportedStages & {enum_text('VkShaderStageFlags', STAGE_BITS[value])}"
    if member == "subgroupQuadOperationsInAllStages":
        return "subgroups.quadOperationsInAllStages"
    if member.endswith("Independence"):
        levels = dict.fromkeys((value, "ALL"))
        prefix = "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE"
        return " || ".join(f"floats.{member} == {prefix}_{each}" for each in levels)
    if re.fullmatch(r"shader\w+Float\d\d", name):
        return f"floats.{name}"
    # Old headers cannot ask for the rest, such as the sizes of cooperative matrices.
    return "is_like_reported(properties.deviceName)"


def _limits(uses: Iterable[tuple[str, int]], device: Device) -> Iterator[str]:
    most: dict[str, int] = {}
    for name, amount in uses:
        if name in device.limits and not is_guaranteed(name, amount):
            most[name] = (min if name.startswith("min") else max)(amount, most.get(name, amount))
    for name, amount in most.items():
        holder = next(own for part, own in _HOLDERS_OF_LIMITS.items() if re.search(part, name))
        yield f"{holder}.{name} {'<=' if name.startswith('min') else '>='} {amount}"


def _of_state(calls: Sequence[Call]) -> Iterator[str]:
    for call in calls:
        for number, use in formats_in(call.info):
            name = enum_text("VkFormat", number)
            offered = f"image_features({name})"
            if use == "VERTEX_BUFFER":
                offered = f"format_features({name}).bufferFeatures"
            yield f"{offered} &\n     VK_FORMAT_FEATURE_{use}_BIT"
        for _, values in structs_in(call.info):
            count = values.get("samples") or values.get("rasterizationSamples") or 1
            if count not in (1, 4):  # Every device has these.
                kinds = ("Color", "NoAttachments")
                counts = " |\n      ".join(
                    f"properties.limits.framebuffer{k}SampleCounts" for k in kinds
                )
                yield f"({counts}) & {count}"
