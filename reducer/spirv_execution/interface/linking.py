"""Putting a real vertex shader before a fragment shader.

Where its vertices would land depends on its inputs, and Vulkan does not say exactly which pixels
they would cover. So a new entry function calls the old one, and then moves each vertex to a corner
of the triangle that covers the image. Its other outputs stay, and are interpolated.
"""

from spirv_execution.interface.locations import built_in_channels, channels_of
from spirv_execution.interface.plan import REGION, VERTEX, Plan, UnsupportedError
from spirv_execution.interface.reflection import Interface
from spirv_execution.interface.slots import BOUND, slot_of, variables_in
from spirv_execution.interface.wrapping import EntryWrapper
from spirv_ir import Module, Op, from_binary, to_binary
from spirv_ir.analysis.declarations import decorations
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import BuiltIn, Decoration, StorageClass

_ONE = 0x3F800000
_FOLLOWED = (BuiltIn.Position, BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance)
_PUSH_ALIGNMENT = 16


def linked(plan: Plan, interface: Interface, own: Plan, vertex: Interface) -> Plan:
    """A fragment shader's plan, with a vertex shader's `own` in place of the one written for it.

    That gets bindings and push constants after the fragment shader's, so each has its own inputs.
    """
    _require_fit(interface, own, vertex)
    # One binding stays free, for the buffer that a sample mask is read back through.
    first_binding = max((each.binding for each in plan.resources), default=0) + 2
    first_byte = -(-len(plan.push_constants) // _PUSH_ALIGNMENT) * _PUSH_ALIGNMENT
    module = from_binary(own.code)
    _move_resources(module, first_binding, first_byte)
    _move_to_corners(EntryWrapper(module, f"{own.entry_point}:vertex"), vertex)
    own = own._replace(
        code=to_binary(module),
        resources=tuple(r._replace(binding=r.binding + first_binding) for r in own.resources),
        push_constants=own.push_constants and bytes(first_byte) + own.push_constants,
    )
    return plan._replace(linked=own, vertex_code=b"", point_size=0)


def _require_fit(fragment: Interface, plan: Plan, vertex: Interface) -> None:
    if plan.stage != VERTEX:
        raise UnsupportedError("its vertex shader is of another stage")
    if any(each.kind == REGION for each in plan.resources) or not plan.runs:
        raise UnsupportedError("its vertex shader can only be run alone")
    if any(kind not in _FOLLOWED for kind in vertex.built_in_outputs):
        raise UnsupportedError("its vertex shader chooses a layer, a viewport or a shading rate")
    if any(each.is_per_vertex for each in fragment.inputs):
        raise UnsupportedError("it reads the outputs of each vertex")
    located = channels_of(vertex.outputs).values()
    written = {(c.location, c.number, c.scalar) for own in located for c in own}
    for channel in (each for own in channels_of(fragment.inputs).values() for each in own):
        if (channel.location, channel.number, channel.scalar) not in written:
            raise UnsupportedError(f"its vertex shader has no such output at {channel.location}")


def _move_resources(module: Module, first_binding: int, first_byte: int) -> None:
    for variable in variables_in(module, *BOUND):
        binding = slot_of(module, variable.result_id)[1] + first_binding
        for each in decorations(module, variable.result_id):
            if each.opcode == Op.Decorate and each.operands[1] == Decoration.Binding:
                module.set_operand(each, 2, binding)
    pushed = variables_in(module, StorageClass.PushConstant)
    for block in {pointee_type(module, each.type_id) for each in pushed}:
        for each in decorations(module, block):
            if each.opcode == Op.MemberDecorate and each.operands[2] == Decoration.Offset:
                module.set_operand(each, 3, each.operands[3] + first_byte)


def _move_to_corners(wrapper: EntryWrapper, interface: Interface) -> None:
    """The corners are (-1, 1), (-1, -1), (1, 1) and (1, -1)."""
    uint, single = wrapper.uint, wrapper.type(Op.TypeFloat, 32)
    one, zero = (wrapper.declare(Op.Constant, single, bits) for bits in (_ONE, 0))
    wrapper.call_old()
    index = wrapper.load_built_in(BuiltIn.VertexIndex, uint)

    def doubled_bit(shifted: int) -> int:
        bit = wrapper.emit(Op.BitwiseAnd, uint, shifted, wrapper.index(2))
        return wrapper.emit(Op.ConvertUToF, single, bit)

    x = wrapper.emit(Op.FSub, single, doubled_bit(index), one)
    y = wrapper.emit(Op.FSub, single, one, doubled_bit(wrapper.emit(Op.IAdd, uint, index, index)))
    places = [each[:2] for each in built_in_channels(interface, BuiltIn.Position)]
    if not places:
        position = wrapper.variable(StorageClass.Output, wrapper.type(Op.TypeVector, single, 4))
        wrapper.decorate(position, Decoration.BuiltIn, BuiltIn.Position)
        places = [(position, (axis,)) for axis in range(4)]
    values = dict(zip(places, (x, y, zero, one), strict=True))
    for kind in (BuiltIn.ClipDistance, BuiltIn.CullDistance):
        values |= {each[:2]: one for each in built_in_channels(interface, kind)}
    for (variable, path), value in values.items():
        wrapper.emit(Op.Store, 0, wrapper.place(variable, path, single), value)
    wrapper.emit(Op.Return, 0)
