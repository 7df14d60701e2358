"""What CLEAR and a draw leave in the attachments of a pipeline."""

from collections.abc import Iterator

import numpy as np

from spirv_execution.interface.plan import COLOUR, DEPTH, DEPTHS, Image, Plan
from spirv_reducer.amber.binding import Memory
from spirv_reducer.amber.contents import Bounds, Contents
from spirv_reducer.amber.data_types import Array, DataType, data_type
from spirv_reducer.amber.script import Buffer, Pipeline
from spirv_reducer.amber.stages import StageResult


def needs_floats(pipeline: Pipeline) -> bool:
    """Whether an attachment holds floats in another way than as 8-bit UNORM."""
    kinds = (each.type for each in pipeline.colours.values())
    return any(kind.scale != 255 and not kind.format.endswith("INT") for kind in kinds)


def attachment_obstacles(pipeline: Pipeline, plan: Plan) -> Iterator[str]:
    if pipeline.depth and pipeline.depth_test.is_on and pipeline.depth_test.comparison != "always":
        yield "its depth test is not `always`"
    if any(each in pipeline.bound for each in pipeline.attachments):
        yield "an attachment is also bound for the shaders to use"
    for target in plan.targets:
        if buffer := pipeline.colours.get(target.location):
            own, given = buffer.type.format, target.image.format
            if own.endswith("INT") or given.endswith("INT"):
                fits = own[-4:] == given[-4:]
            else:
                fits = own.endswith(("NORM", "SFLOAT"))
            if not fits or own.startswith("D"):
                yield f"shrink cannot write {target.name} to {buffer.name}, which is {own}"


def blank_pictures(pipeline: Pipeline, plan: Plan, memory: Memory) -> list[str]:
    """The plan's pictures whose buffers hold just what a device draws on: opaque black."""
    return [
        target.name
        for target in plan.targets
        if (buffer := pipeline.colours.get(target.location))
        and (target.image.format, buffer.type.channels[3:]) == (COLOUR, "A")
        and memory[buffer].is_fixed.all()
        and memory[buffer].data.tobytes() == target.image.background * buffer.count
    ]


def clear(pipeline: Pipeline, colour: tuple[int, ...], depth: float, memory: Memory) -> None:
    shares = np.array(colour, np.float32) / np.float32(255)
    cleared = dict.fromkeys(pipeline.colours.values(), shares)
    if pipeline.depth:
        cleared[pipeline.depth] = np.full(4, depth, np.float32)
    for buffer, floats in cleared.items():
        kind, contents = buffer.type, memory[buffer]
        if kind.is_packed or not kind.format or len(contents) != buffer.size:
            contents.forget()
            continue
        # Amber gives floats for any attachment, and one of integers takes their bits.
        words = floats.view(f"{kind.dtype.kind}4") if kind.format.endswith("INT") else floats
        texel = _converted(Bounds.exactly(words), kind).at(kind.components)
        offsets = kind.offsets(buffer.count * len(kind.places))
        contents.write(offsets, Bounds(*(np.tile(each, buffer.count) for each in texel)))


def store_draw(
    pipeline: Pipeline,
    plan: Plan,
    drawn: StageResult,
    is_covered: Array,
    memory: Memory,
) -> None:
    targets = {each.location: each for each in plan.targets if each.name in drawn.outputs}
    for location, buffer in pipeline.colours.items():
        if (target := targets.get(location)) and len(memory[buffer]) == buffer.size:
            _store(
                buffer,
                memory[buffer],
                target.image,
                target.channels,
                drawn,
                target.name,
                is_covered,
            )
        else:
            memory[buffer].forget()  # Vulkan leaves an attachment without an output undefined.
    if (depth := pipeline.depth) and pipeline.depth_test.is_on and pipeline.depth_test.writes:
        is_whole = depth.type.format == DEPTHS and len(memory[depth]) == depth.size
        if plan.depth and DEPTH in drawn.outputs and is_whole:
            _store(depth, memory[depth], plan.depth, frozenset([0]), drawn, DEPTH, is_covered)
        else:
            memory[depth].forget()


def _store(
    buffer: Buffer,
    contents: Contents,
    image: Image,
    channels: frozenset[int],
    drawn: StageResult,
    name: str,
    is_covered: Array,
) -> None:
    kind, given = buffer.type, data_type(image.format)
    assert given
    expected, is_written = drawn.outputs[name]
    shape = buffer.count, len(given.places)
    is_known = expected.compared.reshape(shape)
    is_drawn = is_covered & (is_written.reshape(shape) | ~is_known).any(axis=1)
    errors = np.where(is_known, expected.errors.reshape(shape), np.inf)
    errors[:, [n for n in range(shape[1]) if n not in channels]] = np.inf
    values = np.frombuffer(expected.output.data, given.dtype).reshape(shape)
    chosen = np.ix_(np.flatnonzero(is_drawn), np.array(kind.components))
    scalars = Bounds.around(values[chosen], errors[chosen])
    nominal = np.frombuffer(drawn.nominal.get(name, expected.output.data), given.dtype)
    scalars = scalars._replace(values=nominal.reshape(shape)[chosen])
    if image.format != COLOUR:
        scalars = _converted(scalars, kind)
    is_signed = np.broadcast_to(expected.signed_zeros, values.size).reshape(shape)[chosen]
    offsets = kind.offsets(buffer.count * len(kind.places)).reshape(buffer.count, -1)
    contents.write(offsets[is_drawn], scalars, kind.is_float & (scalars.values == 0) & ~is_signed)


def _converted(scalars: Bounds, kind: DataType) -> Bounds:
    """Words of 32 bits in the format of an attachment. A float may be rounded either way."""
    values, low, high, is_exact = scalars
    if values.dtype == kind.dtype:
        return scalars
    with np.errstate(all="ignore"):
        if kind.scale > 1:
            least = -1 if kind.dtype.kind == "i" else 0
            values, low, high = (
                np.clip(each.astype(np.float32), least, 1) * np.float32(kind.scale)
                for each in (values, low, high)
            )
            low = np.nan_to_num(np.floor(low), nan=least * kind.scale).astype(np.float64)
            high = np.nan_to_num(np.ceil(high), nan=kind.scale).astype(np.float64)
            return Bounds(np.rint(np.nan_to_num(values)).astype(kind.dtype), low, high, low == high)
        narrow = values.astype(kind.dtype)
        errors = np.maximum(high - values, values - low)
        if kind.is_float:
            limits = np.finfo(kind.dtype)
            is_kept = is_exact & (narrow == values) & ((values == 0) | (abs(values) >= limits.tiny))
            sizes = np.abs(values) + errors
            errors = np.where(
                sizes <= limits.max, errors + sizes * limits.eps + limits.tiny, np.inf
            )
        else:
            is_kept, errors = is_exact & (narrow == values), np.full(values.shape, np.inf)
    return Bounds.around(narrow, np.where(is_kept, 0, errors))
