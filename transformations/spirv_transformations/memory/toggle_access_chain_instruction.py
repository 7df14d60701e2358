from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_transformations import Context, InstructionDescriptor, Transformation, require
from spirv_transformations.hazards.bounds import is_in_bounds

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

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        chain, facts = self.instruction_descriptor.resolve(module), context.facts
        promises = chain.opcode == Op.AccessChain and not facts.is_dead(chain.home.id)
        if promises and not is_in_bounds(module, facts, chain.result_id):
            yield "the pointer may be out of bounds"

    def apply(self, module: Module, context: Context) -> None:
        chain = self.instruction_descriptor.resolve(module)
        module.update(chain, opcode=_OTHER[chain.opcode])
