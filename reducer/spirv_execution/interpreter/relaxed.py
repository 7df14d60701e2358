"""RelaxedPrecision: a driver may hold a 32-bit value, and compute with it, in as few as 16 bits."""

from collections.abc import Callable

import attrs
import numpy as np

from spirv_execution.interpreter.float_controls import RELAXED_LIMIT, precision_of
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    taint_of,
    unknown_where,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.operations import operation_name
from spirv_execution.interpreter.types import Layout, Type
from spirv_ir import Op
from spirv_ir.enums import Decoration

_Meaning = Callable[..., Value]

_RELAXED = precision_of(np.dtype(np.float32), is_relaxed=True)
_BITS = 16
_ORDERS = ("LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual", "Min", "Max", "Clamp")
# These read their operands as signed or as unsigned, whatever the operands' types say.
_SIGNED = {
    *(f"S{name}" for name in (*_ORDERS, "Div", "Rem", "Mod", "Abs", "Sign", "Convert")),
    *("ShiftRightArithmetic", "FindSMsb", "ConvertSToF"),
}
_UNSIGNED = {
    *(f"U{name}" for name in (*_ORDERS, "Div", "Mod", "Convert")),
    *("ShiftRightLogical", "FindUMsb", "ConvertUToF", "BitCount"),
}
_DEPEND_ON_WIDTH = {
    *("BitReverse", "IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"),
    *(f"{signs}Dot{ending}" for signs in ("S", "U", "SU") for ending in ("", "AccSat")),
}
_MUST_FIT = {"SDiv", "ConvertFToS", "ConvertFToU"}


def with_relaxed_precision(site: Site, meaning: _Meaning) -> _Meaning:
    """The meaning of an instruction that is relaxed, or of a call, whose callee may be."""
    if site.instruction.opcode == Op.FunctionCall:
        return _call(site, meaning)
    types = [site.machine.types.of(operand) for operand in site.operand_ids]
    name = operation_name(site.instruction)
    narrows_operands = not name.startswith(("Image", "Composite", "Copy"))
    promises = (Decoration.NoSignedWrap, Decoration.NoUnsignedWrap)
    must_fit = name in _MUST_FIT or any(map(site.is_decorated, promises))

    def relaxed(site: Site, *operands: Value) -> Value:
        if narrows_operands:
            operands = _operands_of(name, list(map(relax, operands, types)))
        result = relax(meaning(site, *operands), site.type)
        if must_fit and (taint := taint_of(result)) is not CLEAN:
            site.machine.batch.lose_track(taint)  # In 16 bits it may be undefined behaviour.
        return result

    return relaxed


def relax(value: Value, of_type: Type) -> Value:
    return [_relax(*pair) for pair in zip(value, of_type.scalars, strict=True)]


def relax_members(value: Value, layout: Layout) -> Value:
    """Relax the scalars that lie in a relaxed variable or struct member."""
    return [
        _relax(scalar, place.type) if place.is_relaxed else scalar
        for scalar, (_, place) in zip(value, layout.scalars, strict=True)
    ]


def _call(site: Site, meaning: _Meaning) -> _Meaning:
    machine = site.machine
    callee = machine.module.function(site.instruction.operands[0])
    *parameters, returns_relaxed = (
        machine.is_decorated(each, Decoration.RelaxedPrecision)
        for each in (*(parameter.result_id for parameter in callee.parameters), callee.id)
    )
    returns_relaxed |= site.is_relaxed
    if not (returns_relaxed or any(parameters)):
        return meaning
    types = [machine.types.of(operand) for operand in site.operand_ids]

    def relaxed(site: Site, *arguments: Value) -> Value:
        passed = (
            _argument(value, of_type) if is_relaxed else value
            for value, of_type, is_relaxed in zip(arguments, types, parameters, strict=True)
        )
        result = meaning(site, *passed)
        return relax(result, site.type) if returns_relaxed else result

    return relaxed


def _argument(value: Value, of_type: Type) -> Value:
    """Through a relaxed pointer, each load and store is relaxed."""
    if isinstance(pointer := value[0], Pointer):
        return [pointer._replace(layout=_relaxed_layout(pointer.layout))]
    return relax(value, of_type)


def _relaxed_layout(layout: Layout) -> Layout:
    if layout.is_relaxed:
        return layout
    return attrs.evolve(layout, parts=tuple(map(_relaxed_layout, layout.parts)), is_relaxed=True)


def _operands_of(name: str, operands: list[Value]) -> tuple[Value, ...]:
    """Makes integer operands unknown where the operation gives another result in fewer bits."""
    if name in _SIGNED or name in _UNSIGNED:
        operands = [[_narrowed(x, name in _SIGNED) for x in value] for value in operands]
    elif name in _DEPEND_ON_WIDTH:
        operands[0] = [x.tainted(unknown_where(EVERYWHERE)) for x in operands[0]]
    if name.startswith("Shift"):
        operands[1] = [x.tainted(unknown_where(x.data >= _BITS)) for x in operands[1]]
    elif name.startswith("BitField"):
        (offset,), (count,) = operands[-2:]
        end: Array = offset.data.astype(np.float64) + count.data
        operands[-1] = [count.tainted(unknown_where(end > _BITS))]
    return tuple(operands)


def _narrowed(scalar: Lanes, is_signed: bool) -> Lanes:
    if scalar.data.dtype != np.uint32:
        return scalar
    shifted = scalar.data + np.uint32(1 << _BITS - 1) if is_signed else scalar.data
    return scalar.tainted(unknown_where(shifted >= 1 << _BITS))


def _relax(scalar: Lanes, of_type: Type) -> Lanes:
    if of_type.dtype == np.uint32:
        return _narrowed(scalar, of_type.is_signed)
    if of_type.dtype != np.float32:
        return scalar
    size = np.abs(scalar.data)
    error = scalar.error + _RELAXED.epsilon * size + _RELAXED.tiny
    if (is_exact := scalar.error == 0).any():
        is_normal = (size >= _RELAXED.tiny) | (size == 0)
        error = error * ~(is_exact & is_normal & (size.astype(_RELAXED.grid) == size))
    if not (in_range := size < RELAXED_LIMIT).all():
        error = np.where(in_range, error, np.inf)
    return Lanes(scalar.data, scalar.taint, error, scalar.terms)
