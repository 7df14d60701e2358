from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import decorations
from spirv_ir.analysis.types import find_type
from spirv_transformations import Context, FreshId, Id, Transformation, require
from spirv_transformations.common.constants import scalar_constant
from spirv_transformations.common.sketch import Sketch
from spirv_transformations.hazards.irrelevance import reliance_hazards


@attrs.frozen
class AddBitInstructionSynonym(Transformation):
    """Compute a bitwise operation again, one bit at a time."""

    instruction_result_id: Id
    fresh_ids_: tuple[FreshId, ...]

    def check(self, module: Module, context: Context) -> None:
        operation = module.expect(
            self.instruction_result_id, Op.BitwiseOr, Op.BitwiseXor, Op.BitwiseAnd, Op.Not
        )
        require(module[operation.type_id].opcode == Op.TypeInt, "the result is not a scalar")
        require(
            all(module[operand].type_id == operation.type_id for operand in operation.operands),
            "the operands and the result differ in sign",
        )
        self._sketch(module, context).check(module)

    def ids_needed(self, module: Module, context: Context) -> int:
        return len(self._sketch(module, context))

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        operation = module[self.instruction_result_id]
        yield from reliance_hazards(context.facts, operation, *operation.operands)
        if module[operation.type_id].operands[0] != 32:
            yield "Vulkan has bit fields for 32-bit integers only"
        if decorations(module, operation.result_id):
            yield "the synonym would lack the result's decorations"

    def apply(self, module: Module, context: Context) -> None:
        self._sketch(module, context).insert_before(module, module[self.instruction_result_id])
        context.facts.add_synonym(self.fresh_ids_[-1], self.instruction_result_id)

    def _sketch(self, module: Module, context: Context) -> Sketch:
        operation, sketch = module[self.instruction_result_id], Sketch(self.fresh_ids_)
        type_id = operation.type_id
        offsets = _offsets(module, context, module[type_id].operands[0])
        one, bits = offsets[1], []
        for offset in offsets:
            inputs = [
                sketch.add(Op.BitFieldUExtract, type_id, operand, offset, one)
                for operand in operation.operands
            ]
            bits.append(sketch.add(operation.opcode, type_id, *inputs))
        result = bits[0]
        for bit, offset in zip(bits[1:], offsets[1:], strict=True):
            result = sketch.add(Op.BitFieldInsert, type_id, result, bit, offset, one)
        return sketch


def _offsets(module: Module, context: Context, width: int) -> list[int]:
    reason = "there is not a suitable unsigned constant for each bit"
    unsigned = require(find_type(module, Op.TypeInt, 32, 0), reason)
    return [require(scalar_constant(module, context, unsigned, i), reason) for i in range(width)]
