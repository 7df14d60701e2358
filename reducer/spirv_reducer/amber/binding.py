"""Giving a pipeline's buffers to a shader as its inputs, and taking its outputs back."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np

from spirv_execution.interface.addresses import PUSH_CONSTANTS
from spirv_execution.interface.bindings import Binding
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.formats import texels_of
from spirv_execution.interface.inputs import PUSHED, Inputs, Slot, Source, name_of_slot
from spirv_execution.interface.places import places
from spirv_execution.interface.plan import REGION, Image
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.shapes import Shape, runtime_array, size_of, with_length
from spirv_execution.interface.slots import BOUND, SAMPLING, slot_of, variables_in
from spirv_execution.interface.specialisation import constants_of
from spirv_execution.interface.values import values_of
from spirv_execution.interpreter import Expected
from spirv_ir import Op
from spirv_ir.enums import StorageClass
from spirv_reducer.amber.contents import Bounds, Contents
from spirv_reducer.amber.data_types import Array, data_type
from spirv_reducer.amber.script import Buffer, Descriptors, Pipeline

Memory = Mapping[Buffer, Contents]

_LEAST_ERROR = float(np.finfo(np.float64).tiny)


class Bound(NamedTuple):
    """A shader with the inputs that a script gives it."""

    planned: Planned
    buffers: dict[str, Buffer]
    """Those that the shader uses, by the plan's names for them."""
    obstacle: str = ""
    """Why a run of the plan would not be the script's, if so."""


def bind(module: bytes, stage: str, pipeline: Pipeline, memory: Memory, inputs: Inputs) -> Bound:
    """Raises `UnsupportedError` if no plan can be made. What does not fit keeps its default."""
    attached = pipeline.stages[stage]
    samplers = [sampler for each in pipeline.descriptors.values() for sampler in each.samplers]
    is_linear = any("linear" in each.filters for each in samplers)
    inputs = attrs.evolve(
        inputs,
        entry_point=f"{attached.entry_point}:{stage}",
        filter="linear" if is_linear else "nearest",
    )
    planned = plan_for(module, Feed({}, inputs))
    if attached.specialization:  # It can change the length of an array.
        inputs = attrs.evolve(inputs, specialization=_constants(planned, attached.specialization))
        planned = plan_for(module, Feed({}, inputs))
    buffers, sources, obstacles = {}, {}, [*_descriptor_obstacles(planned, pipeline)]
    for name, slot, buffer, held in _slots(planned, pipeline):
        if obstacle := _misfit(buffer, memory[buffer], held):
            obstacles.append(f"{buffer.name} does not fit {name_of_slot(slot)}: {obstacle}")
        else:
            buffers[name], sources[slot] = buffer, _source(buffer, memory[buffer], held)
    if (pushed := sources.pop(PUSHED, None)) and (shape := _pushed(planned)):
        inputs = attrs.evolve(inputs, push_constants=values_of(shape, pushed.data))
    planned = plan_for(module, Feed({}, attrs.evolve(inputs, sources=sources)))
    errors = {
        name: _errors(planned, name, buffer, memory[buffer])
        for name, buffer in buffers.items()
        if not memory[buffer].is_fixed.all()
    }
    obstacles += _image_obstacles(planned, buffers)
    return Bound(attrs.evolve(planned, input_errors=errors), buffers, next(iter(obstacles), ""))


def store(bound: Bound, expected: Expected, is_written: Array, memory: Memory) -> None:
    """Put the scalars of an output that `is_written` in the buffer that it came from."""
    buffer = bound.buffers[expected.name]
    own = places(expected.output.shape)[0]
    offsets = _offsets(bound.planned, expected.name, buffer)
    errors = np.where(expected.compared, expected.errors, np.inf)
    data = Contents(expected.output.data)
    for dtype, members in _types(expected.output.shape):
        members = members & is_written
        scalars = Bounds.around(data.read(own[members], dtype).values, errors[members])
        has_open_bits = (errors != 0)[members]
        if dtype.kind == "f":
            has_open_bits |= (scalars.values == 0) & ~(expected.signed_zeros & members)[members]
        memory[buffer].write(offsets[members], scalars, has_open_bits)


def _constants(planned: Planned, words: dict[int, int]) -> dict[int, int | str]:
    known = constants_of(planned.module)
    return {
        number: hex(bits) if known[number][0].opcode == Op.SpecConstant else min(bits, 1)
        for number, bits in words.items()
        if number in known
    }


def _used(planned: Planned) -> list[Binding]:
    module, interface = planned.module, planned.interface
    variables = (each.result_id for each in variables_in(module, *BOUND))
    slots = {slot_of(module, each) for each in variables if each in interface.used}
    return [each for each in interface.bindings if (each.set, each.binding) in slots]


def _pushed(planned: Planned) -> Shape | None:
    variables = variables_in(planned.module, StorageClass.PushConstant)
    is_used = any(each.result_id in planned.interface.used for each in variables)
    return planned.interface.push_constants if is_used else None


def _slots(
    planned: Planned, pipeline: Pipeline
) -> Iterator[tuple[str, Slot, Buffer, Shape | Image]]:
    """Each buffer that the shader uses: the plan's name for it, its slot, and what that holds."""
    resources = {(each.set, each.binding): each for each in planned.plan.resources}
    for binding in _used(planned):
        place = binding.set, binding.binding
        if (held := binding.block or binding.image) and place in pipeline.descriptors:
            for n, buffer in enumerate(pipeline.descriptors[place].buffers[: binding.length or 1]):
                yield resources[place].name(n), (*place, n), buffer, held
    if (shape := _pushed(planned)) and pipeline.push_constants:
        yield PUSH_CONSTANTS, PUSHED, pipeline.push_constants, shape


def _descriptor_obstacles(planned: Planned, pipeline: Pipeline) -> Iterator[str]:
    if any(each.kind == REGION for each in planned.plan.resources):
        yield "the shader follows buffer addresses"
    if _pushed(planned) and not pipeline.push_constants:
        yield "the shader reads push constants, and the pipeline binds none"
    is_linear = any(each.filtering.is_linear for each in planned.plan.resources)
    for binding in _used(planned):
        name = name_of_slot((binding.set, binding.binding, 0))
        if given := pipeline.descriptors.get((binding.set, binding.binding)):
            yield from (f"{name} {each}" for each in _mismatches(binding, given, is_linear))
        else:
            yield f"the shader uses {name}, and the pipeline binds nothing there"


def _mismatches(binding: Binding, given: Descriptors, is_linear: bool) -> Iterator[str]:
    serves = SAMPLING if given.kind == "COMBINED_IMAGE_SAMPLER" else {given.kind}
    if binding.kind not in serves:
        yield f"is a {binding.kind} in the shader, and a {given.kind} in the pipeline"
    if binding.length and binding.length != len(given.buffers or given.samplers):
        yield f"needs {binding.length} descriptors"
    for sampler in given.samplers:
        if set(sampler.filters) != {"linear" if is_linear else "nearest"}:
            yield "has a sampler whose filters differ from each other, or from another's"
        if set(sampler.address_modes) != {"repeat"} or not sampler.is_normalised:
            yield "has a sampler that does not repeat normalised coordinates"
        if sampler.comparison != ("less" if binding.use.compares else None):
            yield "has a sampler with another comparison than `less` for depths, or none for others"


def _misfit(buffer: Buffer, contents: Contents, held: Shape | Image) -> str | None:
    if not isinstance(held, Image):
        offsets, codes = places(with_length(held, 1) if runtime_array(held) else held)
        needed = offsets.max() + np.dtype(codes[offsets.argmax()]).itemsize if len(offsets) else 1
        is_short = len(contents) < needed
        return f"it has {len(contents):,} bytes, and needs {needed:,}" if is_short else None
    own, wanted = buffer.type, data_type(held.format)
    if held.layers > 1 or held.samples > 1 or held.input_index is not None:
        return "that is an array of images, a cube, multisampled or a subpass input"
    if not wanted or own.format.replace("B8G8R8A8", "R8G8B8A8") != held.format:
        return f"its format is {own.format or 'none'}, and shrink binds {held.format} there"
    return None if len(contents) == buffer.size > 0 else "it does not hold a whole image"


def _extent(buffer: Buffer, image: Image) -> tuple[int, ...]:
    return (buffer.count, 1, 1) if image.view == "BUFFER" else buffer.extent


def _source(buffer: Buffer, contents: Contents, held: Shape | Image) -> Source:
    if not isinstance(held, Image):
        return Source(data=contents.data.tobytes())
    values = contents.read(_texel_offsets(buffer), buffer.type.dtype).values
    sides = 1 if held.view == "BUFFER" else int(held.view[0])
    return Source(data=values.tobytes(), size=_extent(buffer, held)[:sides])


def _images(planned: Planned) -> dict[str, Image]:
    resources = planned.plan.resources
    return {r.name(n): r.image for r in resources if r.image for n in range(len(r.contents))}


def _image_obstacles(planned: Planned, buffers: dict[str, Buffer]) -> Iterator[str]:
    for name, image in _images(planned).items():
        if (buffer := buffers.get(name)) and not _has_texels_of(buffer, image):
            yield f"{buffer.name} has other dimensions than {name}"


def _has_texels_of(buffer: Buffer, image: Image) -> bool:
    scalars = buffer.count * len(buffer.type.places)
    return image.extent == _extent(buffer, image) and texels_of(image).length == scalars


def _texel_offsets(buffer: Buffer) -> Array:
    """Where each channel of an image lies in its buffer, with red first in each texel."""
    kind = buffer.type
    order = [0] if kind.is_packed else np.argsort(kind.components)
    return kind.offsets(buffer.count * len(order)).reshape(-1, len(order))[:, order].ravel()


def _shape(planned: Planned, name: str) -> Shape:
    shape = planned.interface.push_constants if name == PUSH_CONSTANTS else planned.shapes[name]
    assert shape
    return shape


def _offsets(planned: Planned, name: str, buffer: Buffer) -> Array:
    """Where each scalar of what the plan calls `name` lies in the buffer."""
    return _texel_offsets(buffer) if name in _images(planned) else places(_shape(planned, name))[0]


def _types(shape: Shape) -> Iterator[tuple[np.dtype[Any], Array]]:
    """Each type of scalar in a shape, and which scalars have it."""
    codes = places(shape)[1]
    return ((np.dtype(code.decode()), codes == code) for code in np.unique(codes))


def _errors(planned: Planned, name: str, buffer: Buffer, contents: Contents) -> Array:
    """What `Planned.input_errors` holds for a buffer."""
    shape, image = _shape(planned, name), _images(planned).get(name)
    size = len(planned.plan.push_constants) if name == PUSH_CONSTANTS else size_of(shape)
    errors = np.full(size, np.inf)
    if image and not _has_texels_of(buffer, image):
        return errors
    own, offsets = places(shape)[0], _offsets(planned, name, buffer)
    is_fixed = contents.is_fixed[:size]
    errors[: len(is_fixed)][is_fixed] = 0
    for dtype, members in _types(shape):
        values, low, high, is_exact = contents.read(offsets[members], dtype)
        with np.errstate(invalid="ignore"):
            found = np.where(is_exact, 0, np.maximum(high - values, values - low))
        is_lost = np.isnan(found) | (found > 0) & (dtype.kind != "f" and not _is_unorm(image))
        spans = np.add.outer(own[members], np.arange(dtype.itemsize))
        # A zero of either sign is exact as a single, but its bits are not.
        is_loose = ~contents.is_fixed[offsets[members]]
        errors[spans] = np.where(is_lost, np.inf, np.maximum(found, is_loose * _LEAST_ERROR))[
            :, None
        ]
    return errors


def _is_unorm(image: Image | None) -> bool:
    """Only the integers of such an image can be a little off."""
    return image is not None and image.format.endswith("UNORM")
