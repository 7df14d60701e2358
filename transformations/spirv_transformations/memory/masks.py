"""The memory operands of loads, stores and copies."""

from spirv_ir import Instruction, Op
from spirv_ir.enums import MemoryAccess
from spirv_transformations import require

HINTS = MemoryAccess.Volatile | MemoryAccess.Nontemporal

FIRST_MASK: dict[int, int] = {Op.Load: 1, Op.Store: 2, Op.CopyMemory: 2, Op.CopyMemorySized: 3}

_WITH_PARAMETER = (
    MemoryAccess.Aligned
    | MemoryAccess.MakePointerAvailable
    | MemoryAccess.MakePointerVisible
    | MemoryAccess.AliasScopeINTELMask
    | MemoryAccess.NoAliasINTELMask
)


def mask_positions(access: Instruction) -> list[int]:
    """Where the masks are among the operands. A copy can have two: the target's, the source's."""
    positions, position = [], FIRST_MASK[access.opcode]
    while position < len(access.operands):
        positions.append(position)
        position += 1 + (access.operands[position] & _WITH_PARAMETER).bit_count()
    return positions


def require_droppable_masks(access: Instruction) -> None:
    """Reject an access whose memory operands say what other invocations get to see."""
    for position in mask_positions(access):
        others = access.operands[position] & ~(HINTS | MemoryAccess.Aligned)
        require(not others, "the memory operands cannot be dropped")
