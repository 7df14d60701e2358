import attrs

from spirv_ir import Module, Op
from spirv_ir.enums import Decoration
from spirv_transformations import Context, Id, Transformation, require
from spirv_transformations.declarations.decorating import (
    ARITHMETIC,
    decorate,
    opcodes_between,
    require_undecorated,
)

NUMERIC = (
    ARITHMETIC
    | opcodes_between(Op.VectorExtractDynamic, Op.VectorShuffle)
    | opcodes_between(Op.ConvertFToU, Op.FConvert)
    | opcodes_between(Op.ConvertPtrToU, Op.SatConvertUToS)
    | opcodes_between(Op.ShiftRightLogical, Op.BitCount)
    | opcodes_between(Op.AtomicLoad, Op.AtomicXor)
    | {Op.Transpose}
)


@attrs.frozen
class AddRelaxedDecoration(Transformation):
    """Lower the precision of an operation that never runs, by decorating it RelaxedPrecision."""

    result_id: Id

    def check(self, module: Module, context: Context) -> None:
        operation = module[self.result_id]
        require(operation.opcode in NUMERIC, "the operation is not numeric")
        require(context.facts.is_dead(operation.home.id), "the block is not known to be dead")
        require_undecorated(module, self.result_id, Decoration.RelaxedPrecision)

    def apply(self, module: Module, context: Context) -> None:
        decorate(module, self.result_id, Decoration.RelaxedPrecision)
