"""The values that a module reads: from facts first, then the input file, then a pattern."""

import copy
import math
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs

from spirv_execution.interface.bindings import Binding
from spirv_execution.interface.formats import texels_of
from spirv_execution.interface.input_file import read_inputs
from spirv_execution.interface.inputs import PUSHED, Inputs, Slot, Source, attribute_slot
from spirv_execution.interface.locations import attribute_shapes
from spirv_execution.interface.members import leaves_at
from spirv_execution.interface.plan import COLOUR
from spirv_execution.interface.reflection import Interface
from spirv_execution.interface.shapes import (
    Shape,
    Struct,
    leaves,
    runtime_array,
    scalar_count,
    size_of,
    with_length,
)
from spirv_execution.interface.values import Known, first_leaves, overwrite, placed, values_of
from spirv_execution.interface.views import covering

MOST_SPELLED_OUT = 4096

Indices = tuple[int, ...]
Uniforms = Mapping[Indices, tuple[int, ...]]
"""The words of each known scalar, by its set, its binding and then its indices."""

_FIRST_ATTRIBUTE_SHIFT = 50


class Feed:
    """Gives equal contents to equal interfaces, so that an original and its variants agree."""

    def __init__(self, uniforms: Uniforms, inputs: Path | Inputs | None = None) -> None:
        self.uniforms = uniforms
        self.path = inputs if isinstance(inputs, Path) else None
        self.inputs = read_inputs(inputs) if isinstance(inputs, Path) else inputs or Inputs()

    def with_inputs(self, inputs: Inputs) -> "Feed":
        other = copy.copy(self)
        other.inputs = inputs
        return other

    def shapes(self, binding: Binding) -> Iterator[Shape | None]:
        """What each descriptor of a binding holds, with a length for any runtime array."""
        for element in range(binding.length or 1):
            if binding.block:
                shape = self._sized(binding.block, (binding.set, binding.binding, element))
                yield covering(shape, binding.block, binding.views)
            else:
                yield texels_of(binding.image) if binding.image else None

    def slots(self, interface: Interface) -> Iterator[tuple[Slot, Shape]]:
        """Each buffer, image and attribute of an interface, and its push constants."""
        for binding in interface.bindings:
            for element, shape in enumerate(self.shapes(binding)):
                if shape:
                    yield (binding.set, binding.binding, element), shape
        if interface.push_constants:
            yield PUSHED, interface.push_constants
        for location, shape in attribute_shapes(interface).items():
            yield attribute_slot(location), shape

    def contents(self, binding: Binding, element: int, shape: Shape) -> bytes:
        slot = binding.set, binding.binding, element
        is_colour = binding.image is not None and binding.image.format == COLOUR
        data = self._filled(
            slot, shape, 16 * binding.set + binding.binding + 7 * element, is_colour
        )
        for leaf, words in placed(shape, self._known(binding, element)):
            data[leaf.span] = struct.pack(f"<{len(words)}I", *words)[: leaf.scalar.size]
        return _as_depths(data) if binding.image and binding.image.is_depth else bytes(data)

    def push_constants(self, shape: Shape) -> bytes:
        return bytes(self._filled(PUSHED, shape, 0))

    def attribute(self, location: int, shape: Shape) -> bytes:
        shift = _FIRST_ATTRIBUTE_SHIFT + location
        return bytes(self._filled(attribute_slot(location), shape, shift))

    def spelled_out(self, interface: Interface) -> Inputs:
        """Inputs that give a module these same contents without the facts.

        They list every scalar of its buffers, push constants and attributes. Images, and blocks
        of over `MOST_SPELLED_OUT` scalars, are listed only as far as the file or a fact set them.
        """
        buffers, sources = {}, {}
        for binding in interface.bindings:
            for element, shape in enumerate(self.shapes(binding)):
                if not shape:
                    continue
                slot = binding.set, binding.binding, element
                if count := self._count_to_list(binding, element, shape):
                    buffers[slot] = values_of(shape, self.contents(binding, element, shape), count)
                source = self.inputs.source(slot)
                if count == scalar_count(shape):
                    # Another declaration of the block may read what is padding in this one.
                    has_padding = source.data and _scalar_bytes(shape) < size_of(shape)
                    source = Source(data=source.data if has_padding else b"", size=source.size)
                if source != Source():
                    sources[slot] = source
        pushed = interface.push_constants
        return attrs.evolve(
            self.inputs,
            buffers=buffers,
            sources=sources,
            push_constants=values_of(pushed, self.push_constants(pushed)) if pushed else (),
            attributes={
                location: values_of(shape, self.attribute(location, shape))
                for location, shape in attribute_shapes(interface).items()
            },
        )

    def _filled(self, slot: Slot, shape: Shape, shift: int, is_colour: bool = False) -> bytearray:
        from spirv_execution.interface.patterns import patterned  # It loads NumPy.

        inputs, source = self.inputs, self.inputs.source(slot)
        shift += inputs.seed
        integers, floats = source.integers or "small", source.floats or "unit"
        data = bytearray(patterned(shape, shift, inputs.fill, integers, floats, is_colour))
        data[: len(source.data)] = source.data[: len(data)]
        listed = inputs.values(slot)
        is_short = len(listed) <= MOST_SPELLED_OUT
        overwrite(data, first_leaves(shape, len(listed)) if is_short else leaves(shape), listed)
        for name, values in source.members.items():
            overwrite(data, leaves_at(shape, name), values)
        return data

    def _sized(self, block: Shape, slot: Slot) -> Shape:
        array = runtime_array(block)
        if array is None or not isinstance(block, Struct):
            return block
        source, last = self.inputs.source(slot), block.members[-1]
        left_over = len(self.inputs.values(slot)) - scalar_count(block)
        length = max(0, math.ceil(left_over / scalar_count(array.element)))
        if source.data:
            length = max(1, length, (len(source.data) - last.offset) // array.stride)
        return with_length(block, length or source.length or self.inputs.length)

    def _known(self, binding: Binding, element: int) -> Known:
        prefix = (binding.set, binding.binding, element)[: 3 if binding.length else 2]
        return tuple(
            (key[len(prefix) :], words)
            for key, words in self.uniforms.items()
            if binding.block and key[: len(prefix)] == prefix
        )

    def _count_to_list(self, binding: Binding, element: int, shape: Shape) -> int:
        total = scalar_count(shape)
        if binding.block and total <= MOST_SPELLED_OUT:
            return total
        count = len(self.inputs.buffers.get((binding.set, binding.binding, element), ()))
        if known := dict(self._known(binding, element)):
            ends = (n for n, leaf in enumerate(leaves(shape), 1) if leaf.path in known)
            count = max(count, max(ends, default=0))
        # The number of values sets the length of a runtime array, so list all of one or none.
        return total if binding.block and count > scalar_count(binding.block) else count


def _scalar_bytes(shape: Shape) -> int:
    return sum(leaf.scalar.size for leaf in leaves(shape))


def _as_depths(data: bytearray) -> bytes:
    """Vulkan allows only values from 0 to 1 to be copied to a depth image."""
    depths = (min(x, 1) if x > 0 else 0 for (x,) in struct.iter_unpack("<f", data))
    return b"".join(struct.pack("<f", x) for x in depths)
