from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import equal_up_to_sign, find_type, scalar_type, vector_size
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.operands import operand_type
from spirv_transformations.common.values import insertion_point, require_available
from spirv_transformations.facts.equations import OPERAND_COUNTS
from spirv_transformations.hazards.definedness import value_hazards
from spirv_transformations.hazards.operations import holds_only_floats


@attrs.frozen
class EquationInstruction(Transformation):
    """Add an unused sum, difference, negation or conversion, from which equal values may follow."""

    fresh_id: FreshId
    opcode: int
    in_operand_id: tuple[Id, ...]
    instruction_to_insert_before: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        count = require(OPERAND_COUNTS.get(self.opcode), "the opcode makes no equation")
        require(len(self.in_operand_id) == count, "the number of operands is wrong")
        for operand in self.in_operand_id:
            require(module[operand].opcode != Op.Undef, "an operand is undefined")
            require(not context.facts.is_irrelevant(operand), "an operand is irrelevant")
        self._result_type(module)
        point = insertion_point(module, self.instruction_to_insert_before)
        require_available(module, point, *self.in_operand_id)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        if self.opcode in (Op.IAdd, Op.ISub):  # (a - b) + b is undefined if b is
            point = self.instruction_to_insert_before.resolve(module)
            yield from value_hazards(module, context.facts, point, *self.in_operand_id)
        elif self.opcode == Op.Bitcast and holds_only_floats(module, self._result_type(module)):
            yield "a float need not keep the bits of an integer"

    def apply(self, module: Module, context: Context) -> None:
        module.insert_before(
            self.instruction_to_insert_before.resolve(module),
            Instruction(self.opcode, self._result_type(module), self.fresh_id, self.in_operand_id),
        )
        context.facts.add_equation(self.fresh_id, self.opcode, self.in_operand_id)

    def _result_type(self, module: Module) -> int:
        type_id = operand_type(module, self.in_operand_id[0])
        scalar = module[scalar_type(module, type_id)]
        if self.opcode == Op.Bitcast and scalar.opcode == Op.TypeFloat:
            width = scalar.operands[0]
            signed, unsigned = (find_type(module, Op.TypeInt, width, sign) for sign in (1, 0))
            found = _shaped_like(module, type_id, signed) or _shaped_like(module, type_id, unsigned)
            return require(found, "there is no integer type for the result")
        require(
            scalar.opcode == (Op.TypeBool if self.opcode == Op.LogicalNot else Op.TypeInt)
            and equal_up_to_sign(module, type_id, operand_type(module, self.in_operand_id[-1])),
            "the operands' types do not suit the opcode",
        )
        if self.opcode in (Op.Bitcast, Op.ConvertSToF, Op.ConvertUToF):
            found = _shaped_like(
                module, type_id, find_type(module, Op.TypeFloat, scalar.operands[0])
            )
            return require(found, "there is no floating-point type for the result")
        return type_id


def _shaped_like(module: Module, model: int, scalar: int) -> int:
    """The type with as many of these scalars as `model` has of its own, or 0."""
    size = vector_size(module, model)
    return scalar if size == 1 else find_type(module, Op.TypeVector, scalar, size)
