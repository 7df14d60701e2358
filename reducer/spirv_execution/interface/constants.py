"""The values of integer constants, such as array lengths, when nothing is specialised."""

import operator
from collections.abc import Callable

from spirv_execution.interface.plan import UnsupportedError
from spirv_ir import Module, Op

_COMPOSITES = (Op.ConstantComposite, Op.SpecConstantComposite)
_FIXED = {
    Op.ConstantNull: 0,
    Op.ConstantFalse: 0,
    Op.SpecConstantFalse: 0,
    Op.ConstantTrue: 1,
    Op.SpecConstantTrue: 1,
}
_UNSIGNED: dict[int, Callable[..., int]] = {
    Op.IAdd: operator.add,
    Op.ISub: operator.sub,
    Op.IMul: operator.mul,
    Op.UDiv: operator.floordiv,
    Op.UMod: operator.mod,
    Op.UConvert: int,
    Op.Not: operator.invert,
    Op.BitwiseAnd: operator.and_,
    Op.BitwiseOr: operator.or_,
    Op.BitwiseXor: operator.xor,
    Op.ShiftLeftLogical: lambda a, b: a << min(b, 64),
    Op.ShiftRightLogical: operator.rshift,
    Op.IEqual: operator.eq,
    Op.INotEqual: operator.ne,
    Op.ULessThan: operator.lt,
    Op.ULessThanEqual: operator.le,
    Op.UGreaterThan: operator.gt,
    Op.UGreaterThanEqual: operator.ge,
    Op.LogicalAnd: operator.and_,
    Op.LogicalOr: operator.or_,
    Op.LogicalNot: operator.not_,
    Op.Select: lambda condition, a, b: a if condition else b,
}
_SIGNED: dict[int, Callable[..., int]] = {
    Op.SNegate: operator.neg,
    Op.SConvert: int,
    Op.SDiv: lambda a, b: abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1),
    Op.SMod: operator.mod,
    Op.ShiftRightArithmetic: operator.rshift,
    Op.SLessThan: operator.lt,
    Op.SLessThanEqual: operator.le,
    Op.SGreaterThan: operator.gt,
    Op.SGreaterThanEqual: operator.ge,
}


def constant_value(module: Module, constant_id: int, signed: bool = False) -> int:
    """The value of a scalar. Raises `UnsupportedError` for a rare operation."""
    return _Evaluator(module).value(constant_id, signed)


def constant_values(module: Module, constant_id: int, signed: bool = False) -> list[int]:
    """The values of all the scalars in a constant. A null composite counts as one zero."""
    constant = module[constant_id]
    if constant.opcode not in _COMPOSITES:
        return [constant_value(module, constant_id, signed)]
    return [value for part in constant.operands for value in constant_values(module, part, signed)]


class _Evaluator:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._known: dict[int, int] = {}  # Shared operands would otherwise take exponential time.

    def value(self, constant_id: int, signed: bool) -> int:
        declared = self._module.type_of(constant_id)
        modulus = 1 << (min(declared.operands[0], 64) if declared.opcode == Op.TypeInt else 1)
        if constant_id not in self._known:
            self._known[constant_id] = self._compute(constant_id) % modulus
        value = self._known[constant_id]
        return value - modulus if signed and 2 * value >= modulus else value

    def _compute(self, constant_id: int) -> int:
        constant = self._module[constant_id]
        if constant.opcode in _FIXED:
            return _FIXED[constant.opcode]
        if constant.opcode in (Op.Constant, Op.SpecConstant):
            return int(constant.operands[0])
        if constant.opcode == Op.SpecConstantOp:
            opcode, first, *rest = constant.operands
            if operation := _UNSIGNED.get(opcode) or _SIGNED.get(opcode):
                return operation(*(self.value(each, opcode in _SIGNED) for each in (first, *rest)))
            if opcode == Op.CompositeExtract:
                while rest and self._module[first].opcode in _COMPOSITES:
                    first = self._module[first].operands[rest.pop(0)]
                if not rest:
                    return self.value(first, False)
        raise UnsupportedError(f"the constant %{constant_id} is more than simple arithmetic")
