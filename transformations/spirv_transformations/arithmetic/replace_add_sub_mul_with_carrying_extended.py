from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import find_type, scalar_type
from spirv_ir.editing import kill
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.hazards.accesses import struct_hazards

# By opcode and signedness.
_EXTENDED: dict[tuple[int, ...], int] = {
    (Op.IAdd, 0): Op.IAddCarry,
    (Op.ISub, 0): Op.ISubBorrow,
    (Op.IMul, 0): Op.UMulExtended,
    (Op.IMul, 1): Op.SMulExtended,
}


@attrs.frozen
class ReplaceAddSubMulWithCarryingExtended(Transformation):
    """Replace an integer sum, difference or product by the low half of its extended form."""

    struct_fresh_id: FreshId
    result_id: Id

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.struct_fresh_id)
        operation = module.expect(self.result_id, Op.IAdd, Op.ISub, Op.IMul)
        require(
            all(module[operand].type_id == operation.type_id for operand in operation.operands),
            "the operands and the result differ in sign",
        )
        _extended_form(module, operation)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        _, pair_type = _extended_form(module, module[self.result_id])
        return struct_hazards(module, pair_type)

    def apply(self, module: Module, context: Context) -> None:
        operation = module[self.result_id]
        block, position = operation.home, operation.position
        opcode, pair_type = _extended_form(module, operation)
        kill(module, operation)
        low_half = (self.struct_fresh_id, 0)
        module.insert(
            block,
            position,
            Instruction(opcode, pair_type, self.struct_fresh_id, operation.operands),
            Instruction(Op.CompositeExtract, operation.type_id, self.result_id, low_half),
        )


def _extended_form(module: Module, operation: Instruction) -> tuple[int, int]:
    """Returns the opcode and the result type of an operation's extended form."""
    type_id = operation.type_id
    signedness = module[scalar_type(module, type_id)].operands[1:]
    opcode = _EXTENDED.get((operation.opcode, *signedness))
    return (
        require(opcode, "the operation has no extended form for its type"),
        require(find_type(module, Op.TypeStruct, type_id, type_id), "there is no struct type"),
    )
