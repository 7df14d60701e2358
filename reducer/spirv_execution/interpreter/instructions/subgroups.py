"""Subgroup operations. A subgroup is a run of consecutive local invocation indices."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from spirv_execution.interface.plan import COMPUTE, FRAGMENT, UnsupportedError
from spirv_execution.interface.subgroups import uses_subgroups
from spirv_execution.interpreter.convergence import Convergence
from spirv_execution.interpreter.instructions.fragments import QUAD
from spirv_execution.interpreter.instructions.logic import both, either
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    signed,
    taint_of,
    unknown_where,
    unsigned,
    worse,
)
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.precision import Real, maximum, minimum
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op
from spirv_ir.opcodes import CONSTANTS

REDUCE, INCLUSIVE_SCAN, EXCLUSIVE_SCAN, CLUSTERED_REDUCE = range(4)

Combine = Callable[[Lanes, Lanes], Lanes]


def follow_convergence(machine: Machine) -> None:
    """Start to follow where the subgroups of a new batch are together, if that can matter."""
    planned, batch = machine.planned, machine.batch
    if machine.has_known_subgroups and uses_subgroups(planned):
        batch.convergence = Convergence(
            planned, batch.size, batch.group_size, machine.subgroup_size
        )


class Subgroups:
    """How the lanes of the batch fall into subgroups."""

    def __init__(self, site: Site) -> None:
        machine, batch = site.machine, site.machine.batch
        machine.uses_subgroups = True
        self.site = site
        self.size = machine.subgroup_size
        lanes = np.arange(batch.size)
        self.local = lanes % batch.group_size
        self.index = self.local % self.size
        """Each lane's number in its subgroup."""
        self._first = lanes - self.index
        self._count = np.minimum(self.size, batch.group_size - (self.local - self.index))
        self.shape_taint = CLEAN if machine.has_known_subgroups else unknown_where(EVERYWHERE)
        # Only a compute pipeline is given a size. SPIR-V 1.6 lets that of the others vary.
        varies = machine.module.version >= (1, 6) and machine.planned.plan.stage != COMPUTE
        self.size_taint = unknown_where(EVERYWHERE) if varies else CLEAN

    @property
    def taint(self) -> Array:
        """Which invocations take part is open too once a subgroup has diverged."""
        batch = self.site.machine.batch
        is_apart = ~batch.active | batch.unknown_path
        if batch.convergence:
            is_apart |= batch.convergence.split_subgroup
        apart = np.bincount(self._first, is_apart)[self._first]
        return worse(self.shape_taint, unknown_where(apart > 0))

    def require_uniform(self, operand: Value, in_quads: bool = False) -> None:
        """End the run if an operand differs within a subgroup, or within a quad of one."""
        site, machine = self.site, self.site.machine
        lanes = np.arange(machine.batch.size)
        if machine.has_known_subgroups:
            first = lanes - self.index % QUAD if in_quads else self._first
        elif machine.planned.plan.stage == FRAGMENT:
            first = lanes - lanes % QUAD  # A quad is within one subgroup.
        else:
            first = lanes - self.local
        differs = machine.batch.varies(operand, first)
        if machine.has_known_subgroups or machine.planned.plan.stage == FRAGMENT:
            site.forbid(Rule.NON_UNIFORM, differs)
        elif differs.any():
            machine.doubt = machine.doubt or (
                "it is open whether an operand of a subgroup operation is dynamically uniform, "
                "since the rows of a workgroup do not fill subgroups"
            )

    def member(self, number: Array | int) -> tuple[Array, Array]:
        """The lane of an invocation of each lane's subgroup, and whether it takes part."""
        exists = (number >= 0) & (number < self._count)
        lanes = self._first + number * exists
        return lanes, exists & self.site.machine.batch.active[lanes]

    def members(self) -> Iterator[tuple[int, Array, Array]]:
        return ((number, *self.member(number)) for number in range(self.size))

    def read(self, value: Value, number: Array, taint: Array = CLEAN) -> Value:
        lanes, takes_part = self.member(number)
        taint = worse(taint, self.taint)
        taint = self.site.undefined(Rule.INACTIVE_INVOCATION, ~takes_part, taint)
        # What an invocation holds that does not take part means nothing.
        found = (scalar.from_lanes(lanes).merged(takes_part, scalar) for scalar in value)
        return [scalar.tainted(taint) for scalar in found]

    def first_active(self) -> Array:
        rows = np.stack([takes_part for _, _, takes_part in self.members()])
        return np.asarray(rows.argmax(axis=0))

    def fold(self, combine: Combine, x: Lanes, start: Lanes, operation: int, cluster: int) -> Lanes:
        total, is_empty = start, EVERYWHERE
        for number, lanes, counts in self.members():
            if operation in (INCLUSIVE_SCAN, EXCLUSIVE_SCAN):
                counts = counts & (number < self.index + (operation == INCLUSIVE_SCAN))
            counts = counts & (number // cluster == self.index // cluster)
            other = x.from_lanes(lanes)
            total = other.merged(is_empty, combine(total, other)).merged(counts, total)
            is_empty = is_empty & ~counts
        return total.tainted(self.taint)

    def reduce(self, combine: Combine, x: Lanes) -> Lanes:
        return self.fold(combine, x, x, REDUCE, self.size)


def _on_bits(operation: np.ufunc, view: Callable[[Array], Array] = unsigned) -> Combine:
    return lambda a, b: Lanes(unsigned(operation(view(a.data), view(b.data))), taint_of((a, b)))


def _on_reals(operation: Callable[[Real, Real], Real]) -> Combine:
    return lambda a, b: operation(Real.of(a), Real.of(b))


def _last_constant(site: Site, operand: Value) -> int:
    """The last operand, which must come from a constant instruction."""
    if site.machine.module[site.operand_ids[-1]].opcode not in CONSTANTS:
        site.forbid(Rule.GROUP_OPERAND, EVERYWHERE)
    return site.constant(operand)


def _cluster_size(groups: Subgroups, operand: Value) -> int:
    cluster = _last_constant(groups.site, operand)
    if cluster.bit_count() != 1:
        groups.site.forbid(Rule.GROUP_OPERAND, EVERYWHERE, detail=f"a cluster of {cluster}")
    if cluster > groups.size:
        raise UnsupportedError("it uses a cluster beyond a subgroup")
    return cluster


def _arithmetic(
    combine: Combine, identity: Callable[[int], float], site: Site, scope: Value, *operands: Value
) -> Value:
    groups, operation, dtype = Subgroups(site), site.instruction.operands[1], site.type.dtype
    if operation > CLUSTERED_REDUCE:
        raise UnsupportedError("it uses a partitioned operation")
    cluster = _cluster_size(groups, operands[1]) if operation == CLUSTERED_REDUCE else groups.size
    start = Lanes(np.array([identity(8 * dtype.itemsize)], dtype))
    start = start.tainted(unknown_where(np.isinf(start.data)))
    return [groups.fold(combine, x, start, operation, cluster) for x in operands[0]]


# Each operation with its identity, given the width.
_OPERATIONS: dict[int, tuple[Combine, Callable[[int], float]]] = {
    Op.GroupNonUniformIAdd: (_on_bits(np.add), lambda width: 0),
    Op.GroupNonUniformIMul: (_on_bits(np.multiply), lambda width: 1),
    Op.GroupNonUniformUMin: (_on_bits(np.minimum), lambda width: 2**width - 1),
    Op.GroupNonUniformUMax: (_on_bits(np.maximum), lambda width: 0),
    Op.GroupNonUniformSMin: (_on_bits(np.minimum, signed), lambda width: 2 ** (width - 1) - 1),
    Op.GroupNonUniformSMax: (_on_bits(np.maximum, signed), lambda width: 2 ** (width - 1)),
    Op.GroupNonUniformBitwiseAnd: (_on_bits(np.bitwise_and), lambda width: 2**width - 1),
    Op.GroupNonUniformBitwiseOr: (_on_bits(np.bitwise_or), lambda width: 0),
    Op.GroupNonUniformBitwiseXor: (_on_bits(np.bitwise_xor), lambda width: 0),
    Op.GroupNonUniformLogicalAnd: (both, lambda width: True),
    Op.GroupNonUniformLogicalOr: (either, lambda width: False),
    Op.GroupNonUniformLogicalXor: (
        lambda a, b: Lanes(a.data ^ b.data, taint_of((a, b))),
        lambda width: False,
    ),
    Op.GroupNonUniformFAdd: (_on_reals(Real.__add__), lambda width: 0),
    Op.GroupNonUniformFMul: (_on_reals(Real.__mul__), lambda width: 1),
    Op.GroupNonUniformFMin: (_on_reals(minimum), lambda width: math.inf),
    Op.GroupNonUniformFMax: (_on_reals(maximum), lambda width: -math.inf),
}
for _opcode, _entry in _OPERATIONS.items():
    instruction(_opcode)(partial(_arithmetic, *_entry))

instruction(Op.GroupNonUniformAll)(lambda site, scope, x: [Subgroups(site).reduce(both, x[0])])
instruction(Op.GroupNonUniformAny)(lambda site, scope, x: [Subgroups(site).reduce(either, x[0])])


def _exchange(
    source: Callable[[Array, Array], Array], site: Site, scope: Value, value: Value, operand: Value
) -> Value:
    groups, opcode = Subgroups(site), site.instruction.opcode
    if opcode == Op.GroupNonUniformQuadSwap:
        if (direction := _last_constant(site, operand)) >= QUAD - 1:
            site.forbid(Rule.GROUP_OPERAND, EVERYWHERE, detail=f"the direction {direction}")
    elif opcode in (Op.GroupNonUniformBroadcast, Op.GroupNonUniformQuadBroadcast):
        if site.machine.module.version < (1, 5):
            _last_constant(site, operand)
        groups.require_uniform(operand, in_quads=opcode == Op.GroupNonUniformQuadBroadcast)
    number = source(groups.index, operand[0].data.astype(np.int64))
    return groups.read(value, number, operand[0].taint)


# The invocation that each reads from, given its own number and the last operand.
_SOURCES: dict[int, Callable[[Array, Array], Array]] = {
    Op.GroupNonUniformBroadcast: lambda own, number: number,
    Op.GroupNonUniformShuffle: lambda own, number: number,
    Op.GroupNonUniformShuffleXor: lambda own, mask: own ^ mask,
    Op.GroupNonUniformShuffleUp: lambda own, delta: own - delta,
    Op.GroupNonUniformShuffleDown: lambda own, delta: own + delta,
    Op.GroupNonUniformQuadBroadcast: lambda own, n: np.where(n < 4, own // 4 * 4 + n, -1),
    Op.GroupNonUniformQuadSwap: lambda own, direction: own ^ (direction + 1),
}
for _opcode, _source in _SOURCES.items():
    instruction(_opcode)(partial(_exchange, _source))


@instruction(Op.GroupNonUniformRotateKHR)
def rotate(site: Site, scope: Value, value: Value, delta: Value, *clusters: Value) -> Value:
    groups = Subgroups(site)
    cluster = _cluster_size(groups, clusters[0]) if clusters else groups.size
    groups.require_uniform(delta)
    within = (groups.index + (delta[0].data % np.uint64(cluster)).astype(np.int64)) % cluster
    return groups.read(value, groups.index // cluster * cluster + within, delta[0].taint)


@instruction(Op.GroupNonUniformBroadcastFirst)
def broadcast_first(site: Site, scope: Value, value: Value) -> Value:
    groups = Subgroups(site)
    return groups.read(value, groups.first_active())


@instruction(Op.GroupNonUniformElect)
def elect(site: Site, scope: Value) -> Value:
    groups = Subgroups(site)
    return [Lanes(groups.index == groups.first_active(), groups.taint)]


@instruction(Op.GroupNonUniformAllEqual)
def all_equal(site: Site, scope: Value, value: Value) -> Value:
    same = Lanes(EVERYWHERE)
    for own, first in zip(value, broadcast_first(site, scope, value), strict=True):
        if own.data.dtype.kind == "f":
            same = both(same, Real.of(own).compare(np.equal, Real.of(first)))
        else:
            same = both(same, Lanes(own.data == first.data, taint_of((own, first))))
    return [Subgroups(site).reduce(both, same)]
