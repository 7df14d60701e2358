import attrs

from spirv_ir import Module, Op
from spirv_transformations import Context, InstructionDescriptor, Transformation, require

_OTHER: dict[int, int] = {
    Op.AccessChain: Op.InBoundsAccessChain,
    Op.InBoundsAccessChain: Op.AccessChain,
}


@attrs.frozen
class ToggleAccessChainInstruction(Transformation):
    """Turn an OpAccessChain into an OpInBoundsAccessChain, or back."""

    instruction_descriptor: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        chain = self.instruction_descriptor.resolve(module)
        require(chain.opcode in _OTHER, "the instruction is not an access chain")

    def apply(self, module: Module, context: Context) -> None:
        chain = self.instruction_descriptor.resolve(module)
        module.update(chain, opcode=_OTHER[chain.opcode])
