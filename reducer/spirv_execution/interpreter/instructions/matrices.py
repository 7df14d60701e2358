"""Cooperative matrices: loads, stores and products.

A matrix is dealt out, row by row, to the lanes of a subgroup, so that instructions which work on
each element need no entry of their own. The instructions here join the parts into one `Lanes` that
has the elements of one subgroup after those of another.
"""

import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.instructions.conversions import bitcast
from spirv_execution.interpreter.instructions.dot_products import (
    float_product,
    float_sum,
    saturated_dot,
    wrapped_dot,
)
from spirv_execution.interpreter.instructions.pointers import load, pointer_in, store
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    concatenated,
    signed,
    taint_of,
    unknown_where,
    unsigned,
    worse,
)
from spirv_execution.interpreter.machine import HazardError, Site, too_large
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.types import PACKED_SIZE, Type
from spirv_ir import Op
from spirv_ir.enums import CooperativeMatrixLayout, CooperativeMatrixOperands, StorageClass

_ALIGNMENT = 16
_MOST_PRODUCTS = 1 << 22  # at once, each of which takes about 100 bytes


@instruction(Op.CooperativeMatrixLengthKHR)
def length(site: Site) -> Value:
    count = site.machine.types[site.instruction.operands[0]].count
    return [Lanes(np.array([count], site.type.dtype), unknown_where(EVERYWHERE))]


@instruction(Op.CooperativeMatrixLoadKHR)
def load_matrix(site: Site, source: Value, layout: Value, stride: Value, *scopes: Value) -> Value:
    place = _Place(site, site.type, source, layout, stride[0])
    parts = [load(site, [pointer])[0] for pointer in place.pointers]
    scalars = _joined(site, parts, place.scalars)
    scalars = scalars.from_lanes(_each_subgroup(site, np.argsort(place.turns)))
    elements = _recast(scalars, site.type.dtype)
    return _dealt(site, elements.from_lanes(_each_subgroup(site, place.order)), len(place.order))


@instruction(Op.CooperativeMatrixStoreKHR)
def store_matrix(
    site: Site, target: Value, matrix: Value, layout: Value, stride: Value, *scopes: Value
) -> Value:
    batch, size = site.machine.batch, site.machine.subgroup_size
    place = _Place(site, site.machine.types.of(site.operand_ids[1]), target, layout, stride[0])
    site.forbid(Rule.GROUP_OPERAND, stride[0].data == 0, stride[0].taint, "a stride of 0")
    elements = _joined(site, matrix, len(place.order))
    elements = elements.from_lanes(_each_subgroup(site, np.argsort(place.order)))
    scalars = _recast(elements, place.pointers[0].layout.type.dtype)
    scalars = scalars.from_lanes(_each_subgroup(site, place.turns))
    active, parts = batch.active, _dealt(site, scalars, place.scalars)
    for number, (pointer, part) in enumerate(zip(place.pointers, parts, strict=True)):
        if (left := place.scalars - number * size) < size:
            batch.activate(active & (_ranks(site) < left))
        store(site, [pointer], [part])
    batch.activate(active)
    return []


@instruction(Op.CooperativeMatrixMulAddKHR)
def multiply_add(site: Site, a: Value, b: Value, c: Value) -> Value:
    (rows, depth), (_, columns) = (_shape(site.machine.types.of(n)) for n in site.operand_ids[:2])
    site.machine.spend(depth * len(c))
    if site.machine.batch.size * len(c) * depth > _MOST_PRODUCTS:
        raise too_large()
    row, column, k = np.indices((rows, columns, depth)).reshape(3, -1)
    left, right, addend = (
        _joined(site, *pair)
        for pair in ((a, rows * depth), (b, depth * columns), (c, rows * columns))
    )
    # The factors of all the products, with a run of lanes for each element of the result.
    x = left.from_lanes(_each_subgroup(site, row * depth + k, rows * depth))
    y = right.from_lanes(_each_subgroup(site, k * columns + column, depth * columns))
    steps = np.arange(len(x.data)).reshape(-1, depth).T
    if site.type.dtype.kind == "f":
        total = float_sum(site, addend, map(float_product(site, x, y).from_lanes, steps))
    else:
        xs, ys = ([each.from_lanes(lanes) for lanes in steps] for each in (x, y))
        total = _integer_multiply_add(site, xs, ys, addend)
    return _dealt(site, total, rows * columns)


def _integer_multiply_add(site: Site, xs: list[Lanes], ys: list[Lanes], addend: Lanes) -> Lanes:
    flags, names = (*site.instruction.operands, 0)[3], CooperativeMatrixOperands
    of_a, of_b, of_c, of_result = (
        signed if flags & bit else unsigned
        for bit in (
            names.MatrixASignedComponentsKHR,
            names.MatrixBSignedComponentsKHR,
            names.MatrixCSignedComponentsKHR,
            names.MatrixResultSignedComponentsKHR,
        )
    )
    left, right, start = [of_a(x.data) for x in xs], [of_b(y.data) for y in ys], of_c(addend.data)
    taint = worse(taint_of(xs + ys), addend.taint)
    if flags & names.SaturatingAccumulationKHR:
        return saturated_dot(site, left, right, start, of_result, taint)
    return Lanes(wrapped_dot(site, left, right) + start.astype(site.type.dtype), taint)


class _Place:
    """Where a matrix lies in an array, whose scalars may have another type than its elements."""

    def __init__(self, site: Site, held: Type, start: Value, layout: Value, stride: Lanes) -> None:
        pointer, (rows, columns) = pointer_in(site, start), _shape(held)
        order, lines = np.arange(rows * columns), rows
        if site.constant(layout) == CooperativeMatrixLayout.ColumnMajorKHR:
            order, lines = order.reshape(columns, rows).T.ravel(), columns
        elif site.constant(layout) != CooperativeMatrixLayout.RowMajorKHR:
            raise UnsupportedError("it uses a vendor's layout of a cooperative matrix")
        self.order = order
        """For each element, row by row, how many come before it in memory."""
        pointee = pointer.layout.type
        width, line = pointee.dtype.itemsize, len(order) // lines * held.dtype.itemsize
        if line % width or pointee.count == 3:
            raise UnsupportedError("a cooperative matrix does not fill the scalars of its array")
        self.scalars = lines * line // width
        use = site.constant(site.machine.values[site.machine.module[held.id].operands[4]])
        self.turns = np.roll(np.arange(self.scalars), 2 * use + site.constant(layout))
        """The order of the deal. Accesses with another use or layout are made by other lanes."""
        site.machine.spend(self.scalars // site.machine.subgroup_size)
        site.machine.batch.require_defined(stride.taint, "an address", site.position)
        taint = worse(pointer.taint, stride.taint)
        if site.machine.takes_both_ways and site.machine.batch.first_active(taint != 0) is not None:
            raise HazardError(f"an address of {site.machine.text(site.instruction)} is unknown")
        unit, base, size = _extent(site, pointer)
        first = (np.atleast_1d(pointer.offset) - base) // unit
        step = np.minimum(stride.data, np.uint64(size)).astype(np.int64) * pointee.count
        site.forbid(
            Rule.NON_UNIFORM, site.machine.batch.varies([Lanes(first, taint)], _firsts(site))
        )
        is_outside = (first + (lines - 1) * step + line // width) * unit > size
        site.forbid(Rule.OUT_OF_BOUNDS, is_outside, taint, "a matrix passes the end of its array")
        alignment = min(_ALIGNMENT, line)
        is_misaligned = (first * width % alignment != 0) | (step * width % alignment != 0)
        site.forbid(Rule.MISALIGNED, is_misaligned, taint, f"a matrix needs {alignment} bytes")
        scalar = pointer.layout.scalars[0][1]
        self.pointers: list[Pointer] = []
        """For each part of the scalars, as they are dealt out, the address in each lane."""
        for numbers in map(self.turns.take, _numbers(site, self.scalars)):
            index = first + numbers // (line // width) * step + numbers % (line // width)
            offset = base + index * unit * ~is_outside
            self.pointers.append(pointer._replace(layout=scalar, offset=offset, taint=taint))


def _extent(site: Site, pointer: Pointer) -> tuple[int, Array | int, int]:
    """The addresses that a scalar takes, and the start and the size of the variable."""
    machine, memory, width = site.machine, pointer.memory, pointer.layout.type.dtype.itemsize
    if not isinstance(memory, SharedMemory):
        raise UnsupportedError("it has a cooperative matrix in memory that is not one variable")
    if machine.module.type_of(site.operand_ids[0]).operands[0] != StorageClass.Workgroup:
        return width, 0, memory.size
    batch = machine.batch
    size = memory.size // (batch.size // batch.group_size)
    unit = PACKED_SIZE if machine.types.packs_workgroup_memory else width
    return unit, np.arange(batch.size) // batch.group_size * size, size


def _shape(held: Type) -> tuple[int, int]:
    assert held.matrix
    return held.matrix


def _firsts(site: Site) -> Array:
    lanes = np.arange(site.machine.batch.size)
    return lanes - lanes % site.machine.subgroup_size


def _ranks(site: Site) -> Array:
    """Each lane's turn in the deal.

    It goes backwards, so that a shader which takes an invocation's own element for granted, and so
    leaves out a barrier, shows its race.
    """
    size = site.machine.subgroup_size
    return size - 1 - np.arange(site.machine.batch.size) % size


def _numbers(site: Site, count: int) -> list[Array]:
    """For each part, which of `count` scalars each lane holds. Spare lanes repeat the last."""
    ranks = _ranks(site)
    return [np.minimum(n + ranks, count - 1) for n in range(0, count, site.machine.subgroup_size)]


def _each_subgroup(site: Site, numbers: Array, count: int = 0) -> Array:
    """The places of these scalars of each subgroup, if each has `count`, or else just as many."""
    subgroups = site.machine.batch.size // site.machine.subgroup_size
    return np.add.outer(np.arange(subgroups) * (count or len(numbers)), numbers).ravel()


def _dealt(site: Site, whole: Lanes, count: int) -> Value:
    starts = _firsts(site) // site.machine.subgroup_size * count
    return [whole.from_lanes(starts + numbers) for numbers in _numbers(site, count)]


def _joined(site: Site, parts: Value, count: int) -> Lanes:
    lanes, size = site.machine.batch.size, site.machine.subgroup_size
    part, rank = np.divmod(np.arange(count), size)
    sources = _each_subgroup(site, part * lanes + size - 1 - rank, size)
    return concatenated(parts, lanes).from_lanes(sources)


def _recast(whole: Lanes, dtype: np.dtype[np.generic]) -> Lanes:
    """The same bits as scalars of another type."""
    if whole.data.dtype == dtype:
        return whole
    together = max(1, dtype.itemsize // whole.data.itemsize)
    starts = np.arange(0, len(whole.data), together)
    parts = bitcast([whole.from_lanes(starts + n) for n in range(together)], dtype)
    sources = np.arange(len(parts) * len(starts)).reshape(len(parts), -1).T.ravel()
    return concatenated(parts, len(starts)).from_lanes(sources)
