import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import equal_up_to_sign, is_fixed_constant
from spirv_transformations import Context, Id, Transformation, require


@attrs.frozen
class RecordSynonymousConstants(Transformation):
    """Note that two constants have the same value. The module does not change."""

    supporting = True

    constant1_id: Id
    constant2_id: Id

    def check(self, module: Module, context: Context) -> None:
        first, second = module[self.constant1_id], module[self.constant2_id]
        require(first is not second, "the constants are one and the same")
        for value_id in (self.constant1_id, self.constant2_id):
            require(is_fixed_constant(module, value_id), "a value is not a fixed constant")
            require(not context.facts.is_irrelevant(value_id), "a constant is irrelevant")
        require(equal_up_to_sign(module, first.type_id, second.type_id), "the types differ")
        require(_equal(module, first, second), "the values differ")

    def apply(self, module: Module, context: Context) -> None:
        context.facts.add_synonym(self.constant1_id, self.constant2_id)


def _equal(module: Module, first: Instruction, second: Instruction) -> bool:
    if Op.ConstantNull in (first.opcode, second.opcode):
        return _is_zero(module, first) and _is_zero(module, second)
    if not first.id_positions:
        return (first.opcode, first.operands) == (second.opcode, second.operands)
    pairs = set(zip(first.operands, second.operands, strict=True))
    return all(a == b or _equal(module, module[a], module[b]) for a, b in pairs)


def _is_zero(module: Module, constant: Instruction) -> bool:
    if constant.id_positions:
        return all(_is_zero(module, module[part]) for part in set(constant.operands))
    return constant.opcode != Op.ConstantTrue and not any(constant.operands)
