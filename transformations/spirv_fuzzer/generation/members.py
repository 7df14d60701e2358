"""Blocks of any layout and width, in each place that a block can be, and access to their parts."""

from typing import NamedTuple

from spirv_fuzzer.generation import buffer, features, guards, layouts, outputs, places
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.context import Context, once
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import (
    FLOAT,
    INT,
    PACKED,
    UINT,
    Layout,
    Type,
    Value,
    address_of,
    array,
    floating,
    integer,
    matrix,
    scalars_in,
    structure,
    vector,
)
from spirv_ir import Op
from spirv_ir.enums import Capability, Decoration, ExecutionModel, StorageClass
from spirv_ir.grammar import ENUMS

_UNIFORM, _PUSHED = StorageClass.Uniform, StorageClass.PushConstant
_STORAGE, _ADDRESSED = StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer
_NARROW_ACCESS: dict[tuple[int, int], int] = {
    (_UNIFORM, 8): Capability.UniformAndStorageBuffer8BitAccess,
    (_UNIFORM, 16): Capability.UniformAndStorageBuffer16BitAccess,
    (_PUSHED, 8): Capability.StoragePushConstant8,
    (_PUSHED, 16): Capability.StoragePushConstant16,
    (_STORAGE, 8): Capability.StorageBuffer8BitAccess,
    (_STORAGE, 16): Capability.StorageBuffer16BitAccess,
}
# Two stages together must stay within the 128 bytes that every device has.
_MAX_BYTES: dict[int, int] = {_PUSHED: 64, _UNIFORM: 1024, _STORAGE: 384}
_MAX_SCALARS_AT_ONCE = 9


def read(context: Context, depth: int) -> Value | None:
    blocks = [b for b in _blocks(context) if not context.function.is_only_uniform or b.is_uniform]
    return _read(context, _own(context, context.choices.one_of(blocks))) if blocks else None


def write(context: Context, size: int) -> None:
    blocks = [block for block in _blocks(context) if block.is_writable]
    if blocks and not context.function.is_only_uniform:
        _write(context, _own(context, blocks[0]))


def read_through_address(context: Context, depth: int) -> Value:
    return _read(context, _addressed(context))


def write_through_address(context: Context, size: int) -> None:
    _write(context, _addressed(context))


def _read(context: Context, block: Variable) -> Value:
    return outputs.checksum(context, places.load(context, _part(context, block)), True)


def _write(context: Context, block: Variable) -> None:
    place = _part(context, block)
    places.store(context, place, _value_for(context, place.type))


def _part(context: Context, block: Variable) -> Place:
    type_, indices = block.type, list[Value | int]()
    while type_.members and (
        not indices
        or type_.scalar_count > _MAX_SCALARS_AT_ONCE
        or context.choices.chance(0.85 if type_.in_buffer else 0.5)
    ):
        index = context.choices.between(0, len(type_.members) - 1)
        # An index into push constants must be uniform.
        is_pushed = block.storage == _PUSHED
        may_vary = type_.opcode != Op.TypeStruct and (
            context.function.is_converged or not is_pushed
        )
        if may_vary and context.choices.chance(0.4):
            with context.inside(is_only_uniform=context.function.is_only_uniform or is_pushed):
                source = context.operand(INT, 0)
            indices.append(guards.within(context, source, 0, len(type_.members) - 1))
        else:
            indices.append(index)
        type_ = type_.members[index]
    return Place(block, type_, tuple(indices))


def _value_for(context: Context, type_: Type) -> Value:
    if type_.is_integer or type_.scalar == FLOAT:
        return context.expression(type_, 1)
    if type_.scalar.opcode == Op.TypeFloat:
        single = context.expression(type_.with_scalar(FLOAT), 1)
        return context.code.emit(Op.FConvert, type_, single)
    parts = [_value_for(context, member) for member in type_.members]
    return context.code.emit(Op.CompositeConstruct, type_, *parts)


def _own(context: Context, block: Variable) -> Variable:
    """A block that is written has a part for each invocation."""
    return buffer.part_of(block, context.function.index.id) if block.is_writable else block


@once
def _blocks(context: Context) -> list[Variable]:
    names, blocks = ENUMS["StorageClass"], []
    storages = [s for s in (_UNIFORM, _PUSHED, _STORAGE) if context.choices.allows(names[s].name)]
    for storage in context.choices.shuffled(storages)[: context.choices.between(1, 3)]:
        type_ = whole = _record(context, storage)
        is_writable = storage == _STORAGE and context.stage == ExecutionModel.GLCompute
        path: tuple[int, ...] = ()
        if is_writable:
            type_ = array(type_, context.invocations, PACKED)
            whole, path = structure(type_, layout=PACKED), (context.constant(INT, 0).id,)
        pointer = _declare(context, storage, whole, storage == _STORAGE and not is_writable)
        blocks.append(
            Variable(type_, pointer, storage, path, is_writable, is_uniform=not is_writable)
        )
    return blocks


def _declare(context: Context, storage: int, block: Type, is_read_only: bool = False) -> int:
    declarations, type_id = context.declarations, context.declarations.distinct_type_id(block)
    declarations.add(Op.Decorate, type_id, Decoration.Block)
    binding = () if storage == _PUSHED else declarations.next_binding()
    _choose_patterns(context, {"binding": binding[1][1]} if binding else {"push_constants": True})
    return declarations.variable(
        storage, type_id, *binding, *[(Decoration.NonWritable,)] * is_read_only
    )


def _choose_patterns(context: Context, place: dict[str, int]) -> None:
    """The default ones would set no sign bit."""
    context.inputs["buffers"].append({**place, "integers": "bits", "floats": "signed"})


def _record(context: Context, storage: int) -> Type:
    """A structure that fits, with the capabilities for its narrow scalars."""
    choices, widths = context.choices, [32, 32]
    for width in (8, 16, 64):
        if choices.sometimes(features.OPTIONAL, 0.7) and choices.allows(f"Int{width}"):
            widths += [width] * 2
    scalars = [integer(width, choices.chance(0.5)) for width in widths] + [FLOAT]
    for width, feature in ((16, features.FLOAT16), (64, features.FLOAT64)):
        scalars += [floating(width)] * choices.has(feature)
    capabilities = {s: _NARROW_ACCESS.get((storage, s.width), Capability.Shader) for s in scalars}
    scalars = [s for s in scalars if choices.allows(ENUMS["Capability"][capabilities[s]].name)]
    is_extended = storage == _UNIFORM or choices.chance(0.2)
    while True:
        record = _structure(context, scalars, is_extended, 2)
        if layouts.size_of(record) <= _MAX_BYTES[storage]:
            break
    for scalar in scalars_in(record):
        context.declarations.require(capabilities.get(scalar, Capability.Shader))
    return record


def _structure(context: Context, scalars: list[Type], is_extended: bool, depth: int) -> Type:
    choices = context.choices
    layout = Layout(is_extended, choices.chance(0.5), choices.one_of((0, 0, 0, 1)))

    def member(depth: int) -> Type:
        scalar = choices.one_of(scalars)
        match choices.between(0, 6 if depth else 4):
            case 0 | 1:
                return scalar
            case 2 | 3:
                return vector(scalar, choices.between(2, 4))
            case 4:
                return matrix(choices.between(2, 4), choices.between(2, 4))
            case 5:
                return array(member(depth - 1), choices.between(2, 4), layout)
        return _structure(context, scalars, is_extended, depth - 1)

    return structure(*[member(depth) for _ in range(choices.between(2, 4))], layout=layout)


class _Region(NamedTuple):
    holder: Variable  # of the address
    record: Type
    way: str  # from the address to an invocation's record


@once
def _region(context: Context) -> _Region:
    declarations, record = context.declarations, _record(context, _STORAGE)
    declarations.require(Capability.PhysicalStorageBufferAddresses)
    ways = ["index", "step", *["add"] * context.choices.allows("Int64", Op.ConvertUToPtr)]
    way, pointee = context.choices.one_of(ways), record
    if way == "index":
        pointee = structure(array(record, context.invocations, PACKED), layout=PACKED)
        declarations.add(Op.Decorate, declarations.type_id(pointee), Decoration.Block)
    else:  # This also tells whoever allocates the region how far apart the records lie.
        stride = Decoration.ArrayStride, layouts.size_of(record)
        declarations.add(Op.Decorate, declarations.type_id(address_of(record)), *stride)
    block = structure(address_of(pointee), layout=PACKED)
    holder = Variable(block, _declare(context, _UNIFORM, block), _UNIFORM)
    return _Region(holder, record, way)


def _addressed(context: Context) -> Variable:
    """This invocation's record behind the address."""
    (holder, record, way), emit, index = _region(context), context.code.emit, context.function.index
    address = places.load(context, Place(holder, holder.type.members[0], (0,)))
    if way == "index":
        return Variable(record, address.id, _ADDRESSED, (context.constant(INT, 0).id, index.id))
    if way == "step":
        return Variable(
            record, emit(Op.PtrAccessChain, address.type, address, index).id, _ADDRESSED
        )
    wide = integer(64, False)
    offset = emit(Op.IMul, UINT, index, context.constant(UINT, layouts.size_of(record)))
    terms = emit(Op.ConvertPtrToU, wide, address), emit(Op.UConvert, wide, offset)
    address = emit(Op.ConvertUToPtr, address.type, emit(Op.IAdd, wide, *terms))
    return Variable(record, address.id, _ADDRESSED)
