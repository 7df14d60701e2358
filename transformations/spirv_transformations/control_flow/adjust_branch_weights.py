import attrs

from spirv_ir import Module, Op
from spirv_transformations import Context, InstructionDescriptor, Transformation, require


@attrs.frozen
class AdjustBranchWeights(Transformation):
    """Set the hints on how likely each side of a conditional branch is."""

    instruction_descriptor: InstructionDescriptor
    branch_weights: tuple[int, int]

    def check(self, module: Module, context: Context) -> None:
        branch = self.instruction_descriptor.resolve(module)
        require(branch.opcode == Op.BranchConditional, "the instruction is no conditional branch")
        require(0 < sum(self.branch_weights) < 2**32, "the sum of the weights is 0 or overflows")

    def apply(self, module: Module, context: Context) -> None:
        branch = self.instruction_descriptor.resolve(module)
        module.update(branch, operands=(*branch.operands[:3], *self.branch_weights))
