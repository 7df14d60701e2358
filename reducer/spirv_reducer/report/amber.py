"""A compute or fragment case as an Amber test, in the style of the Vulkan CTS."""

import re
import struct
import textwrap
from collections.abc import Iterator
from pathlib import Path

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.formats import texels_of
from spirv_execution.interface.plan import (
    COLOUR,
    COMPUTE,
    VERTEX,
    Image,
    Needs,
    Plan,
    Resource,
    UnsupportedError,
)
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.shapes import Scalar, Shape, leaves, scalar_count, values_in
from spirv_ir import Module, from_binary, to_text
from spirv_ir.literals import string_literal
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.errors import UsageError

HISTOGRAM_TOLERANCE = 0.005

_FRAMEBUFFER = "B8G8R8A8_UNORM"  # the one format that `amber -i` can save as a picture
_MOST_VALUES_IN_COMMENT = 32
_FEATURE_PREFIXES = {
    "": "",
    "16BitStorageFeatures": "Storage16BitFeatures.",
    "8BitStorageFeatures": "Storage8BitFeatures.",
    "ShaderFloat16Int8Features": "Float16Int8Features.",
    "VariablePointersFeatures": "VariablePointerFeatures.",
    "VulkanMemoryModelFeatures": "VulkanMemoryModelFeatures.",
}
_BUFFER_TYPES = {"UNIFORM_BUFFER": "uniform", "STORAGE_BUFFER": "storage"}
# Amber's tokenizer takes "nan" for a number.
_IDENTIFIER = re.compile(r"(?!nan$)[a-z_]\w*", re.ASCII | re.IGNORECASE)


def amber_test(
    original: bytes | None,
    variant: bytes,
    facts: pb.FactSequence,
    inputs: Path | None,
    description: str,
) -> str:
    """A script that runs both modules and compares their outputs, or just runs `variant`."""
    feed = Feed(uniforms_in(facts), inputs)
    modules = {"reference": original, "variant": variant}
    try:
        cases = {name: plan_for(data, feed) for name, data in modules.items() if data is not None}
        feed.require_fit(next(iter(cases.values())).interface)
        plans = [planned.plan for planned in cases.values()]
        requirements = dict.fromkeys(line for plan in plans for line in _requirements(plan.needs))
        parts = ["#!amber", _header(description, original is not None), "\n".join(requirements)]
        for name, planned in cases.items():
            parts += _case(name, planned)
        if original is not None:
            parts.append("\n".join(_expectations(*plans)))
    except UnsupportedError as error:
        raise UsageError(f"cannot write the module as an Amber test: {error}") from error
    return "\n\n".join(filter(None, parts)) + "\n"


def _header(description: str, compares: bool) -> str:
    reason = "The test passes if the shader compiles and runs."
    if compares:
        reason = "The test passes because both shaders are equivalent, so their outputs agree."
    paragraphs = ["A test for a bug, reduced by shrink.", description, reason]
    return _comment("\n\n".join(filter(None, paragraphs)))


def _comment(text: str) -> str:
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    wrapped = (part for line in lines for part in textwrap.wrap(line, 98) or [""])
    return "\n".join(f"# {part}".rstrip() for part in wrapped)


def _requirements(needs: Needs) -> Iterator[str]:
    if needs.minor_version > 1:
        yield f"# Needs Vulkan 1.{needs.minor_version}."
    for extension in needs.extensions:
        yield f"DEVICE_EXTENSION {extension.name}"
    for feature in needs.features:
        if feature.group not in _FEATURE_PREFIXES:
            raise UnsupportedError(f"Amber cannot ask for the feature {feature.name}")
        yield f"DEVICE_FEATURE {_FEATURE_PREFIXES[feature.group]}{feature.name}"
    for operation in needs.subgroup_operations:
        name = re.sub("_(.)", lambda found: found[1].upper(), operation.lower())
        yield f"DEVICE_FEATURE SubgroupSupportedOperations.{name}"


def _case(name: str, planned: Planned) -> Iterator[str]:
    plan, module = planned.plan, planned.module
    if plan.stage == VERTEX:
        raise UnsupportedError("it is a vertex shader; compute and fragment shaders are supported")
    entry_point = plan.entry_point if _IDENTIFIER.fullmatch(plan.entry_point) else "main"
    module.set_operand(planned.interface.entry_point, 2, string_literal(entry_point))
    pipeline, body = f"{name}_pipeline", []
    if plan.vertex_code:
        yield _shader("vertex", f"{name}_vertex_shader", from_binary(plan.vertex_code))
        body.append(f"ATTACH {name}_vertex_shader")
    yield _shader(plan.stage.lower(), f"{name}_shader", module)
    body.append(f"ATTACH {name}_shader ENTRY_POINT {entry_point}")
    for resource in plan.resources:
        yield from _declarations(name, resource, planned.shapes)
        body.append(_binding(name, resource))
    if shape := planned.interface.push_constants:
        yield _buffer(f"{name}_push_constants", shape, plan.push_constants)
        body.append(f"BIND BUFFER {name}_push_constants AS push_constant")
    if plan.stage == COMPUTE:
        yield _block(f"PIPELINE compute {pipeline}", body)
        yield f"RUN {pipeline} {' '.join(map(str, plan.workgroups))}"
        return
    width, height = plan.size
    body.append(f"FRAMEBUFFER_SIZE {width} {height}")
    formats = {t.location: t.image.format for t in plan.targets if t.image.format != COLOUR}
    last = max((target.location for target in plan.targets), default=0)
    for location in range(last + 1):  # Amber allows no gaps.
        attachment = _named(name, f"location {location}")
        yield f"BUFFER {attachment} FORMAT {formats.get(location, _FRAMEBUFFER)}"
        body.append(f"BIND BUFFER {attachment} AS color LOCATION {location}")
    yield _block(f"PIPELINE graphics {pipeline}", body)
    yield (
        f"CLEAR_COLOR {pipeline} 0 0 0 255\nCLEAR {pipeline}\n"
        f"RUN {pipeline} DRAW_RECT POS 0 0 SIZE {width} {height}"
    )


def _shader(stage: str, name: str, module: Module) -> str:
    # Amber ends a shader at the first END, even within a string, where spirv-as reads \N as N.
    text = to_text(module).replace("END", r"E\ND").encode(errors="replace").decode()
    major, minor = module.version
    return f"SHADER {stage} {name} SPIRV-ASM TARGET_ENV spv{major}.{minor}\n{text}END"


def _declarations(case: str, resource: Resource, shapes: dict[str, Shape]) -> Iterator[str]:
    for element, data in enumerate(resource.contents):
        name = _named(case, resource.name(element))
        if resource.image:
            yield _image(name, resource.image, data)
        elif resource.kind == "SAMPLER":
            yield _sampler(name, resource)
        else:
            yield _buffer(name, shapes[resource.name(element)], data)
    if resource.kind == "COMBINED_IMAGE_SAMPLER":
        yield _sampler(_named(case, resource.name(0), "sampler"), resource)


def _binding(case: str, resource: Resource) -> str:
    count = len(resource.contents)
    names = " ".join(_named(case, resource.name(element)) for element in range(count))
    array = "_ARRAY" if count > 1 else ""
    place = f"DESCRIPTOR_SET {resource.set} BINDING {resource.binding}"
    if resource.kind == "SAMPLER":
        return f"BIND SAMPLER{array} {names} {place}"
    kind = _BUFFER_TYPES.get(resource.kind, resource.kind.lower())
    if resource.kind == "COMBINED_IMAGE_SAMPLER":
        kind += f" SAMPLER {_named(case, resource.name(0), 'sampler')}"
    return f"BIND BUFFER{array} {names} AS {kind} {place}"


def _sampler(name: str, resource: Resource) -> str:
    return f"SAMPLER {name}" + (" COMPARE on COMPARE_OP less" if resource.compares else "")


def _buffer(name: str, shape: Shape, data: bytes) -> str:
    """As words, since Amber's own types cannot follow arbitrary offsets and strides."""
    words = [str(word) for word in memoryview(data).cast("i")]
    text = _data(f"BUFFER {name} DATA_TYPE int32", words)
    if scalar_count(shape) > _MOST_VALUES_IN_COMMENT or (values := values_in(shape, data)) == words:
        return text
    return f"{_comment('Holds ' + ' '.join(values))}\n{text}"


def _image(name: str, image: Image, data: bytes) -> str:
    if image.layers > 1 or image.samples > 1:
        kind = "multisampled" if image.samples > 1 else image.view
        raise UnsupportedError(f"Amber cannot fill a {kind} image")
    values = [_number(leaf.scalar, data[leaf.span]) for leaf in leaves(texels_of(image))]
    if image.view == "BUFFER":
        return _data(f"BUFFER {name} DATA_TYPE {image.format}", values)
    sides = zip(("WIDTH", "HEIGHT", "DEPTH")[: int(image.view[0])], image.extent, strict=False)
    extent = " ".join(f"{side} {length}" for side, length in sides)
    return _data(f"IMAGE {name} FORMAT {image.format} DIM_{image.view} {extent}", values)


def _number(scalar: Scalar, data: bytes) -> str:
    """Amber knows a float by its decimal point."""
    (value,) = struct.unpack(f"<{scalar.code}", data)
    return f"{value:#.9g}" if scalar.is_float else str(value)


def _expectations(reference: Plan, variant: Plan) -> Iterator[str]:
    def expect(name: str, image: Image | None) -> str:
        first, second = _named("reference", name), _named("variant", name)
        if image and image.format == COLOUR:
            return (
                f"EXPECT {first} EQ_HISTOGRAM_EMD_BUFFER {second} TOLERANCE {HISTOGRAM_TOLERANCE}"
            )
        return f"EXPECT {first} EQ_BUFFER {second}"

    for target in reference.targets:
        if len(target.channels) < 4:
            raise UnsupportedError(
                f"Amber compares whole pixels, and the output at {target.name} has under 4 channels"
            )
        if target in variant.targets:
            yield expect(target.name, target.image)
    for resource in reference.resources:
        if resource.is_output and resource in variant.resources:
            for element in range(len(resource.contents)):
                yield expect(resource.name(element), resource.image)


def _named(*parts: str) -> str:
    return "_".join(parts).replace(" ", "_")


def _data(head: str, values: list[str]) -> str:
    return _block(f"{head} DATA", textwrap.wrap(" ".join(values), 98, break_on_hyphens=False))


def _block(head: str, lines: list[str]) -> str:
    return "\n  ".join([head, *lines]) + "\nEND"
