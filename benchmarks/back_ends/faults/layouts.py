"""Loads from buffers, push constants and addresses."""

from collections.abc import Iterator
from functools import partial

from benchmarks.back_ends.shader import Address, Emit, Shader, Step
from benchmarks.back_ends.uniformity import Uniformity
from spirv_ir import Instruction, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration, StorageClass

_BUFFERS = (StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PushConstant)
_PRELOADED_BYTES = 32


def narrow_load(shader: Shader) -> None:
    """A load of 8 or 16 bits is fused with its sign extension, and extends with zeros."""

    def wrong(emit: Emit, extension: Instruction) -> int:
        unsigned = shader.unsigned(shader.bits(extension.type_id))
        return emit(Op.Bitcast, extension.type_id, emit(Op.UConvert, unsigned, *extension.operands))

    loaded = {load.result_id: shader.bits(load.type_id) for load, _ in _loads(shader, *_BUFFERS)}
    for extension in shader.code(Op.SConvert):
        is_scalar = shader.module[extension.type_id].opcode == Op.TypeInt
        width = loaded.get(extension.operands[0], 32)
        if is_scalar and width < 32 <= shader.bits(extension.type_id):
            shader.change_result(extension, wrong)


def row_major_column(shader: Shader) -> None:
    """A column of a row-major matrix is loaded as if its components were adjacent."""

    def wrong(address: Address, emit: Emit, load: Instruction) -> int:
        *outer, (matrix, first) = address.steps
        scalar, rows = shader.module[load.type_id].operands
        pointer = shader.declared(Op.TypePointer, 0, address.storage, scalar)
        number = partial(shader.constant, index_type := shader.module[first].type_id)
        components = []
        for row in range(rows):
            column = emit(Op.IAdd, index_type, first, number(row))
            column = emit(Op.SMod, index_type, column, number(matrix.operands[1]))
            indices = *(step.index for step in outer), column, number(0)
            place = emit(Op.AccessChain, pointer, address.base, *indices)
            components.append(emit(Op.Load, scalar, place, *load.operands[1:]))
        return emit(Op.CompositeConstruct, load.type_id, *components)

    for load, address in _loads(shader, *_BUFFERS):
        is_column = address.steps and address.steps[-1].container.opcode == Op.TypeMatrix
        orders = (shader.member_decoration(step, Decoration.RowMajor) for step in address.steps)
        if is_column and () in orders:
            shader.change_result(load, partial(wrong, address))


def padded_stride(shader: Shader) -> None:
    """At a computed index, an array of scalars or vectors is read as if it had no padding."""
    for load, address in _loads(shader, *_BUFFERS):
        for place, step in enumerate(address.steps):
            if (stride := _stride(shader, step)) and not shader.is_constant(step.index):
                size = shader.bits(step.container.operands[0]) // 8
                if 0 < size < stride:
                    shader.change_index(load, place, partial(_scaled, shader, size, stride))


def late_push_constant(shader: Shader) -> None:
    """The first 32 bytes of push constants are in registers. One at a later offset reads 0."""
    for load, address in _loads(shader, StorageClass.PushConstant):
        if shader.bits(load.type_id) and all(map(shader.is_constant, address.indices)):
            offset = sum(_offset(shader, step) for step in address.steps)
            if offset >= _PRELOADED_BYTES:
                shader.change_result(load, lambda _, i: shader.zero(i.type_id))


def address_index(shader: Shader) -> None:
    """In a load through a buffer address, a divergent index is taken for an offset in bytes."""
    divergent = Uniformity(shader).divergent
    for load, address in _loads(shader, StorageClass.PhysicalStorageBuffer):
        for place, step in enumerate(address.steps):
            if step.index in divergent and (stride := _stride(shader, step)):
                shader.change_index(load, place, partial(_scaled, shader, 1, stride))


def _loads(shader: Shader, *storages: int) -> Iterator[tuple[Instruction, Address]]:
    for load in shader.code(Op.Load):
        if (address := shader.address(load.operands[0])).storage in storages:
            yield load, address


def _stride(shader: Shader, step: Step) -> int:
    return (decoration(shader.module, step.container.result_id, Decoration.ArrayStride) or (0,))[0]


def _offset(shader: Shader, step: Step) -> int:
    """The bytes that a step into a struct or an array passes over."""
    member = shader.member_decoration(step, Decoration.Offset)
    return member[0] if member else _stride(shader, step) * (shader.number(step.index) or 0)


def _scaled(shader: Shader, used: int, stride: int, emit: Emit, type_id: int, index: int) -> int:
    """The element in which a load lands if it steps by `used` bytes."""
    offset = emit(Op.IMul, type_id, index, shader.constant(type_id, used))
    return emit(Op.SDiv, type_id, offset, shader.constant(type_id, stride))


FAULTS = (narrow_load, row_major_column, padded_stride, late_push_constant, address_index)
