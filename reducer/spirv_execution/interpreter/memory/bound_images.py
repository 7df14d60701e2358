"""An image operand, and where its texels lie."""

import numpy as np

from spirv_execution.interface.plan import COLOUR, UnsupportedError
from spirv_execution.interpreter.lanes import Array, Lanes, Value
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.resources import Handle
from spirv_execution.interpreter.memory.texels import format_of
from spirv_execution.interpreter.types import Type
from spirv_ir import Op

_AXES = {"1D": 1, "BUFFER": 1, "2D": 2, "CUBE": 2, "3D": 3}
_MULTISAMPLED_GREY = 0.5  # Multisampled images are cleared to this, since none can be uploaded.

Options = dict[int, list[Value]]
"""The image operands of an instruction, by their bits."""


class BoundImage:
    """An image as one instruction sees it."""

    def __init__(self, site: Site, operand: Pointer) -> None:
        handle, self.layout = operand.memory, operand.layout
        if not (isinstance(handle, Handle) and handle.texels and handle.resource.image):
            raise TypeError("an operand is not an image")
        self.site = site
        self.memory = handle.texels
        self.compares = handle.resource.compares
        self.is_linear = handle.resource.filtering.is_linear
        self.image = image = handle.resource.image
        self.format = format_of(image)
        self.is_cube, self.is_arrayed = image.view.startswith("CUBE"), image.view.endswith("ARRAY")
        self.extent = image.extent[: _AXES[image.view.removesuffix("_ARRAY")]]

    @property
    def wanted(self) -> Type:
        """The type of the instruction's texel. A sparse instruction gives it after a code."""
        result = self.site.type
        return result.parts[1] if result.opcode == Op.TypeStruct else result

    def extent_at(self, level: int) -> tuple[int, ...]:
        return self.image.extents[level][: len(self.extent)]

    def lengths_at(self, level: int) -> tuple[int, ...]:
        """That of each integer coordinate. A cube's faces count as layers."""
        return self.extent_at(level) + (self.image.layers,) * (self.image.layers > 1)

    def offset_of(self, indices: list[Array], level: int) -> Array:
        """That of a texel in bytes. An index of a layer is ignored if there is only one."""
        lengths = self.lengths_at(level)
        texel = np.ravel_multi_index(tuple(indices[: len(lengths)][::-1]), lengths[::-1])
        size = self.format.channels * self.format.dtype.itemsize
        return np.asarray((texel + self.image.level_starts[level]) * size)

    def texel(self, at: Array, taint: Array) -> Value:
        return self.completed(self.channels(at, taint), taint)

    def channels(self, at: Array, taint: Array) -> Value:
        """The components of a texel that its format has."""
        dtype, read = self.format.dtype, self.memory.read_with_error
        offsets = (at + channel * dtype.itemsize for channel in range(self.format.channels))
        stored = [read(self.site, each, dtype, taint, self.layout) for each in offsets]
        components = self.format.decode_texel(stored, self.wanted)
        if self.image.samples > 1:
            return [self._cleared().tainted(taint)] * len(components)
        return components

    def completed(self, components: Value, taint: Array) -> Value:
        """All four components. Missing ones are 0, 0 and 1."""
        missing = (0, 0, 0, 1)[len(components) :]
        return components + [Lanes(np.array([n], self.wanted.dtype), taint) for n in missing]

    def _cleared(self) -> Lanes:
        if self.image.format != COLOUR:
            raise UnsupportedError(f"it reads a multisampled image of format {self.image.format}")
        grey = self.format.encode(Lanes(np.array([_MULTISAMPLED_GREY], np.float32)))
        return self.format.decode(grey, self.wanted)
