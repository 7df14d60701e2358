"""Ballots: four words with a bit for each invocation of a subgroup."""

from collections.abc import Callable
from functools import partial

import numpy as np

from spirv_execution.interpreter.instructions.logic import either
from spirv_execution.interpreter.instructions.subgroups import INCLUSIVE_SCAN, REDUCE, Subgroups
from spirv_execution.interpreter.instructions.table import MEANINGS, instruction
from spirv_execution.interpreter.lanes import EVERYWHERE, Array, Lanes, Value, taint_of, worse
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

_BALLOT_BITS = 128


def ballot_of(bit: Callable[[int], Array], size: int, taint: Array) -> Value:
    """The four words whose first `size` bits are those that `bit` gives."""
    words: list[Array] = [np.zeros(1, np.uint32)] * (_BALLOT_BITS // 32)
    for number in range(size):
        words[number // 32] = words[number // 32] | bit(number).astype(np.uint32) << number % 32
    return [Lanes(word, taint) for word in words]


@instruction(Op.GroupNonUniformBallot)
def ballot(site: Site, scope: Value, predicate: Value) -> Value:
    groups = Subgroups(site)

    def bit(number: int) -> Array:
        lanes, takes_part = groups.member(number)
        return np.asarray(predicate[0].from_lanes(lanes).data & takes_part)

    taint = groups.reduce(either, Lanes(~EVERYWHERE, predicate[0].taint)).taint
    return ballot_of(bit, groups.size, taint)


def _bits_of(groups: Subgroups, value: Value) -> Array:
    """The bits of a ballot that stand for invocations, as a row for each invocation."""
    rows = [value[n // 32].data >> n % 32 & 1 for n in range(groups.size)]
    return np.stack(np.broadcast_arrays(groups.index, *rows)[1:]).astype(np.bool_)


@instruction(Op.GroupNonUniformInverseBallot, Op.GroupNonUniformBallotBitExtract)
def ballot_bit(site: Site, scope: Value, value: Value, *index: Value) -> Value:
    groups = Subgroups(site)
    if not index:
        groups.require_uniform(value)
    number = index[0][0] if index else Lanes(groups.index, groups.shape_taint)
    number = number.tainted(groups.size_taint)
    taint = site.undefined(Rule.DOMAIN, number.data >= groups.size, taint_of([*value, number]))
    rows = number.data.astype(np.intp) % groups.size
    return [Lanes(_bits_of(groups, value)[rows, np.arange(len(groups.index))], taint)]


@instruction(Op.GroupNonUniformBallotBitCount)
def ballot_bit_count(site: Site, scope: Value, value: Value) -> Value:
    groups, operation = Subgroups(site), site.instruction.operands[1]
    end = groups.size if operation == REDUCE else groups.index + (operation == INCLUSIVE_SCAN)
    counted = _bits_of(groups, value) & (np.arange(groups.size)[:, None] < end)
    taint = worse(taint_of(value), groups.shape_taint)
    return [Lanes(counted.sum(axis=0).astype(site.type.dtype), taint)]


@instruction(Op.GroupNonUniformBallotFindLSB, Op.GroupNonUniformBallotFindMSB)
def ballot_find(site: Site, scope: Value, value: Value) -> Value:
    groups = Subgroups(site)
    bits = _bits_of(groups, value)
    found = bits.argmax(axis=0)
    if site.instruction.opcode == Op.GroupNonUniformBallotFindMSB:
        found = len(bits) - 1 - bits[::-1].argmax(axis=0)
    taint = site.undefined(
        Rule.DOMAIN, bits.sum(axis=0) == 0, worse(taint_of(value), groups.size_taint)
    )
    return [Lanes(found.astype(site.type.dtype), taint)]


# The first extensions for subgroups have the same operations, without a scope.
for _old, _new in {
    Op.SubgroupBallotKHR: Op.GroupNonUniformBallot,
    Op.SubgroupFirstInvocationKHR: Op.GroupNonUniformBroadcastFirst,
    Op.SubgroupAllKHR: Op.GroupNonUniformAll,
    Op.SubgroupAnyKHR: Op.GroupNonUniformAny,
    Op.SubgroupAllEqualKHR: Op.GroupNonUniformAllEqual,
}.items():
    instruction(_old)(partial(lambda new, site, value: MEANINGS[new](site, [], value), _new))


@instruction(Op.SubgroupReadInvocationKHR)
def read_invocation(site: Site, value: Value, index: Value) -> Value:
    groups = Subgroups(site)
    groups.require_uniform(index)
    return groups.read(value, index[0].data.astype(np.int64), index[0].taint)
