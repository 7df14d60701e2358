"""Replacing a call by a copy of the function that it calls.

The call must come last in its block, before an OpBranch; `editing.split_block` can arrange that.
"""

from collections.abc import Mapping

from spirv_ir.editing import kill, rename_predecessor
from spirv_ir.enums import Op
from spirv_ir.module import Module
from spirv_ir.opcodes import ABORTS, RETURNS
from spirv_ir.structure import Block, Function, Instruction


def inlining_obstacle(module: Module, call: Instruction) -> str | None:
    """Why a call cannot be inlined, or None if it can."""
    block, callee = call.home, module.function(call.operands[0])
    if block.instructions[-2] is not call or block.terminator.opcode != Op.Branch:
        return "the call is not directly followed by OpBranch"
    if not callee.blocks:
        return "the function is defined in another module"
    if callee is block.function:
        return "the call is recursive"
    endings = {other.terminator.opcode for other in callee.blocks}
    if Op.Kill in endings or Op.Unreachable in endings:
        return "the function has an OpKill or an OpUnreachable"
    if _returns_early(callee):
        return "the function returns early"
    if Op.ReturnValue not in endings and any(user.block for user in module.users(call.result_id)):
        return "the call's result is used, but the function gives none"
    never_returns = endings.isdisjoint(RETURNS)
    if (never_returns or endings & ABORTS) and block.flow.in_any_continue(block.id):
        return "a continue construct must reach its back edge"
    if never_returns and not _can_lose_edge(module, block):
        return "the function never returns, but the next block relies on it"
    return None


def ids_to_replace(callee: Function) -> list[int]:
    """The ids for which a copy of the body needs new ones, in layout order."""
    parts = (i for block in callee.blocks for i in (block.label, *block.instructions))
    return [i.result_id for i in parts if i.result_id and i is not callee.entry.label]


def inline_call(module: Module, call: Instruction, new_ids: Mapping[int, int]) -> None:
    """Inlines a call. `new_ids` has a fresh id for exactly the callee's `ids_to_replace`."""
    block, callee = call.home, module.function(call.operands[0])
    caller, successor = block.function, module.block(block.successors[0])
    arguments = zip((p.result_id for p in callee.parameters), call.operands[1:], strict=True)
    renamed = {**new_ids, **dict(arguments), callee.entry.id: block.id}
    module.remove(block.terminator)
    kill(module, call)

    added = [
        module.add_block(caller, index, original.label.clone(renamed))
        for index, original in enumerate(callee.blocks[1:], successor.position)
    ]
    for original, copy in zip(callee.blocks, (block, *added), strict=True):
        for instruction in original.instructions:
            if instruction.opcode == Op.Variable:
                module.insert(caller.entry, 0, instruction.clone(renamed))
            else:
                module.append(copy, instruction.clone(renamed))
        if copy.terminator.opcode in RETURNS:
            _branch_instead_of_returning(module, copy.terminator, call, successor)
            if copy is not block:
                rename_predecessor(module, successor, block.id, copy.id)
    if added and _come_too_early(module, added, block):
        for copy in reversed(added):
            module.move_block(copy, caller, block.position)


def _returns_early(function: Function) -> bool:
    if len(function.blocks) == 1:
        return False
    flow = function.flow
    return any(
        not flow.post_dominates(block.id, flow.entry) or flow.nesting(block.id).construct
        for block in function.blocks
        if block.terminator.opcode in RETURNS
    )


def _can_lose_edge(module: Module, block: Block) -> bool:
    """Whether, without the block's branch, phis still match and dominators still come first."""
    if module.block(block.successors[0]).phis:
        return False
    with module.journal.temporarily():
        module.update(block.terminator, opcode=Op.Unreachable, operands=())
        order = {label: position for position, label in enumerate(block.flow.blocks)}
        parents = block.flow.dominators.parents
        return all(order[parent] < order[label] for label, parent in parents.items())


def _branch_instead_of_returning(
    module: Module, ending: Instruction, call: Instruction, successor: Block
) -> None:
    if ending.opcode == Op.ReturnValue:
        result = Instruction(Op.CopyObject, call.type_id, call.result_id, ending.operands)
        module.insert_before(ending, result)
    module.update(ending, opcode=Op.Branch, operands=(successor.id,))


def _come_too_early(module: Module, added: list[Block], call_block: Block) -> bool:
    """Whether the new blocks precede their dominator or a definition that they use."""
    start = added[0].position
    if start > call_block.position:
        return False
    if call_block.is_reachable:
        return True
    later = set(call_block.function.blocks[start + len(added) :])
    users = (i for block in added for i in block.instructions if i.opcode != Op.Phi)
    used = (module[used_id] for user in users for used_id in user.operand_ids)
    return any(value.opcode != Op.Label and value.block in later for value in used)
