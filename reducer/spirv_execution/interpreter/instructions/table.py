"""The table of meanings, and the decorators that make its entries.

An entry's key is an opcode, or the name of an instruction of GLSL.std.450.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from spirv_execution.interpreter.lanes import Array, Lanes, Value, signed, taint_of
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


def real(*keys: Key, undefined_if: Callable[..., Array] | None = None) -> Callable[[F], F]:
    """A componentwise entry on `Real`s.

    `undefined_if` tells where the operands are outside the domain whatever their errors.
    """

    def adapt(function: Callable[..., Lanes]) -> Meaning:
        def scalar(site: Site, *operands: Lanes) -> Lanes:
            reals = [Real.of(each, site.is_relaxed) for each in operands]
            result = function(*reals)
            if undefined_if:
                outside = undefined_if(*reals)
                return result.tainted(site.undefined(Rule.DOMAIN, outside, taint_of(operands)))
            return result

        return _over_components(scalar)

    return _entry(keys, adapt)


def vectors(*keys: Key) -> Callable[[F], F]:
    """An entry from a list of `Real`s for each operand, to such a list."""

    def adapt(function: Meaning) -> Meaning:
        return lambda site, *operands: function(*map(site.reals, operands))

    return _entry(keys, adapt)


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
