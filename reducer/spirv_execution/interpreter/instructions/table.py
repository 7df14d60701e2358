"""The table of meanings, and the decorators that make its entries.

An entry's key is an opcode, or the name of an instruction of GLSL.std.450.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from spirv_execution.interpreter.float_controls import DEFAULT_CONTROLS
from spirv_execution.interpreter.ieee import with_special_values
from spirv_execution.interpreter.lanes import CLEAN, NOWHERE, Array, Lanes, Value, signed, taint_of
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.precision import Real
from spirv_execution.interpreter.rules import Rule

Key = int | str
Meaning = Callable[..., Value]
"""Takes the `Site` and the value of each id operand, and gives the result's value."""
F = TypeVar("F", bound=Callable[..., Any])

MEANINGS: dict[Key, Meaning] = {}


def instruction(*keys: Key) -> Callable[[F], F]:
    """An entry that is a `Meaning` as it stands."""
    return _entry(keys, lambda function: function)


def componentwise(*keys: Key) -> Callable[[F], F]:
    """An entry from the site and one `Lanes` of each operand, to `Lanes`."""

    return _entry(keys, _over_components)


def integer(
    *keys: Key,
    is_signed: bool = False,
    undefined_if: tuple[Rule, Callable[..., Array]] | None = None,
) -> Callable[[F], F]:
    """A componentwise entry from arrays of integers or booleans, to an array."""

    def adapt(function: Callable[..., Array]) -> Meaning:
        def scalar(site: Site, *operands: Lanes) -> Lanes:
            arrays = [signed(each.data) if is_signed else each.data for each in operands]
            data, taint = function(*arrays), taint_of(operands)
            if undefined_if:
                taint = site.undefined(undefined_if[0], undefined_if[1](*arrays), taint)
            if data.dtype != site.type.dtype:
                data = data.astype(site.type.dtype)
            return Lanes(data, taint)

        return _over_components(scalar)

    return _entry(keys, adapt)


def real(
    *keys: Key,
    undefined_if: Callable[..., Array] | None = None,
    ieee: Callable[..., Array] | None = None,
) -> Callable[[F], F]:
    """A componentwise entry on `Real`s.

    `undefined_if` tells where the operands are outside the domain whatever their errors. `ieee`
    gives the results on special values, which count where the float controls keep them.
    """

    def adapt(function: Callable[..., Any]) -> Meaning:
        def scalar(site: Site, *operands: Lanes) -> Lanes:
            precision = site.precisions[operands[0].data.dtype]
            if site.precisions.is_for_tool and any(x.is_ieee is not NOWHERE for x in operands):
                precision = site.precisions.with_infinities(operands[0].data.dtype)
            reals = [Real.of(each, precision) for each in operands]
            result: Lanes = function(*reals)
            if precision.controls is not DEFAULT_CONTROLS:
                if ieee and isinstance(result, Real):
                    result = with_special_values(result, ieee, *reals)
                result = _for_users(site, result)
            if undefined_if:
                outside = undefined_if(*reals)
                outside = outside if result.is_ieee is NOWHERE else outside & ~result.is_ieee
                return result.tainted(site.undefined(Rule.DOMAIN, outside, taint_of(operands)))
            return result

        return _over_components(scalar)

    return _entry(keys, adapt)


def formula(*keys: Key) -> Callable[[F], F]:
    """An entry from the site and a list of `Real`s for each operand, to a list of scalars."""

    def adapt(function: Meaning) -> Meaning:
        return lambda site, *operands: [
            _for_users(site, scalar) for scalar in function(site, *map(site.reals, operands))
        ]

    return _entry(keys, adapt)


def vectors(*keys: Key) -> Callable[[F], F]:
    """A `formula` that needs no site."""

    def register(function: F) -> F:
        formula(*keys)(lambda site, *operands: function(*operands))
        return function

    return register


def arithmetic_fault(site: Site, rule: Rule, where: Array, taint: Array, may_be: Array) -> Array:
    """Deals with undefined behaviour that ArithmeticPoisonKHR turns into an undefined value.

    It happens `where` the operands are known. The taint `may_be` marks the lanes in which it cannot
    be ruled out. Returns the taint of the result, whose operands have `taint`.
    """
    if may_be is CLEAN and not where.any():
        return taint
    if site.machine.float_modes.has_arithmetic_poison:
        return site.undefined(rule, where, taint)
    site.forbid(rule, where, taint)
    site.machine.batch.lose_track(may_be)
    return taint


def _for_users(site: Site, result: Lanes) -> Lanes:
    """Under NoContraction, a result is a single value to the instructions that use it."""
    if result.terms and site.precisions[result.data.dtype].controls.is_isolated:
        return Lanes(result.data, result.taint, result.error, None, result.is_ieee)
    return result


def _over_components(function: Callable[..., Lanes]) -> Meaning:
    def meaning(site: Site, *operands: Value) -> Value:
        count = site.type.count
        if count == 1:
            return [function(site, *[operand[0] for operand in operands])]
        # A scalar operand goes with every component.
        spread = (value * count if len(value) == 1 else value for value in operands)
        return [function(site, *scalars) for scalars in zip(*spread, strict=True)]

    return meaning


def _entry(keys: tuple[Key, ...], adapt: Callable[[Any], Meaning]) -> Callable[[F], F]:
    def register(function: F) -> F:
        MEANINGS.update(dict.fromkeys(keys, adapt(function)))
        return function

    return register
