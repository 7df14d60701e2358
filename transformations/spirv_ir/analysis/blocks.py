"""What the uses of a block's label tell. These need no graph, so they are cheap after any edit."""

from spirv_ir.enums import Op
from spirv_ir.module import Module
from spirv_ir.opcodes import BRANCHES, MERGES
from spirv_ir.structure import Block


def predecessors(module: Module, label: int) -> list[Block]:
    """The source of each edge into a block, in layout order, unreachable ones included."""
    sources = [user.home for user, _ in module.uses(label) if user.opcode in BRANCHES]
    return sorted(sources, key=lambda block: block.position) if len(sources) > 1 else sources


def header_merging_at(module: Module, label: int) -> Block | None:
    """The header whose merge block this is."""
    for user in module.users(label):
        if user.opcode in MERGES and user.operands[0] == label:
            return user.home
    return None


def header_continuing_at(module: Module, label: int) -> Block | None:
    """The loop header whose continue target this is."""
    for user in module.users(label):
        if user.opcode == Op.LoopMerge and user.operands[1] == label:
            return user.home
    return None


def is_merge_or_continue(module: Module, label: int) -> bool:
    return any(user.opcode in MERGES for user in module.users(label))
