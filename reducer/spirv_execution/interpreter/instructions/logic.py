"""Booleans, and selection."""

from functools import partial, reduce

import numpy as np

from spirv_execution.interpreter.instructions.table import componentwise, instruction, integer
from spirv_execution.interpreter.lanes import CLEAN, UNKNOWN, Lanes, is_poison, tidy, worse
from spirv_execution.interpreter.machine import Site
from spirv_ir import Op

integer(Op.LogicalEqual)(np.equal)
integer(Op.LogicalNotEqual)(np.not_equal)
integer(Op.LogicalNot)(np.logical_not)


def _connective(decisive: bool, a: Lanes, b: Lanes) -> Lanes:
    """One operand that is known to be `decisive` settles the result, unless the other is poison.

    Poison spreads since revision 7 of SPIR-V 1.6 and did not before, so that result is unknown.
    """
    taint = worse(a.taint, b.taint)
    if taint is not CLEAN:
        is_settled = (a.data == decisive) & (a.taint == 0) | (b.data == decisive) & (b.taint == 0)
        taint = tidy(np.where(is_settled, is_poison(taint) * np.int32(UNKNOWN), taint))
    return Lanes(a.data | b.data if decisive else a.data & b.data, taint)


both, either = partial(_connective, False), partial(_connective, True)
componentwise(Op.LogicalAnd)(lambda site, a, b: both(a, b))
componentwise(Op.LogicalOr)(lambda site, a, b: either(a, b))
instruction(Op.All)(lambda site, vector: [reduce(both, vector)])
instruction(Op.Any)(lambda site, vector: [reduce(either, vector)])


@componentwise(Op.Select)
def _select(site: Site, condition: Lanes, a: Lanes, b: Lanes) -> Lanes:
    if not isinstance(a, Lanes):
        site.machine.batch.require_defined(condition.taint, "an address", site.position)
        site.machine.batch.lose_track(condition.taint)
        condition = Lanes(condition.data)
    return select(condition, a, b)


def select(condition: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """`a` or `b`. Where the condition is unknown, a float's bounds cover both."""
    if len(condition.data) == 1:
        chosen = a if condition.data[0] else b
    else:
        chosen = a.merged(condition.data, b)
    if condition.taint is CLEAN:
        return chosen
    is_unknown = condition.taint == UNKNOWN
    taint = worse(condition.taint * ~is_unknown, is_unknown & (worse(a.taint, b.taint) != 0))
    if chosen.data.dtype.kind != "f":
        return chosen.tainted(tidy(worse(taint, is_unknown & (a.data != b.data))))
    apart = np.abs(np.subtract(a.data, b.data, dtype=np.promote_types(a.data.dtype, np.float32)))
    spread = np.where(apart > 0, np.nextafter(apart, np.inf), apart) + a.error + b.error
    error = np.where(is_unknown, spread, chosen.error)
    return Lanes(chosen.data, worse(chosen.taint, tidy(taint)), error, chosen.terms)
