import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import (
    Context,
    FreshId,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)


@attrs.frozen
class SwapConditionalBranchOperands(Transformation):
    """Negate the condition of a branch, and swap its targets."""

    instruction_descriptor: InstructionDescriptor
    fresh_id: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        branch = self.instruction_descriptor.resolve(module)
        require(branch.opcode == Op.BranchConditional, "the instruction is no conditional branch")

    def apply(self, module: Module, context: Context) -> None:
        branch = self.instruction_descriptor.resolve(module)
        condition, if_true, if_false, *weights = branch.operands
        negation = Instruction(Op.LogicalNot, module[condition].type_id, self.fresh_id, [condition])
        module.insert_before(branch.home.tail, negation)
        module.update(branch, operands=(self.fresh_id, if_false, if_true, *reversed(weights)))
