"""The contents of buffers and images: facts first, then the input file, then a seeded pattern."""

import math
import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from spirv_execution.interface.formats import texels_of
from spirv_execution.interface.inputs import Inputs, InputsError, Slot, Values, read_inputs
from spirv_execution.interface.plan import COLOUR
from spirv_execution.interface.reflection import Binding, Interface
from spirv_execution.interface.shapes import (
    Scalar,
    Shape,
    Struct,
    leaves,
    runtime_array,
    scalar_count,
    size_of,
)

RUNTIME_LENGTH = 256

Indices = tuple[int, ...]
Uniforms = Mapping[Indices, tuple[int, ...]]
"""The words of each known scalar, by its set, its binding and then its indices."""

_PERIOD = 101
_FULL_RANGE = bytes(min(255, round(2.55 * number)) for number in range(256))


class Feed:
    """Gives equal contents to equal interfaces, so that an original and its variants agree."""

    def __init__(self, uniforms: Uniforms, path: Path | None) -> None:
        self.uniforms = uniforms
        self.path = path
        self.inputs = Inputs() if path is None else read_inputs(path)

    def shapes(self, binding: Binding) -> Iterator[Shape | None]:
        """What each descriptor of a binding holds, with a length for any runtime array."""
        for element in range(binding.length or 1):
            if binding.block:
                values = self.inputs.buffers.get((binding.set, binding.binding, element), ())
                yield _sized(binding.block, len(values))
            else:
                yield texels_of(binding.image) if binding.image else None

    def contents(self, binding: Binding, element: int, shape: Shape) -> bytes:
        slot = (binding.set, binding.binding, element)
        shift = self.inputs.seed + 16 * binding.set + binding.binding + 7 * element
        if binding.image:
            texels = _fill(shape, shift, (), ())
            return texels.translate(_FULL_RANGE) if binding.image.format == COLOUR else texels
        prefix = slot if binding.length else slot[:2]
        known = tuple(
            (key[len(prefix) :], words)
            for key, words in self.uniforms.items()
            if key[: len(prefix)] == prefix
        )
        return _fill(shape, shift, self.inputs.buffers.get(slot, ()), known)

    def push_constants(self, shape: Shape) -> bytes:
        return _fill(shape, self.inputs.seed, self.inputs.push_constants, ())

    def require_fit(self, interface: Interface) -> None:
        """Refuse an input file that was not written for this module.

        Other methods pass over what does not fit, so that a reduction can delete buffers.
        """
        blocks: dict[Slot, Shape | None] = {
            (binding.set, binding.binding, element): shape
            for binding in interface.bindings
            if binding.block
            for element, shape in enumerate(self.shapes(binding))
        }
        for index, (slot, values) in enumerate(self.inputs.buffers.items()):
            self._require_values_fit(f"buffers[{index}]", values, blocks.get(slot))
        if values := self.inputs.push_constants:
            self._require_values_fit("push_constants", values, interface.push_constants)

    def _require_values_fit(self, name: str, values: Values, shape: Shape | None) -> None:
        problem = f"{self.path} does not fit the module: {name}"
        if shape is None:
            raise InputsError(f"{problem} is for a block that the module does not have")
        if len(values) > (room := scalar_count(shape)):
            raise InputsError(f"{problem} has {len(values)} values, and the block holds {room}")
        for index, (value, leaf) in enumerate(zip(values, leaves(shape), strict=False)):
            try:
                struct.pack(f"<{leaf.scalar.code}", value)
            except (struct.error, OverflowError):
                kind = "float" if leaf.scalar.is_float else "int"
                sign = "" if leaf.scalar.is_signed else "u"
                wanted = f"{sign}{kind}{8 * leaf.scalar.size}"
                raise InputsError(f"{problem}: value {index} must be of type {wanted}") from None


def _sized(block: Shape, given: int) -> Shape:
    array = runtime_array(block)
    if array is None or not isinstance(block, Struct):
        return block
    left_over = given - scalar_count(block)
    length = math.ceil(left_over / scalar_count(array.element)) if left_over > 0 else RUNTIME_LENGTH
    last = block.members[-1]._replace(shape=array._replace(length=length))
    return block._replace(members=(*block.members[:-1], last))


@lru_cache(maxsize=64)
def _fill(
    shape: Shape, shift: int, values: Values, known: tuple[tuple[Indices, tuple[int, ...]], ...]
) -> bytes:
    data = bytearray(4 * max(1, math.ceil(size_of(shape) / 4)))
    facts = dict(known)
    for index, (path, offset, scalar) in enumerate(leaves(shape)):
        packed = struct.pack(f"<{scalar.code}", _seeded(scalar, index, shift))
        if index < len(values):
            with suppress(struct.error, OverflowError):
                packed = struct.pack(f"<{scalar.code}", values[index])
        if len(words := facts.get(path, ())) == math.ceil(scalar.size / 4):
            packed = struct.pack(f"<{len(words)}I", *words)[: scalar.size]
        data[offset : offset + scalar.size] = packed
    return bytes(data)


def _seeded(scalar: Scalar, index: int, shift: int) -> int | float:
    """A shuffle of 0 to 100: small enough for loop bounds, and never a NaN or a denormal."""
    number = (37 * index + 11 + 53 * shift) % _PERIOD
    return number / 100 if scalar.is_float else number
