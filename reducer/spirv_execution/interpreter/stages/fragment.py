"""Fragment shaders, over one triangle that covers the image. Invocations go quad by quad."""

from collections import Counter

import numpy as np

from spirv_execution.interface.locations import Channel, channels_of
from spirv_execution.interface.reflection import built_ins
from spirv_execution.interface.shapes import Scalar, members_of
from spirv_execution.interpreter.instructions.fragments import QUAD
from spirv_execution.interpreter.lanes import (
    EVERYWHERE,
    UNKNOWN,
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
from spirv_execution.interpreter.stages.stage import Stage, constants
from spirv_execution.interpreter.types import Layout, Type
from spirv_ir import Instruction, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode, MemoryAccess, StorageClass

_INTERPOLATION_ERROR = np.full(1, 2.0**-19, np.float32)
"""Vulkan leaves this open. It is 8 ULP of the largest value that is interpolated."""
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
        self._sample_masks = self._built_in_outputs(BuiltIn.SampleMask)
        self._depths = self._built_in_outputs(BuiltIn.FragDepth)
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
        self._compare_derivatives()
        self._require_depth()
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

    def _built_in_outputs(self, kind: int) -> list[Instruction]:
        used = self.machine.planned.interface.used
        found = built_ins(self.machine.module, kind)
        return [i for i in found if i.operands[0] == StorageClass.Output and i.result_id in used]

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
