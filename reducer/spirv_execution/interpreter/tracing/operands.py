"""Noting which kinds of operand each instruction met, since a fault shows only on some."""

from collections import Counter, defaultdict
from collections.abc import Callable
from enum import IntFlag
from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.closures import Closure, key_of
from spirv_execution.interpreter.lanes import CLEAN, NO_ERROR, Array, Lanes, Value, signed, unsigned
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.masks import any_of
from spirv_execution.interpreter.structure import Structure
from spirv_ir import Function, Instruction, Module, Op
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import ATOMICS

_WATCHED_AT_FIRST = 3
_WATCHED_COMPARISONS = 40
_MOST_SCALARS = 4
_MOST_RELATIVE_ERROR = 0.125


class Case(IntFlag):
    """What some invocation saw of an instruction, with a result that all drivers agree on."""

    KNOWN = 1
    TELLING = 2
    """A result that is neither zero nor one of the operands."""
    FIRST = 4
    """True, or the first of two different values to choose from."""
    SECOND = 8
    EQUAL = 16
    """Equal operands, which tell `<` from `<=`."""
    NEGATIVE = 32
    """A first operand with its sign bit set."""
    NOT_ZERO = 64


Operands = list[Lanes]
"""One scalar of each operand."""


class Watch(NamedTuple):
    wanted: Case
    """The cases that it takes to test such an instruction."""
    masks: Callable[[Lanes, Operands], dict[Case, Array]]
    """The lanes that show each case, given the result and the operands."""


def _any_value(result: Lanes, operands: Operands) -> dict[Case, Array]:
    not_zero = is_telling = result.data != 0
    for each in operands:
        if each.data.dtype == result.data.dtype:
            is_telling = is_telling & (each.data != result.data)
    return {Case.TELLING: is_telling, Case.NOT_ZERO: not_zero}


def _signed_value(result: Lanes, operands: Operands) -> dict[Case, Array]:
    masks = _any_value(result, operands)
    is_negative = signed(operands[0].data) < 0
    for other in operands[1:]:
        is_negative = is_negative & (other.data != 0)
    return masks | {Case.NEGATIVE: is_negative}


def _boolean(result: Lanes, operands: Operands) -> dict[Case, Array]:
    return {Case.FIRST: result.data, Case.SECOND: ~result.data}


def _order(result: Lanes, operands: Operands) -> dict[Case, Array]:
    return _boolean(result, operands) | {Case.EQUAL: operands[0].data == operands[1].data}


def _selection(result: Lanes, operands: Operands) -> dict[Case, Array]:
    condition, differ = operands[0].data, operands[1].data != operands[2].data
    return {Case.FIRST: condition & differ, Case.SECOND: ~condition & differ}


def _extreme(result: Lanes, operands: Operands) -> dict[Case, Array]:
    is_first = result.data == operands[0].data
    return {Case.FIRST: is_first & (result.data != operands[1].data), Case.SECOND: ~is_first}


_BOTH = Case.KNOWN | Case.FIRST | Case.SECOND
STORE = Watch(Case.KNOWN, lambda *_: {})
ORDER = Watch(_BOTH | Case.EQUAL, _order)
BOOLEAN = Watch(_BOTH, _boolean)
SELECTION = Watch(_BOTH, _selection)
EXTREME = Watch(_BOTH, _extreme)
_VALUE = Watch(Case.KNOWN | Case.TELLING | Case.NOT_ZERO, _any_value)
_SIGNED = Watch(_VALUE.wanted | Case.NEGATIVE, _signed_value)

_ORDERS = [f"{sign}{test}" for sign in "SU" for test in ("LessThan", "GreaterThan")]
_BY_NAME = {
    **dict.fromkeys([f"Op{name}{end}" for name in _ORDERS for end in ("", "Equal")], ORDER),
    **dict.fromkeys([f"{s}{name}" for s in "FNSU" for name in ("Min", "Max", "Clamp")], EXTREME),
    **dict.fromkeys(
        """OpShiftRightLogical OpShiftRightArithmetic OpSDiv OpUDiv OpUMod OpFMod OpFRem OpSConvert
        OpUConvert OpConvertSToF OpConvertUToF OpConvertFToS OpBitFieldSExtract OpBitFieldUExtract
        FAbs SAbs FSign SSign Floor Ceil Trunc Round RoundEven Fract FindSMsb FindUMsb""".split(),  # noqa: SIM905
        _SIGNED,
    ),
    "OpSelect": SELECTION,
}
_MOVES = {
    Op.Variable, Op.Load, Op.Phi, Op.FunctionCall, Op.CopyObject, Op.CopyLogical, Op.Bitcast,
    Op.CompositeConstruct, Op.CompositeExtract, Op.CompositeInsert, Op.VectorShuffle, Op.Undef,
}  # fmt: skip
_NUMBERS = (Op.TypeInt, Op.TypeFloat, Op.TypeBool)


def name_of(module: Module, instruction: Instruction) -> str:
    """An opcode's name, or that of an instruction of GLSL.std.450."""
    key = key_of(module, instruction)
    return key if isinstance(key, str) else op_name(key)


def watch_for(module: Module, instruction: Instruction) -> Watch | None:
    """None for an instruction that only moves values, and is the same for all of them."""
    if instruction.opcode in (Op.Store, Op.ImageWrite, *ATOMICS):
        return STORE
    if not instruction.type_id or instruction.opcode in _MOVES:
        return None
    held = module[instruction.type_id]
    while held.opcode in (Op.TypeVector, Op.TypeMatrix):
        held = module[held.operands[0]]
    if held.opcode not in _NUMBERS:
        return None
    return _BY_NAME.get(
        name_of(module, instruction), BOOLEAN if held.opcode == Op.TypeBool else _VALUE
    )


class OperandRecorder:
    """Instructions go by their positions. A loop is sampled, so that its run stays fast."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.cases: defaultdict[int, int] = defaultdict(int)
        self.closest: dict[int, tuple[float, float]] = {}
        """For a comparison, the operands that came nearest to each other."""
        self.branchings = Counter[int]()
        """How often each terminator ran."""
        self.watched = 0

    def recording(self, site: Site, closure: Closure) -> Closure:
        if (watch := watch_for(self.machine.module, site.instruction)) is None:
            return closure
        count, wanted, cases, position = 0, int(watch.wanted), self.cases, site.position
        at_first = _WATCHED_COMPARISONS if watch is ORDER else _WATCHED_AT_FIRST

        def recorded() -> None:
            nonlocal count
            closure()
            count += 1
            if cases[position] != wanted and (count <= at_first or count & (count - 1) == 0):
                self._watch(site, watch)

        return recorded

    def enter(self, function: Function) -> None:
        pass

    def leave(self, structure: Structure, site: Site, edges: list[tuple[int, Array]]) -> None:
        self.branchings[site.position] += 1

    def largest_operand(self, instruction: Instruction) -> int:
        """Of the integers that the instruction which ended the run was given."""
        values = (self.machine.values.get(each, ()) for each in instruction.operand_ids)
        scalars = [x.data for value in values for x in value if isinstance(x, Lanes)]
        active = self.machine.batch.active
        return max((int((unsigned(each) * active).max()) for each in scalars), default=0)

    def _watch(self, site: Site, watch: Watch) -> None:
        values, position = self.machine.values, site.position
        operands: list[Value] = [values[each] for each in site.operand_ids]
        if watch is STORE:
            is_image = site.instruction.opcode == Op.ImageWrite
            results, operands = operands[2 if is_image else 1 if len(operands) < 4 else -1], []
        else:
            results = values[site.instruction.result_id]
        operands = [each for each in operands if each and isinstance(each[0], Lanes)]
        for number, result in enumerate(results[:_MOST_SCALARS]):
            if not isinstance(result, Lanes):
                continue
            self.watched += 1
            if not any_of(known := self._known(result)):
                continue
            scalars = [each[number % len(each)] for each in operands]
            found = self.cases[position] | Case.KNOWN.value
            for case, mask in watch.masks(result, scalars).items():
                if not found & case.value and any_of(mask & known):
                    found |= case.value
            self.cases[position] = found
            if found == watch.wanted:
                return
            if watch in (ORDER, BOOLEAN, EXTREME) and len(scalars) >= 2:
                self._note_closest(position, scalars[0].data, scalars[1].data, known)

    def _known(self, scalar: Lanes) -> Array:
        known = self.machine.batch.active
        if scalar.taint is not CLEAN:
            known = known & (scalar.taint == 0)
        if scalar.error is not NO_ERROR:
            known = known & (scalar.error <= _MOST_RELATIVE_ERROR * np.abs(scalar.data) + 1e-30)
        return known

    def _note_closest(self, position: int, first: Array, second: Array, known: Array) -> None:
        if first.dtype.kind == "b":
            return
        a, b = (
            (x if x.dtype.kind == "f" else signed(x)).astype(np.float64) for x in (first, second)
        )
        apart = np.where(known & np.isfinite(a - b), np.abs(a - b), np.inf)
        lane, old = int(apart.argmin()), self.closest.get(position)
        if apart[lane] < (abs(old[0] - old[1]) if old else np.inf):
            self.closest[position] = float(a[lane % len(a)]), float(b[lane % len(b)])
