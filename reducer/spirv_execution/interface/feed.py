"""The values that a module reads: from facts first, then the input file, then a seeded pattern."""

import math
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs

from spirv_execution.interface.bindings import Binding
from spirv_execution.interface.formats import texels_of
from spirv_execution.interface.inputs import Inputs, InputsError, Slot, Values, read_inputs
from spirv_execution.interface.locations import attribute_shapes
from spirv_execution.interface.plan import COLOUR
from spirv_execution.interface.reflection import Interface
from spirv_execution.interface.shapes import (
    Shape,
    Struct,
    leaves,
    runtime_array,
    scalar_count,
)
from spirv_execution.interface.values import Known, filled, packed, values_of

RUNTIME_LENGTH = Inputs().length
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

    def shapes(self, binding: Binding) -> Iterator[Shape | None]:
        """What each descriptor of a binding holds, with a length for any runtime array."""
        for element in range(binding.length or 1):
            if binding.block:
                values = self.inputs.buffers.get((binding.set, binding.binding, element), ())
                yield _sized(binding.block, len(values), self.inputs.length)
            else:
                yield texels_of(binding.image) if binding.image else None

    def contents(self, binding: Binding, element: int, shape: Shape) -> bytes:
        values = self.inputs.buffers.get((binding.set, binding.binding, element), ())
        shift = self.inputs.seed + 16 * binding.set + binding.binding + 7 * element
        is_colour = binding.image is not None and binding.image.format == COLOUR
        known = self._known(binding, element)
        data = filled(shape, shift, self.inputs.fill, values, known, is_colour)
        return _as_depths(data) if binding.image and binding.image.is_depth else data

    def push_constants(self, shape: Shape) -> bytes:
        return filled(shape, self.inputs.seed, self.inputs.fill, self.inputs.push_constants)

    def attribute(self, location: int, shape: Shape) -> bytes:
        shift = self.inputs.seed + _FIRST_ATTRIBUTE_SHIFT + location
        return filled(shape, shift, self.inputs.fill, self.inputs.attributes.get(location, ()))

    def spelled_out(self, interface: Interface) -> Inputs:
        """Inputs that give a module these same contents without the facts.

        They list every scalar of its buffers, push constants and attributes. Images, and blocks
        of over `MOST_SPELLED_OUT` scalars, are listed only as far as the file or a fact set them.
        """
        buffers = {}
        for binding in interface.bindings:
            for element, shape in enumerate(self.shapes(binding)):
                if shape and (count := self._count_to_list(binding, element, shape)):
                    values = values_of(shape, self.contents(binding, element, shape), count)
                    buffers[binding.set, binding.binding, element] = values
        pushed = interface.push_constants
        return attrs.evolve(
            self.inputs,
            buffers=buffers,
            push_constants=values_of(pushed, self.push_constants(pushed)) if pushed else (),
            attributes={
                location: values_of(shape, self.attribute(location, shape))
                for location, shape in attribute_shapes(interface).items()
            },
        )

    def require_fit(self, interface: Interface) -> None:
        """Refuse an input file that was not written for this module.

        Other methods pass over what does not fit, so that a reduction can delete buffers.
        """
        blocks: dict[Slot, Shape | None] = {
            (binding.set, binding.binding, element): shape
            for binding in interface.bindings
            for element, shape in enumerate(self.shapes(binding))
        }
        for index, (slot, values) in enumerate(self.inputs.buffers.items()):
            self._require_values_fit(f"buffers[{index}]", values, blocks.get(slot), "block")
        if values := self.inputs.push_constants:
            self._require_values_fit("push_constants", values, interface.push_constants, "block")
        for index, (location, values) in enumerate(self.inputs.attributes.items()):
            shape = attribute_shapes(interface).get(location)
            self._require_values_fit(f"attributes[{index}]", values, shape, "location")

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

    def _require_values_fit(self, name: str, values: Values, shape: Shape | None, of: str) -> None:
        problem = f"{self.path or 'the input'} does not fit the module: {name}"
        if shape is None:
            raise InputsError(f"{problem} is for a {of} that the module does not have")
        if len(values) > (room := scalar_count(shape)):
            raise InputsError(f"{problem} has {len(values)} values, and the {of} holds {room}")
        for index, (value, leaf) in enumerate(zip(values, leaves(shape), strict=False)):
            try:
                packed(leaf.scalar, value)
            except (struct.error, OverflowError):
                kind = "float" if leaf.scalar.is_float else "int"
                sign = "" if leaf.scalar.is_signed else "u"
                wanted = f"{sign}{kind}{8 * leaf.scalar.size}"
                raise InputsError(f"{problem}: value {index} must be of type {wanted}") from None


def _as_depths(data: bytes) -> bytes:
    """Vulkan allows only values from 0 to 1 to be copied to a depth image."""
    depths = (min(x, 1) if x > 0 else 0 for (x,) in struct.iter_unpack("<f", data))
    return b"".join(struct.pack("<f", x) for x in depths)


def _sized(block: Shape, given: int, length: int) -> Shape:
    array = runtime_array(block)
    if array is None or not isinstance(block, Struct):
        return block
    left_over = given - scalar_count(block)
    length = math.ceil(left_over / scalar_count(array.element)) if left_over > 0 else length
    last = block.members[-1]._replace(shape=array._replace(length=length))
    return block._replace(members=(*block.members[:-1], last))
