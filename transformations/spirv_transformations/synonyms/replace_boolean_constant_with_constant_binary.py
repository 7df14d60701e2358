import math
import operator
from collections.abc import Callable, Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.numbers import float_value
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    IdUseDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.hazards.irrelevance import reliance_hazards
from spirv_transformations.hazards.operands import replacement_hazards
from spirv_transformations.synonyms.uses import check_computed_use, compute_for_use

_FRACTION_BITS = {16: 10, 32: 23, 64: 52}
_Comparisons = dict[int, Callable[[float, float], bool]]


def _orderings(*opcodes: int) -> _Comparisons:
    return dict(zip(opcodes, (operator.lt, operator.le, operator.gt, operator.ge), strict=True))


_SIGNED = _orderings(Op.SLessThan, Op.SLessThanEqual, Op.SGreaterThan, Op.SGreaterThanEqual)
_UNSIGNED = _orderings(Op.ULessThan, Op.ULessThanEqual, Op.UGreaterThan, Op.UGreaterThanEqual)
_FLOAT = _orderings(
    Op.FOrdLessThan, Op.FOrdLessThanEqual, Op.FOrdGreaterThan, Op.FOrdGreaterThanEqual
) | _orderings(
    Op.FUnordLessThan, Op.FUnordLessThanEqual, Op.FUnordGreaterThan, Op.FUnordGreaterThanEqual
)


@attrs.frozen
class ReplaceBooleanConstantWithConstantBinary(Transformation):
    """Replace one use of true or false by a comparison of two constants with that outcome."""

    id_use_descriptor: IdUseDescriptor
    lhs_id: Id
    rhs_id: Id
    opcode: int
    fresh_id_for_binary_operation: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id_for_binary_operation)
        boolean = module.expect(
            self.id_use_descriptor.id_of_interest, Op.ConstantTrue, Op.ConstantFalse
        )
        left, right = (module.expect(i, Op.Constant) for i in (self.lhs_id, self.rhs_id))
        require(left.type_id == right.type_id, "the constants' types differ")
        outcomes = compare_constants(module, left, right)
        require(self.opcode in outcomes, "the opcode does not order that type")
        require(
            outcomes[self.opcode] == (boolean.opcode == Op.ConstantTrue),
            "the comparison has the other outcome",
        )
        check_computed_use(module, self.id_use_descriptor)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        user = self.id_use_descriptor.resolve(module)
        yield from replacement_hazards(module, self.id_use_descriptor)
        yield from reliance_hazards(context.facts, user, self.lhs_id, self.rhs_id)
        if any(_is_denormal(module, module[i]) for i in (self.lhs_id, self.rhs_id)):
            yield "a driver may take a denormal for zero"

    def apply(self, module: Module, context: Context) -> None:
        use, result_id = self.id_use_descriptor, self.fresh_id_for_binary_operation
        boolean, operands = module[use.id_of_interest].type_id, (self.lhs_id, self.rhs_id)
        compute_for_use(module, use, Instruction(self.opcode, boolean, result_id, operands))


def compare_constants(module: Module, left: Instruction, right: Instruction) -> dict[int, bool]:
    """The outcome of each opcode that orders two constants of one type."""
    comparisons, numbers = _read(module[left.type_id], left.operands[0], right.operands[0])
    return {opcode: compare(*numbers) for opcode, compare in comparisons.items()}


def _is_denormal(module: Module, constant: Instruction) -> bool:
    number_type = module[constant.type_id]
    if number_type.opcode != Op.TypeFloat:
        return False
    width = number_type.operands[0]
    return 0 < constant.operands[0] % (1 << width - 1) < 1 << _FRACTION_BITS[width]


def _read(number_type: Instruction, *patterns: int) -> tuple[_Comparisons, list[float]]:
    """The comparisons that suit a type, and the numbers that bit patterns of it stand for."""
    width = number_type.operands[0]
    if number_type.opcode == Op.TypeInt:
        if not number_type.operands[1]:
            return _UNSIGNED, list(patterns)
        half = 1 << width - 1
        return _SIGNED, [(bits + half) % (2 * half) - half for bits in patterns]
    require(number_type.operands in ((16,), (32,), (64,)), "the floats have a special encoding")
    numbers = [float_value(bits, width) for bits in patterns]
    require(all(map(math.isfinite, numbers)), "a constant is not finite")
    return _FLOAT, numbers
