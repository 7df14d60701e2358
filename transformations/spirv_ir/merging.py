"""Joining a block to its only successor, within the rules of structured control flow."""

from spirv_ir.analysis.blocks import header_continuing_at, header_merging_at, predecessors
from spirv_ir.analysis.declarations import has_extension
from spirv_ir.editing import kill, replace_uses
from spirv_ir.enums import Op
from spirv_ir.module import Module
from spirv_ir.structure import Block


def merge_obstacle(module: Module, block: Block) -> str | None:
    """Why a block cannot absorb its successor, or None if it can."""
    if block.terminator.opcode != Op.Branch:
        return "the block does not end in OpBranch"
    successor = module.block(block.successors[0])
    if successor is block or len(predecessors(module, successor.id)) != 1:
        return "the successor has other predecessors"
    is_merge = header_merging_at(module, successor.id) is not None
    if is_merge and has_extension(module, "SPV_KHR_maximal_reconvergence"):
        return "invocations must reconverge at the successor"
    if is_merge or header_continuing_at(module, successor.id):
        if header_merging_at(module, block.id):
            return "one block would end two constructs"
        if _starts_case(module, block):
            return "a case would start outside its switch"
    if block.merge and block.merge_target != successor.id:
        if successor.merge:
            return "one block would head two constructs"
        if successor.terminator.opcode not in (Op.Branch, Op.BranchConditional):
            return "a loop header must end in a branch"
        if block.continue_target == successor.id and block.id not in successor.successors:
            return "a loop header would start a continue construct of several blocks"
    return None


def merge_with_successor(module: Module, block: Block) -> None:
    successor, merge = module.block(block.successors[0]), block.merge
    for phi in successor.phis:
        replace_uses(module, phi.result_id, phi.operands[0])
        kill(module, phi)
    module.remove(block.terminator)
    if merge:
        module.remove(merge)
    module.move_tail(successor, 0, block)
    if merge and merge.operands[0] != successor.id:
        terminator = block.terminator
        module.insert_before(terminator, merge)
        if terminator.lines:  # no line instruction may come between the two
            module.update(merge, lines=terminator.lines)
            module.update(terminator, lines=())
    replace_uses(module, successor.id, block.id)
    module.remove_block(successor)


def _starts_case(module: Module, block: Block) -> bool:
    if not any(user.opcode == Op.Switch for user in module.users(block.id)):
        return False
    switch = block.flow.nesting(block.id).switch
    return switch != 0 and block.id in module.block(switch).successors
