"""SHADER, PIPELINE and DERIVE_PIPELINE."""

import copy
import struct

import attrs

from spirv_reducer.amber.data_types import data_type
from spirv_reducer.amber.reader.resources import COMPARE_OPS, MAX_SIDE, resize
from spirv_reducer.amber.reader.tokens import MAX_WORD, Tokens, shown
from spirv_reducer.amber.script import (
    DESCRIPTOR_KINDS,
    PASSTHROUGH,
    Attached,
    Buffer,
    Descriptors,
    Pipeline,
    Script,
    Shader,
)

_STAGES = ("compute", "vertex", "fragment")
_OTHER_STAGES = (
    *("geometry", "tessellation_control", "tessellation_evaluation", "ray_generation"),
    *("any_hit", "closest_hit", "miss", "intersection", "callable"),
)
_OTHER_STATE = (
    *("VERTEX_DATA", "INDEX_DATA", "SHADER_OPTIMIZATION", "COMPILE_OPTIONS", "SET"),
    *("POLYGON_MODE", "PATCH_CONTROL_POINTS", "STENCIL", "BLEND", "SUBGROUP"),
)
_OTHER_BINDINGS = ("uniform_dynamic", "storage_dynamic", "resolve")
_OTHER_SETTINGS = ("BASE_MIP_LEVEL", "DESCRIPTOR_OFFSET", "DESCRIPTOR_RANGE", "KERNEL")
_DEFAULT_ATTACHMENT = "framebuffer"


def read_shader(tokens: Tokens, script: Script) -> None:
    if tokens.next in _OTHER_STAGES:
        raise tokens.unsupported(f"a shader of the stage {tokens.next}")
    stage = tokens.keyword(*_STAGES, "multi")
    name = tokens.new_name("shader", script.shaders)
    languages = ["SPIRV-ASM", "SPIRV-HEX", *["GLSL"] * (stage != "multi")]
    languages += [PASSTHROUGH] * (stage == "vertex")
    language = tokens.keyword(*languages, refused=("HLSL", "OPENCL-C", "SPIRV-BIN"))
    target_env = tokens.name("an environment").strip('"') if tokens.accept("TARGET_ENV") else None
    tokens.end_line(("FILE", "VIRTUAL_FILE"))
    line, source = tokens.line, "" if language == PASSTHROUGH else tokens.source()
    script.shaders[name] = Shader(line, name, stage, language, target_env, source)


def read_pipeline(tokens: Tokens, script: Script) -> None:
    kind = tokens.keyword("compute", "graphics", refused=("raytracing",))
    name = tokens.new_name("pipeline", script.pipelines)
    _read_body(tokens, script, Pipeline(name, kind == "graphics"))


def read_derived_pipeline(tokens: Tokens, script: Script) -> None:
    name = tokens.new_name("pipeline", script.pipelines)
    tokens.keyword("FROM")
    parent = tokens.declared("pipeline", script.pipelines)
    tables = {key: copy.copy(getattr(parent, key)) for key in ("stages", "descriptors", "colours")}
    _read_body(tokens, script, attrs.evolve(parent, name=name, **tables))


def finish_pipelines(tokens: Tokens, script: Script) -> None:
    """Give a colour attachment to each graphics pipeline that has none, and check the sizes."""
    for pipeline in (each for each in script.pipelines.values() if each.is_graphics):
        if not pipeline.colours:
            kind = data_type("B8G8R8A8_UNORM")
            assert kind
            default = Buffer(_DEFAULT_ATTACHMENT, kind)
            pipeline.colours[0] = script.buffers.setdefault(default.name, default)
            _size_attachments(tokens, script, pipeline)
    for pipeline in script.pipelines.values():
        for buffer in pipeline.attachments:
            if buffer.extent != (*pipeline.size, 1):
                sharing = f"the pipeline {shown(pipeline.name)} shares {shown(buffer.name)}"
                raise tokens.error(f"{sharing} with something of another size")


def _read_body(tokens: Tokens, script: Script, pipeline: Pipeline) -> None:
    readers = {"ATTACH": _attach, "BIND": _bind, "FRAMEBUFFER_SIZE": _size}
    readers |= {"VIEWPORT": _viewport, "DEPTH": _depth_test}
    tokens.end_line()
    for _ in tokens.block("PIPELINE"):
        readers[tokens.keyword(*readers, refused=_OTHER_STATE)](tokens, script, pipeline)
    for stage in ("vertex", "fragment") if pipeline.is_graphics else ("compute",):
        if stage not in pipeline.stages:
            raise tokens.error(f"the pipeline {shown(pipeline.name)} has no {stage} shader")
    _size_attachments(tokens, script, pipeline)
    script.pipelines[pipeline.name] = pipeline


def _size_attachments(tokens: Tokens, script: Script, pipeline: Pipeline) -> None:
    width, height = pipeline.size
    for buffer in pipeline.attachments:
        resize(tokens, script, buffer, width * height, (width, height, 1))


def _attach(tokens: Tokens, script: Script, pipeline: Pipeline) -> None:
    shader = tokens.declared("shader", script.shaders)
    stage = tokens.keyword(*_STAGES) if tokens.accept("TYPE") else shader.stage
    if stage == "multi":
        raise tokens.error("ATTACH needs a TYPE and an ENTRY_POINT for a multi shader")
    if (stage == "compute") == pipeline.is_graphics:
        raise tokens.error(f"a {stage} shader does not belong in this kind of pipeline")
    entry_point = tokens.name("an entry point") if tokens.accept("ENTRY_POINT") else "main"
    constants = {}
    while tokens.accept("SPECIALIZE"):
        number = tokens.integer()
        tokens.keyword("AS")
        if tokens.keyword("uint32", "int32", "float") == "float":
            constants[number] = _bits_of(tokens)
        else:
            constants[number] = tokens.integer(-(2**31)) & MAX_WORD
    tokens.end_line()
    pipeline.stages[stage] = Attached(shader, entry_point, constants)


def _bits_of(tokens: Tokens) -> int:
    try:
        return int.from_bytes(struct.pack("<f", tokens.number()), "little")
    except OverflowError:
        raise tokens.error("the value is too large for a float") from None


def _bind(tokens: Tokens, script: Script, pipeline: Pipeline) -> None:
    what = tokens.keyword("BUFFER", "BUFFER_ARRAY", "SAMPLER", "SAMPLER_ARRAY")
    is_array = what.endswith("ARRAY")
    if what.startswith("SAMPLER"):
        samplers = [tokens.declared("sampler", script.samplers)]
        while is_array and tokens.next != "DESCRIPTOR_SET":
            samplers.append(tokens.declared("sampler", script.samplers))
        pipeline.descriptors[_slot(tokens)] = Descriptors("SAMPLER", (), tuple(samplers))
        return
    buffers = [tokens.declared("buffer", script.buffers)]
    while is_array and tokens.next != "AS":
        buffers.append(tokens.declared("buffer", script.buffers))
    tokens.keyword("AS", refused=_OTHER_SETTINGS)
    roles = ["push_constant", *["color", "depth_stencil"] * pipeline.is_graphics] * (not is_array)
    role = tokens.keyword(*DESCRIPTOR_KINDS, *roles, refused=_OTHER_BINDINGS)
    if role in DESCRIPTOR_KINDS:
        samplers = []
        if role == "combined_image_sampler":
            tokens.keyword("SAMPLER")
            samplers.append(tokens.declared("sampler", script.samplers))
        descriptors = Descriptors(DESCRIPTOR_KINDS[role], tuple(buffers), tuple(samplers))
        pipeline.descriptors[_slot(tokens)] = descriptors
        return
    if role == "color":
        tokens.keyword("LOCATION")
        location = tokens.integer()
        if location in pipeline.colours or buffers[0] in pipeline.attachments:
            raise tokens.error("the pipeline has this attachment, or its location, already")
        pipeline.colours[location] = buffers[0]
    elif role == "depth_stencil":
        pipeline.depth = buffers[0]
    else:
        pipeline.push_constants = buffers[0]
    tokens.end_line(_OTHER_SETTINGS)


def _slot(tokens: Tokens) -> tuple[int, int]:
    tokens.keyword("DESCRIPTOR_SET", refused=_OTHER_SETTINGS)
    set_number = tokens.integer()
    tokens.keyword("BINDING")
    binding = tokens.integer()
    tokens.end_line(_OTHER_SETTINGS)
    return set_number, binding


def _size(tokens: Tokens, script: Script, pipeline: Pipeline) -> None:
    pipeline.size = tokens.integer(1, MAX_SIDE), tokens.integer(1, MAX_SIDE)
    tokens.end_line()


def _viewport(tokens: Tokens, script: Script, pipeline: Pipeline) -> None:
    corner = tokens.real(), tokens.real()
    tokens.keyword("SIZE")
    pipeline.viewport = *corner, tokens.real(), tokens.real()
    tokens.end_line(("MIN_DEPTH", "MAX_DEPTH"))


def _depth_test(tokens: Tokens, script: Script, pipeline: Pipeline) -> None:
    test = pipeline.depth_test
    for _ in tokens.block("DEPTH"):
        match tokens.keyword("TEST", "WRITE", "COMPARE_OP", refused=("CLAMP", "BOUNDS", "BIAS")):
            case "TEST":
                test = test._replace(is_on=tokens.keyword("on", "off") == "on")
            case "WRITE":
                test = test._replace(writes=tokens.keyword("on", "off") == "on")
            case _:
                test = test._replace(comparison=tokens.keyword(*COMPARE_OPS))
    pipeline.depth_test = test
