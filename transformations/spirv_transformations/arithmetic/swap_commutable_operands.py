import attrs

from spirv_ir import Module, Op
from spirv_transformations import Context, InstructionDescriptor, Transformation, require

COMMUTATIVE = frozenset(
    {Op.IAdd, Op.IMul, Op.IAddCarry, Op.UMulExtended, Op.SMulExtended, Op.FAdd, Op.FMul, Op.Dot}
    | {Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor, Op.LogicalAnd, Op.LogicalOr}
    | {Op.IEqual, Op.INotEqual, Op.LogicalEqual, Op.LogicalNotEqual, Op.PtrEqual, Op.PtrNotEqual}
    | {Op.FOrdEqual, Op.FOrdNotEqual, Op.FUnordEqual, Op.FUnordNotEqual, Op.Ordered, Op.Unordered}
)


@attrs.frozen
class SwapCommutableOperands(Transformation):
    """Swap the operands of a commutative operation."""

    instruction_descriptor: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        operation = self.instruction_descriptor.resolve(module)
        require(operation.opcode in COMMUTATIVE, "the operation is not commutative")

    def apply(self, module: Module, context: Context) -> None:
        operation = self.instruction_descriptor.resolve(module)
        module.update(operation, operands=operation.operands[::-1])
