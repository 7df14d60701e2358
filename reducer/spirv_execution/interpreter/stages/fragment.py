"""Fragment shaders, with one triangle or point over the image. Invocations go quad by quad."""

from collections import Counter

import numpy as np

from spirv_execution.interface.comparison import uses_relaxed_precision
from spirv_execution.interface.locations import Channel, built_in_channels, channels_of
from spirv_execution.interface.plan import DEPTH, SAMPLE_MASK
from spirv_execution.interface.ramps import CORNERS, Ramp, ramps_of
from spirv_execution.interface.reflection import built_ins
from spirv_execution.interface.shapes import Scalar, members_of
from spirv_execution.interpreter.instructions.fragments import QUAD, pixels_of
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    unknown_where,
)
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.private import Scope
from spirv_execution.interpreter.memory.races import RestartError
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.memory.texels import convert_float, format_of
from spirv_execution.interpreter.rules import BrokenRuleError, Cause, Rule
from spirv_execution.interpreter.stages.interpolation import Vertices
from spirv_execution.interpreter.stages.stage import Stage, constants
from spirv_execution.interpreter.types import Layout, Type
from spirv_ir import Instruction, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode, MemoryAccess, StorageClass

_INTERPOLATION_ERROR = np.full(1, 2.0**-19, np.float32)
"""Vulkan leaves this open. It is 8 ULP of 2, and grows with values that are larger."""
_HALF_INTERPOLATION_ERROR = np.full(1, 2.0**-9, np.float32)
"""Where a ramp crosses zero, the rounding of its vertices outweighs that of its own value."""
_SUBPIXEL = 1 / 16
_BARYCENTRICS = (Ramp(0.5, -0.5, 0.5), Ramp(0.5, 0, -0.5), Ramp(0, 0.5, 0))
_RAW_DEPTH = "FragDepth"
_CHANNELS = 4
_WITH_OPERAND = (
    MemoryAccess.Aligned | MemoryAccess.MakePointerAvailable | MemoryAccess.MakePointerVisible
)


class _HelperInvocation:
    """The one input that can change while a shader runs."""

    def __init__(self, from_start: Array, is_volatile: bool) -> None:
        self._from_start = from_start
        self._is_volatile = is_volatile

    def load(self, site: Site, pointer: Pointer) -> Value:
        helpers = site.machine.batch.helpers
        if self._is_volatile or _loads_volatile(site.instruction):
            return [Lanes(helpers)]
        return [Lanes(helpers, site.undefined(Rule.HELPER, helpers & ~self._from_start))]

    def store(self, site: Site, pointer: Pointer, value: Value) -> None:
        raise TypeError("it stores to an input")


def _loads_volatile(access: Instruction) -> bool:
    """A copy's second mask is for its source, and a single one is for both sides."""
    first, *rest = access.operands[1 if access.opcode == Op.Load else 2 :] or (0,)
    masks = [first, *rest[(first & _WITH_OPERAND).bit_count() :][:1]]
    return bool(masks[-1] & MemoryAccess.Volatile)


def _as_depth(scalar: Lanes) -> Lanes:
    """Vulkan does not say what an attachment holds after a depth outside the viewport's range."""
    is_inside = (scalar.data - scalar.error >= 0) & (scalar.data + scalar.error <= 1)
    return scalar.tainted(unknown_where(~is_inside))


class Fragment(Stage):
    batch_unit = QUAD
    vertices: Vertices | None = None
    """What a real vertex shader gave, if one did."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        plan = machine.planned.plan
        self._width, self._height = plan.size
        self.invocations = QUAD * -(-self._width // 2) * -(-self._height // 2)
        interface, pixels = machine.planned.interface, self._width * self._height
        self._is_relaxed = uses_relaxed_precision(machine.module)
        self._ramps = ramps_of(interface.inputs, machine.planned.inputs)
        for name, image in plan.attachments.items():
            data, word_size = image.background * pixels, format_of(image).dtype.itemsize
            self.outputs[name] = SharedMemory(machine, name, data, word_size, None)
        located = channels_of(interface.outputs)
        self.channels |= {target.name: located[target.location] for target in plan.targets}
        if depth := built_in_channels(interface, BuiltIn.FragDepth):
            self.channels[DEPTH] = self.channels[_RAW_DEPTH] = depth
            self.unshown[_RAW_DEPTH] = SharedMemory(machine, _RAW_DEPTH, bytes(4 * pixels), 4, None)
        self._depths = [
            each
            for each in built_ins(machine.module, BuiltIn.FragDepth)
            if each.operands[0] == StorageClass.Output and each.result_id in interface.used
        ]
        self._uniform_derivatives: Counter[int] | None = None
        """Those of the first batch."""

    def name(self, invocation: int) -> str:
        x, y = self._pixels(np.array(invocation))
        return f"pixel ({x}, {y})"

    def helpers(self, invocations: Array) -> Array:
        x, y = self._pixels(invocations)
        return (x >= self._width) | (y >= self._height)

    def input_variable(self, site: Site, scope: Scope, held: Type) -> Pointer:
        kind = decoration(self.machine.module, site.instruction.result_id, Decoration.BuiltIn)
        if kind != (BuiltIn.HelperInvocation,):
            return super().input_variable(site, scope, held)
        from_start = self.helpers(self.machine.batch.invocations)
        memory = _HelperInvocation(from_start, site.is_decorated(Decoration.Volatile))
        return Pointer(memory, Layout(held))

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        batch = self.machine.batch
        x, y = self._pixels(batch.invocations)
        if kind == BuiltIn.FragCoord:
            *centre, depth, w = constants(held, x + 0.5, y + 0.5, 0, 1)
            return [*centre, *(Lanes(each.data, error=_INTERPOLATION_ERROR) for each in (depth, w))]
        if kind == BuiltIn.SampleMask:  # A demote leaves it, and a helper's may be anything.
            is_helper = self.helpers(batch.invocations)
            return constants(held, *[~is_helper] * held.count, taint=unknown_where(is_helper))
        point_size = self.machine.planned.plan.point_size
        if kind == BuiltIn.PointCoord and point_size:
            error = _INTERPOLATION_ERROR + np.float32(_SUBPIXEL / point_size)
            distances = (x + 0.5 - self._width / 2, y + 0.5 - self._height / 2)
            exact = constants(held, *(0.5 + each / point_size for each in distances))
            return [Lanes(each.data, error=error) for each in exact]
        if kind in (BuiltIn.BaryCoordKHR, BuiltIn.BaryCoordNoPerspKHR) and not point_size:
            return [self._interpolated(ramp, self._centres()) for ramp in _BARYCENTRICS]
        known: dict[int, tuple[float, ...]] = {
            BuiltIn.FrontFacing: (point_size > 0 or self.machine.planned.plan.is_front_facing,),
            BuiltIn.ShadingRateKHR: (0,),
            BuiltIn.FragSizeEXT: (1, 1),
            BuiltIn.FragInvocationCountEXT: (1,),
            BuiltIn.PrimitiveId: (0,),
            BuiltIn.SampleId: (0,),
            BuiltIn.SamplePosition: (0.5, 0.5),
            BuiltIn.Layer: (0,),
            BuiltIn.ViewportIndex: (0,),
        }
        return constants(held, *known[kind]) if kind in known else None

    def varying(self, site: Site, held: Type) -> Value:
        if self.vertices:
            return self._from_vertices(site, held, self.vertices)
        ramps = self._ramps[site.instruction.result_id]
        is_point = self.machine.planned.plan.point_size > 0
        if site.is_decorated(Decoration.PerVertexKHR):
            corners = CORNERS[:1] * len(CORNERS) if is_point else CORNERS
            numbers = [ramp.at(*corner) for corner in corners for ramp in ramps]
            pairs = zip(held.scalars, numbers, strict=False)
            return [each for scalar, number in pairs for each in constants(scalar, number)]
        centres = self._centres()
        value, is_mixed = [], self.machine.planned.inputs.varyings == "mixed"
        for scalar, ramp, is_flat in zip(held.scalars, ramps, self._flat(site, held), strict=True):
            if is_flat or scalar.dtype.kind != "f":
                value += constants(scalar, ramp.at(*CORNERS[0]))
            else:
                ramp = Ramp(ramp.at(*CORNERS[0])) if is_point else ramp
                is_half = scalar.dtype.itemsize == 2 or self._is_relaxed
                error = _HALF_INTERPOLATION_ERROR if is_half and is_mixed else _INTERPOLATION_ERROR
                value.append(convert_float(self._interpolated(ramp, centres, error), scalar.dtype))
        return value

    def collect(self) -> None:
        self._compare_derivatives()
        self._require_depth()
        batch, attachments = self.machine.batch, self.machine.planned.plan.attachments
        x, y = self._pixels(batch.invocations)
        pixels, is_inside = (y * self._width + x).astype(np.intp), ~self.helpers(batch.invocations)
        is_kept, is_unknown = ~batch.discarded, batch.unknown_path & is_inside
        for name, memory in (self.outputs | self.unshown).items():
            if name not in attachments:
                self._emit(memory, pixels, is_kept, is_unknown)
        for channel in self.channels.get(SAMPLE_MASK, [])[:1]:
            mask = self._final(channel)  # Its first bit is that of the only sample.
            is_unknown = is_unknown | is_kept & (mask.taint != 0)
            is_kept = is_kept & ((mask.data & 1 != 0) | (mask.taint != 0))
        for name, image in attachments.items():
            encode = _as_depth if image.is_depth else format_of(image).encode
            self._emit(self.outputs[name], pixels, is_kept, is_unknown, encode)

    def _from_vertices(self, site: Site, held: Type, vertices: Vertices) -> Value:
        inputs, flats = self.machine.planned.interface.inputs, self._flat(site, held)
        own = [each for each in inputs if each.variable == site.instruction.result_id]
        weights = [ramp.at(*self._centres()) for ramp in _BARYCENTRICS]
        value = held.zeros(CLEAN)
        for channel in (each for found in channels_of(own).values() for each in found):
            dtype = held.scalars[at := held.locate(channel.path).start].dtype
            if dtype.kind != "f" or (flats[at] and not self._is_relaxed):
                value[at] = vertices.flat(channel)
                continue
            is_half = dtype.itemsize == 2 or self._is_relaxed
            error = _HALF_INTERPOLATION_ERROR if is_half else _INTERPOLATION_ERROR
            shares = [np.ones(1), np.zeros(1), np.zeros(1)] if flats[at] else weights
            value[at] = convert_float(vertices.interpolated(channel, shares, error), dtype)
        return value

    def _interpolated(
        self, ramp: Ramp, centres: tuple[Array, Array], error: Array = _INTERPOLATION_ERROR
    ) -> Lanes:
        across, down = centres if ramp.across or ramp.down else np.zeros((2, 1))
        largest = max(abs(ramp.at(*corner)) for corner in CORNERS)
        data = ramp.at(across, down).astype(np.float32)
        return Lanes(data, error=error * np.float32(max(1, largest / 2)))

    def _centres(self) -> tuple[Array, Array]:
        """Those of the batch's pixels, where the image runs from 0 to 1."""
        x, y = self._pixels(self.machine.batch.invocations)
        return (x + 0.5) / self._width, (y + 0.5) / self._height

    def _compare_derivatives(self) -> None:
        """Start again if derivatives that were uniform within batches are not so between them."""
        own, first = self.machine.batch.uniform_derivatives, self._uniform_derivatives
        if first is None:
            self._uniform_derivatives = own
        elif own != first:
            self.machine.order_dependent |= {at for at in own | first if own[at] != first[at]}
            raise RestartError

    def _require_depth(self) -> None:
        """A discarded fragment needs no depth, since nothing tests it."""
        machine, batch = self.machine, self.machine.batch
        is_written = ~EVERYWHERE
        for depth in self._depths:
            scalar = self._final(Channel(depth.result_id, (), 0, 0, Scalar("f")))
            is_written = is_written | ~self._is_unwritten(depth.result_id, scalar)
        mode = machine.planned.interface.modes.get(ExecutionMode.DepthReplacing)
        is_broken = (is_written != bool(mode)) & ~batch.discarded & ~batch.unknown_path
        for lane in np.flatnonzero(is_broken)[:1]:
            cause = Cause(Rule.DEPTH_REPLACING, machine.positions[mode or self._depths[0]])
            raise BrokenRuleError(cause, batch.invocations[lane])

    def _width_of(self, name: str) -> int:
        image = self.machine.planned.plan.attachments.get(name)
        return _CHANNELS if image and not image.is_depth else super()._width_of(name)

    def _pixels(self, invocations: Array) -> tuple[Array, Array]:
        return pixels_of(invocations, self._width)

    def _flat(self, site: Site, held: Type) -> list[bool]:
        """Whether each scalar of an input is flat."""
        if site.is_decorated(Decoration.Flat) or held.opcode != Op.TypeStruct:
            return [site.is_decorated(Decoration.Flat)] * held.count
        pairs = zip(members_of(self.machine.module, held.id), held.parts, strict=True)
        return [Decoration.Flat in own for own, part in pairs for _ in range(part.count)]
