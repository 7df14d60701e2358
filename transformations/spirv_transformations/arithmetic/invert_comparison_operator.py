import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh

# Exactly one of each pair holds, even for a NaN.
_PAIRS = (
    (Op.IEqual, Op.INotEqual),
    (Op.SLessThan, Op.SGreaterThanEqual),
    (Op.SGreaterThan, Op.SLessThanEqual),
    (Op.ULessThan, Op.UGreaterThanEqual),
    (Op.UGreaterThan, Op.ULessThanEqual),
    (Op.FOrdEqual, Op.FUnordNotEqual),
    (Op.FOrdNotEqual, Op.FUnordEqual),
    (Op.FOrdLessThan, Op.FUnordGreaterThanEqual),
    (Op.FOrdGreaterThan, Op.FUnordLessThanEqual),
    (Op.FOrdLessThanEqual, Op.FUnordGreaterThan),
    (Op.FOrdGreaterThanEqual, Op.FUnordLessThan),
)
OPPOSITES: dict[int, int] = {a: b for pair in _PAIRS for a, b in (pair, pair[::-1])}


@attrs.frozen
class InvertComparisonOperator(Transformation):
    """Replace a comparison by the negation of its opposite."""

    operator_id: Id
    fresh_id: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require(module[self.operator_id].opcode in OPPOSITES, "the value is not a comparison")

    def apply(self, module: Module, context: Context) -> None:
        comparison = module[self.operator_id]
        module.update(comparison, opcode=OPPOSITES[comparison.opcode], result_id=self.fresh_id)
        module.insert_after(
            comparison,
            Instruction(Op.LogicalNot, comparison.type_id, self.operator_id, (self.fresh_id,)),
        )
