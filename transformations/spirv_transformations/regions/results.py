"""What it takes for a phi, or another new instruction, to take over a result."""

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import decorations
from spirv_ir.enums import Decoration
from spirv_transformations import Inapplicable

_TIED_TO_OPCODE = (Decoration.NoSignedWrap, Decoration.NoUnsignedWrap, Decoration.FPRoundingMode)


def require_movable_decorations(module: Module, value_id: int) -> None:
    for found in decorations(module, value_id):
        if found.opcode == Op.Decorate and found.operands[1] in _TIED_TO_OPCODE:
            raise Inapplicable(
                f"%{value_id} has a decoration that only suits its present instruction"
            )
