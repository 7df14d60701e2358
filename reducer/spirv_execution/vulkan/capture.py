"""Reading back the outputs that no attachment holds, such as a vertex shader's or a sample mask.

Not every driver has transform feedback, and rasterising would clip and round. So a copy of the
module gets a new entry function, which zeroes the outputs, calls the old one, and stores the
outputs in a buffer of its own. The module's own functions stay as they are.
"""

import struct

import attrs

from spirv_execution.interface.locations import Channel, invocations_of, variable_outputs, width_of
from spirv_execution.interface.plan import VERTEX, Contents, Plan, Resource
from spirv_execution.interface.planning import Planned, reading_module
from spirv_execution.interface.reflection import interface_of
from spirv_execution.interface.shapes import Scalar
from spirv_execution.interface.specialisation import specialised
from spirv_execution.interface.wrapping import EntryWrapper
from spirv_ir import Instruction, Op, to_binary
from spirv_ir.enums import BuiltIn, Decoration, StorageClass

_SLOT = 8  # Each scalar has two words of the buffer. One of under 32 bits is widened to one word.


def capturing(planned: Planned) -> Planned:
    """The same run, of a module that also stores its outputs in the plan's last resource."""
    plan = planned.plan
    channels = [c for each in variable_outputs(planned.interface).values() for c in each]
    binding = max((r.binding + 1 for r in plan.resources if r.set == 0), default=0)
    with reading_module():
        module = specialised(plan.code, plan.specialization)
        _wrap(EntryWrapper(module, planned.inputs.entry_point), plan, channels, binding)
        interface = interface_of(module, planned.inputs)
    size = invocations_of(plan) * len(channels) * _SLOT
    buffer = Resource(0, binding, "STORAGE_BUFFER", (bytes(size),))
    plan = plan._replace(code=to_binary(module), resources=(*plan.resources, buffer))
    return attrs.evolve(planned, module=module, interface=interface, plan=plan)


def captured_outputs(planned: Planned, capture: Plan, contents: Contents) -> Contents:
    """The outputs in what a run of `capture`, the plan of `capturing(planned)`, gave."""
    data = contents[capture.resources[-1].name(0)]
    slots, found = slots_of(planned), {}
    for name, channels in variable_outputs(planned.interface).items():
        scalar = channels[0].scalar
        size = scalar.size
        found[name] = bytearray(invocations_of(capture) * width_of(channels) * size)
        for number, slot in slots[name].items():
            bits = data[slot : slot + _SLOT]
            if scalar.code == "e":
                bits = struct.pack("<e", *struct.unpack_from("<f", bits))
            found[name][number * size : (number + 1) * size] = bits[:size]
    return {name: bytes(values) for name, values in found.items()}


def slots_of(planned: Planned) -> dict[str, dict[int, int]]:
    """For each output, the offset in the buffer of each scalar that is stored, by its number."""
    count, start, slots = invocations_of(planned.plan), 0, dict[str, dict[int, int]]()
    for name, channels in variable_outputs(planned.interface).items():
        slots[name], width = {}, width_of(channels)
        for channel in channels:
            slots[name] |= {n * width + channel.number: start + n * _SLOT for n in range(count)}
            start += count * _SLOT
    return slots


def _wrap(wrapper: EntryWrapper, plan: Plan, channels: list[Channel], binding: int) -> None:
    uint, buffer = wrapper.uint, _buffer(wrapper, binding)
    for channel in channels:
        if not wrapper.module[channel.variable].operands[1:]:  # An initialiser must stay in force.
            _zero(wrapper, channel)
    wrapper.call_old()
    invocation, stride = _invocation(wrapper, plan), invocations_of(plan) * _SLOT // 4
    first_word = wrapper.emit(Op.IMul, uint, invocation, wrapper.index(_SLOT // 4))
    pointer = wrapper.type(Op.TypePointer, wrapper.module[buffer].operands[0], uint)
    for number, channel in enumerate(channels):
        for offset, word in enumerate(_words(wrapper, channel), number * stride):
            index = wrapper.emit(Op.IAdd, uint, first_word, wrapper.index(offset))
            place = wrapper.emit(Op.AccessChain, pointer, buffer, wrapper.index(0), index)
            wrapper.emit(Op.Store, 0, place, word)
    wrapper.emit(Op.Return, 0)


def _invocation(wrapper: EntryWrapper, plan: Plan) -> int:
    """The number of the vertex, or of the pixel, row by row."""
    uint = wrapper.uint
    if plan.stage == VERTEX:
        return wrapper.load_built_in(BuiltIn.VertexIndex, uint)
    single = wrapper.type(Op.TypeFloat, 32)
    centre = wrapper.load_built_in(BuiltIn.FragCoord, wrapper.type(Op.TypeVector, single, 4))
    x, y = (
        wrapper.emit(Op.ConvertFToU, uint, wrapper.emit(Op.CompositeExtract, single, centre, axis))
        for axis in (0, 1)
    )
    return wrapper.emit(
        Op.IAdd, uint, wrapper.emit(Op.IMul, uint, y, wrapper.index(plan.size[0])), x
    )


def _buffer(wrapper: EntryWrapper, binding: int) -> int:
    words = wrapper.declare(Op.TypeRuntimeArray, 0, wrapper.uint)
    block = wrapper.declare(Op.TypeStruct, 0, words)
    is_old = wrapper.module.version < (1, 3)
    buffer = wrapper.variable(StorageClass.Uniform if is_old else StorageClass.StorageBuffer, block)
    wrapper.decorate(words, Decoration.ArrayStride, 4)
    wrapper.decorate(block, Decoration.BufferBlock if is_old else Decoration.Block)
    wrapper.module.declare(Instruction(Op.MemberDecorate, 0, 0, (block, 0, Decoration.Offset, 0)))
    wrapper.decorate(buffer, Decoration.DescriptorSet, 0)
    wrapper.decorate(buffer, Decoration.Binding, binding)
    return buffer


def _zero(wrapper: EntryWrapper, channel: Channel) -> None:
    """A module may be allowed to store 16 bits, but not to declare a constant of them."""
    own, wide, convert = _types(wrapper, channel.scalar)
    zero = wrapper.declare(Op.ConstantNull, wide)
    value = zero if wide == own else wrapper.emit(convert, own, zero)
    wrapper.emit(Op.Store, 0, wrapper.place(channel.variable, channel.path, own), value)


def _words(wrapper: EntryWrapper, channel: Channel) -> list[int]:
    uint, (own, wide, convert) = wrapper.uint, _types(wrapper, channel.scalar)
    value = wrapper.emit(Op.Load, own, wrapper.place(channel.variable, channel.path, own))
    if wide != own:
        value = wrapper.emit(convert, wide, value)
    if channel.scalar.size == 8:
        pair = wrapper.emit(Op.Bitcast, wrapper.type(Op.TypeVector, uint, 2), value)
        return [wrapper.emit(Op.CompositeExtract, uint, pair, half) for half in (0, 1)]
    return [value if wide == uint else wrapper.emit(Op.Bitcast, uint, value)]


def _types(wrapper: EntryWrapper, scalar: Scalar) -> tuple[int, int, int]:
    """A scalar's type, its like of at least 32 bits, and the opcode that converts between them."""
    widths = 8 * scalar.size, max(32, 8 * scalar.size)
    if scalar.is_float:
        own, wide = (wrapper.type(Op.TypeFloat, width) for width in widths)
        return own, wide, Op.FConvert
    own, wide = (wrapper.type(Op.TypeInt, width, int(scalar.is_signed)) for width in widths)
    return own, wide, Op.SConvert
