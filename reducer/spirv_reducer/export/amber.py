"""A compute or fragment case as an Amber test, in the style of the Vulkan CTS."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.fitting import fitted
from spirv_execution.interface.formats import texels_of
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import (
    COLOUR,
    COMPUTE,
    FRAGMENT,
    REGION,
    Image,
    Plan,
    Resource,
    UnsupportedError,
    location_name,
)
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.reflection import entry_point_of
from spirv_execution.interface.shapes import Shape, leaves, scalar_count, values_in
from spirv_execution.interface.specialisation import specialised
from spirv_ir import Module, from_binary, to_text
from spirv_ir.literals import string_literal
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.errors import UsageError
from spirv_reducer.export import amber_expectations as expectations
from spirv_reducer.export.amber_comparison import same_outputs
from spirv_reducer.export.amber_expectations import DEPTH, writes_depth
from spirv_reducer.export.amber_requirements import requirements
from spirv_reducer.export.amber_syntax import block, data_block, is_readable, named, number_text

_FRAMEBUFFER = "B8G8R8A8_UNORM"  # the one format that `amber -i` can save as a picture
_MOST_VALUES_IN_COMMENT = 32
_BUFFER_TYPES = {"UNIFORM_BUFFER": "uniform", "STORAGE_BUFFER": "storage"}
# Amber's tokenizer takes "nan" for a number.
_IDENTIFIER = re.compile(r"(?!nan$)[a-z_]\w*", re.ASCII | re.IGNORECASE)
_DEPTH_STATE = ["DEPTH", "  TEST on", "  WRITE on", "  COMPARE_OP always", "END"]


def amber_test(
    original: bytes | None,
    variant: bytes,
    facts: pb.FactSequence,
    inputs: Path | Inputs | None,
    description: str,
    *,
    expected: Sequence[expectations.Known] = (),
    renders_red: bool = False,
) -> str:
    """A script that runs `variant`, and compares its outputs with the original's if there is one.

    `expected` then tells how far apart they may be. Without an original, the script states the
    `expected` outputs, or that all is red, or nothing.
    """
    feed = fitted(Feed(uniforms_in(facts), inputs), variant if original is None else original)
    modules = {"reference": original, "variant": variant}
    try:
        cases = {name: plan_for(data, feed) for name, data in modules.items() if data is not None}
        needed = dict.fromkeys(line for case in cases.values() for line in requirements(case))
        parts = [part for name, planned in cases.items() for part in _case(name, planned)]
        if original is not None:
            reason = "because both shaders are equivalent, so their outputs agree"
            lines = same_outputs(cases["reference"], cases["variant"], expected)
            if not _checks(lines):
                raise UnsupportedError("it has no output that Amber can check")
        elif renders_red:
            reason = "because the shader draws red, and the rest of its code never runs"
            lines = [expectations.all_red(cases["variant"].plan)]
        else:
            lines = [*expectations.stated(cases["variant"], expected)]
            does = "computes the stated values" if _checks(lines) else "compiles and runs"
            reason = f"if the shader {does}"
    except UnsupportedError as error:
        raise UsageError(f"cannot write the module as an Amber test: {error}") from error
    header = ["A test for a bug, reduced by shrink.", description, f"The test passes {reason}."]
    comment = _comment("\n\n".join(filter(None, header)))
    parts = ["#!amber", comment, "\n".join(needed), *parts, "\n".join(lines)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _checks(lines: list[str]) -> bool:
    return any(line.startswith("EXPECT") for line in lines)


def _comment(text: str) -> str:
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    wrapped = (part for line in lines for part in textwrap.wrap(line, 98) or [""])
    return "\n".join(f"# {part}".rstrip() for part in wrapped)


def _case(name: str, planned: Planned) -> Iterator[str]:
    plan = planned.plan
    _require_expressible(planned)
    # Amber gives only 32-bit values to constants, so the others become their defaults.
    words = {number: bits for number, bits in plan.specialization if len(bits) == 4}
    module = specialised(
        plan.code, tuple(each for each in plan.specialization if each[0] not in words)
    )
    if plan.stage not in (COMPUTE, FRAGMENT):
        stage = plan.stage.lower().replace("_", " ")
        raise UnsupportedError(
            f"it is a {stage} shader; compute and fragment shaders are supported"
        )
    entry_point = plan.entry_point if _IDENTIFIER.fullmatch(plan.entry_point) else "main"
    module.set_operand(
        entry_point_of(module, planned.inputs.entry_point), 2, string_literal(entry_point)
    )
    pipeline, body = f"{name}_pipeline", []
    if plan.vertex_code:
        yield _shader("vertex", f"{name}_vertex_shader", from_binary(plan.vertex_code))
        body.append(f"ATTACH {name}_vertex_shader")
    yield _shader(plan.stage.lower(), f"{name}_shader", module)
    constants = (
        f" SPECIALIZE {number} AS uint32 {int.from_bytes(bits, 'little')}"
        for number, bits in words.items()
    )
    body.append(f"ATTACH {name}_shader ENTRY_POINT {entry_point}{''.join(constants)}")
    for resource in plan.resources:
        yield from _declarations(name, resource, planned.shapes)
        body.append(_binding(name, resource))
    if shape := planned.interface.push_constants:
        yield _buffer(f"{name}_push_constants", shape, plan.push_constants)
        body.append(f"BIND BUFFER {name}_push_constants AS push_constant")
    if plan.stage == COMPUTE:
        yield block(f"PIPELINE compute {pipeline}", body)
        yield f"RUN {pipeline} {' '.join(map(str, plan.workgroups))}"
        return
    width, height = plan.size
    body.append(f"FRAMEBUFFER_SIZE {width} {height}")
    body.append("VIEWPORT {} {} SIZE {} {}".format(*plan.viewport))
    formats = {t.location: t.image.format for t in plan.targets if t.image.format != COLOUR}
    last = max((target.location for target in plan.targets), default=0)
    for location in range(last + 1):  # Amber allows no gaps.
        attachment = named(name, location_name(location))
        yield f"BUFFER {attachment} FORMAT {formats.get(location, _FRAMEBUFFER)}"
        body.append(f"BIND BUFFER {attachment} AS color LOCATION {location}")
    if writes_depth(planned):
        yield f"BUFFER {named(name, DEPTH)} FORMAT D32_SFLOAT"
        body += [f"BIND BUFFER {named(name, DEPTH)} AS depth_stencil", *_DEPTH_STATE]
    yield block(f"PIPELINE graphics {pipeline}", body)
    yield "\n".join(_clearing(name, pipeline, plan))
    yield f"RUN {pipeline} DRAW_RECT POS 0 0 SIZE {width} {height}"


def _require_expressible(planned: Planned) -> None:
    plan = planned.plan
    lacks = {
        "memory behind buffer addresses": any(each.kind == REGION for each in plan.resources),
        "subpass inputs": plan.subpass_inputs,
        "way to fill the levels of an image": any(
            each.image and each.image.levels > 1 for each in plan.resources
        ),
        "way to draw the one point that PointCoord needs": plan.point_size,
        "way to ask for robust access": planned.inputs.robust or planned.inputs.robust_image_reads,
        "way to link the vertex shader of its inputs": plan.linked,
        "way to draw a triangle that faces the front": plan.is_front_facing,
    }
    for what in (what for what, is_needed in lacks.items() if is_needed):
        raise UnsupportedError(f"the export has no {what}")


def _clearing(case: str, pipeline: str, plan: Plan) -> Iterator[str]:
    """Amber clears all attachments to the same floats, which integer ones take as bits."""
    pictures = [target for target in plan.targets if target.image.format == COLOUR]
    has_integers = len(pictures) < len(plan.targets)
    yield f"CLEAR_COLOR {pipeline} 0 0 0 {0 if has_integers else 255}"
    yield f"CLEAR {pipeline}"
    for target in pictures if has_integers else ():
        black, (width, height) = named(case, target.name, "black"), plan.size
        word = int.from_bytes(target.image.background, "little", signed=True)
        yield f"IMAGE {black} DATA_TYPE int32 DIM_2D WIDTH {width} HEIGHT {height} FILL {word}"
        yield f"COPY {black} TO {named(case, target.name)}"


def _shader(stage: str, name: str, module: Module) -> str:
    # Amber ends a shader at the first END, even within a string, where spirv-as reads \N as N.
    text = to_text(module).replace("END", r"E\ND").encode(errors="replace").decode()
    major, minor = module.version
    return f"SHADER {stage} {name} SPIRV-ASM TARGET_ENV spv{major}.{minor}\n{text}END"


def _declarations(case: str, resource: Resource, shapes: dict[str, Shape]) -> Iterator[str]:
    for element, data in enumerate(resource.contents):
        name = named(case, resource.name(element))
        if resource.image:
            yield _image(name, resource.image, data)
        elif resource.kind == "SAMPLER":
            yield _sampler(name, resource)
        else:
            yield _buffer(name, shapes[resource.name(element)], data)
    if resource.kind == "COMBINED_IMAGE_SAMPLER":
        yield _sampler(named(case, resource.name(0), "sampler"), resource)


def _binding(case: str, resource: Resource) -> str:
    count = len(resource.contents)
    names = " ".join(named(case, resource.name(element)) for element in range(count))
    array = "_ARRAY" if count > 1 else ""
    place = f"DESCRIPTOR_SET {resource.set} BINDING {resource.binding}"
    if resource.kind == "SAMPLER":
        return f"BIND SAMPLER{array} {names} {place}"
    kind = _BUFFER_TYPES.get(resource.kind, resource.kind.lower())
    if resource.kind == "COMBINED_IMAGE_SAMPLER":
        kind += f" SAMPLER {named(case, resource.name(0), 'sampler')}"
    return f"BIND BUFFER{array} {names} AS {kind} {place}"


def _sampler(name: str, resource: Resource) -> str:
    filters = " MAG_FILTER linear MIN_FILTER linear" * resource.filtering.is_linear
    return f"SAMPLER {name}{filters}" + (" COMPARE on COMPARE_OP less" if resource.compares else "")


def _buffer(name: str, shape: Shape, data: bytes) -> str:
    """As words, since Amber's own types cannot follow arbitrary offsets and strides."""
    words = [str(word) for word in memoryview(data).cast("i")]
    text = data_block(f"BUFFER {name} DATA_TYPE int32", words)
    if scalar_count(shape) > _MOST_VALUES_IN_COMMENT or (values := values_in(shape, data)) == words:
        return text
    return f"{_comment('Holds ' + ' '.join(values))}\n{text}"


def _image(name: str, image: Image, data: bytes) -> str:
    if image.layers > 1 or image.samples > 1:
        kind = "multisampled" if image.samples > 1 else image.view
        raise UnsupportedError(f"Amber cannot fill a {kind} image")
    values = [number_text(leaf.scalar, data[leaf.span]) for leaf in leaves(texels_of(image))]
    if not all(is_readable(each, "16_SFLOAT" in image.format) for each in values):
        raise UnsupportedError(f"Amber cannot read an infinity, or a special half, in {name}")
    if image.view == "BUFFER":
        return data_block(f"BUFFER {name} DATA_TYPE {image.format}", values)
    sides = zip(("WIDTH", "HEIGHT", "DEPTH")[: int(image.view[0])], image.extent, strict=False)
    extent = " ".join(f"{side} {length}" for side, length in sides)
    return data_block(f"IMAGE {name} FORMAT {image.format} DIM_{image.view} {extent}", values)
