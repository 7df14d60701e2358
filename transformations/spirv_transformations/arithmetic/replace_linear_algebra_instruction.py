import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import Context, FreshId, InstructionDescriptor, Transformation, require
from spirv_transformations.arithmetic.linear_algebra import EXPANSIONS, Expansion
from spirv_transformations.common.sketch import Sketch


@attrs.frozen
class ReplaceLinearAlgebraInstruction(Transformation):
    """Replace a vector or matrix operation by scalar products and sums."""

    fresh_ids_: tuple[FreshId, ...]
    instruction_descriptor: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        operation = self.instruction_descriptor.resolve(module)
        require(
            operation.opcode in EXPANSIONS
            and module.type_of(operation.operands[0]).opcode in (Op.TypeVector, Op.TypeMatrix),
            "the instruction is not linear algebra on vectors or matrices",
        )
        sketch = self._sketch(module, operation)
        sketch.pop()
        sketch.check(module)

    def ids_needed(self, module: Module) -> int:
        return len(self._sketch(module, self.instruction_descriptor.resolve(module))) - 1

    def apply(self, module: Module, context: Context) -> None:
        operation = self.instruction_descriptor.resolve(module)
        sketch = self._sketch(module, operation)
        opcode, operands = sketch.pop()
        sketch.insert_before(module, operation)
        module.update(operation, opcode=opcode, operands=operands)

    def _sketch(self, module: Module, operation: Instruction) -> Sketch:
        sketch = Sketch(self.fresh_ids_)
        expansion = Expansion(module, sketch, operation.type_id)
        EXPANSIONS[operation.opcode](expansion, *operation.operands)
        return sketch
