"""Fragment shaders, over one triangle that covers the image. Invocations go quad by quad."""

import numpy as np

from spirv_execution.interface.locations import channels_of
from spirv_execution.interface.shapes import members_of
from spirv_execution.interpreter.instructions.fragments import QUAD
from spirv_execution.interpreter.lanes import UNKNOWN, Array, Lanes, Value
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.memory.texels import convert_float, format_of
from spirv_execution.interpreter.stages.stage import Stage, constants
from spirv_execution.interpreter.types import Type
from spirv_ir import Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import BuiltIn, Decoration, StorageClass

_INTERPOLATION_ERROR = np.full(1, 2.0**-19, np.float32)
"""Vulkan leaves this open. It is 8 ULP of the largest value that is interpolated."""
_CHANNELS = 4


class Fragment(Stage):
    batch_unit = QUAD

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        plan = machine.planned.plan
        self._width, self._height = plan.size
        self._quads_across = -(-self._width // 2)
        self.invocations = QUAD * self._quads_across * -(-self._height // 2)
        located = channels_of(machine.planned.interface.outputs)
        for target in plan.targets:
            data = target.image.background * (self._width * self._height)
            word_size = format_of(target.image).dtype.itemsize
            self.outputs[target.name] = SharedMemory(machine, target.name, data, word_size, None)
            self.channels[target.name] = located[target.location]
        self._sample_masks = [
            i.result_id
            for i in machine.module.section(Section.GLOBALS)
            if i.opcode == Op.Variable
            and i.operands[0] == StorageClass.Output
            and decoration(machine.module, i.result_id, Decoration.BuiltIn) == (BuiltIn.SampleMask,)
            and i.result_id in machine.planned.interface.used
        ]

    def name(self, invocation: int) -> str:
        x, y = self._pixels(np.array(invocation))
        return f"pixel ({x}, {y})"

    def helpers(self, invocations: Array) -> Array:
        x, y = self._pixels(invocations)
        return (x >= self._width) | (y >= self._height)

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        batch = self.machine.batch
        x, y = self._pixels(batch.invocations)
        if kind == BuiltIn.FragCoord:
            *centre, depth, w = constants(held, x + 0.5, y + 0.5, 0, 1)
            return [*centre, *(Lanes(each.data, error=_INTERPOLATION_ERROR) for each in (depth, w))]
        if kind == BuiltIn.HelperInvocation:
            return constants(held, batch.helpers)
        if kind == BuiltIn.SampleMask:
            return constants(held, *[~batch.helpers] * held.count)
        known: dict[int, tuple[float, ...]] = {
            BuiltIn.FrontFacing: (False,),  # The triangle winds clockwise.
            BuiltIn.PrimitiveId: (0,),
            BuiltIn.SampleId: (0,),
            BuiltIn.SamplePosition: (0.5, 0.5),
            BuiltIn.Layer: (0,),
            BuiltIn.ViewportIndex: (0,),
        }
        return constants(held, *known[kind]) if kind in known else None

    def varying(self, site: Site, held: Type) -> Value:
        """Floats cycle through x, y, their mean and 1, and integers through 1 to 4."""
        x, y = self._pixels(self.machine.batch.invocations)
        across, down = (x + 0.5) / self._width, (y + 0.5) / self._height
        smooth = (across, down, (across + down) / 2, np.ones(1))
        flat = (0, 1, 0.5, 1)  # from the first vertex
        value = []
        for n, (scalar, is_flat) in enumerate(
            zip(held.scalars, self._flat(site, held), strict=True)
        ):
            if scalar.dtype.kind != "f":
                value += constants(scalar, n % 4 + 1)
            elif is_flat:
                value += constants(scalar, flat[n % 4])
            else:
                single = Lanes(smooth[n % 4].astype(np.float32), error=_INTERPOLATION_ERROR)
                value.append(convert_float(single, scalar.dtype))
        return value

    def collect(self) -> None:
        batch = self.machine.batch
        x, y = self._pixels(batch.invocations)
        first_word = _CHANNELS * (y * self._width + x)
        is_drawn = np.broadcast_to(~batch.discarded, batch.size)
        # A sample mask may take the pixel away, and is not followed here.
        is_unknown = (batch.unknown_path | bool(self._sample_masks)) & ~self.helpers(
            batch.invocations
        )
        for target in self.machine.planned.plan.targets:
            encode = format_of(target.image).encode
            for channel in self.channels[target.name]:
                words = first_word + channel.number
                self._emit(target.name, encode(self._final(channel)), is_drawn, words)
                taints = self.outputs[target.name].taints
                taints[words[is_unknown]] = np.maximum(taints[words[is_unknown]], UNKNOWN)

    def _width_of(self, name: str) -> int:
        return _CHANNELS

    def _pixels(self, invocations: Array) -> tuple[Array, Array]:
        row, column = np.divmod(invocations // QUAD, self._quads_across)
        return 2 * column + invocations % 2, 2 * row + invocations // 2 % 2

    def _flat(self, site: Site, held: Type) -> list[bool]:
        """Whether each scalar of an input is flat."""
        if site.is_decorated(Decoration.Flat) or held.opcode != Op.TypeStruct:
            return [site.is_decorated(Decoration.Flat)] * held.count
        pairs = zip(members_of(self.machine.module, held.id), held.parts, strict=True)
        return [Decoration.Flat in own for own, part in pairs for _ in range(part.count)]
