"""Loops that cannot end once they have gone round, which need not spend the budget."""

from spirv_execution.interpreter.structure import Structure
from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.grammar import op_name

_CHAINS = (Op.AccessChain, Op.InBoundsAccessChain)
_READS_ONLY = (Op.Load, *_CHAINS)
# What these give may change while their operands do not.
_VARYING = (
    "OpPhi",
    "OpAtomic",
    "OpImageRead",
    "OpGroupNonUniform",
    "OpIsHelper",
    "OpDPd",
    "OpFwidth",
)


def is_endless(module: Module, structure: Structure, loop: range) -> bool:
    """Whether the loop changes nothing that decides if it ends. In doubt, False."""
    blocks = structure.blocks[loop.start : loop.stop]
    inside = {instruction for block in blocks for instruction in block.instructions}
    if any(instruction.opcode == Op.FunctionCall for instruction in inside):
        return False
    written = {
        _variable(module, module[operand])
        for instruction in inside
        if instruction.opcode not in _READS_ONLY
        for operand in instruction.operand_ids
        if module[operand].type_id and module.type_of(operand).opcode == Op.TypePointer
    }
    pending = [block.terminator for block in _deciding(structure, loop)]
    seen = set(pending)
    while pending:
        instruction = pending.pop()
        if op_name(instruction.opcode).startswith(_VARYING):
            return False
        if instruction.opcode == Op.Load:
            variable = _variable(module, module[instruction.operands[0]])
            if variable in written or (written and None in (variable, *written)):
                return False
        sources = {module[operand] for operand in instruction.operand_ids} & inside - seen
        seen |= sources
        pending += sources
    return True


def _deciding(structure: Structure, loop: range) -> list[Block]:
    """The blocks whose branches decide whether the loop ends."""
    blocks = structure.blocks[loop.start : loop.stop]
    exits = [
        block
        for block in blocks
        if not block.successors or any(structure.index[to] not in loop for to in block.successors)
    ]
    always = [blocks[0]]  # those that run in every trip
    while len(always[-1].successors) == 1 and len(always) < len(blocks):
        always.append(structure.blocks[structure.index[always[-1].successors[0]]])
    always += [block for block in blocks if blocks[0].id in block.successors]
    return exits if all(block in always for block in exits) else blocks


def _variable(module: Module, pointer: Instruction) -> int | None:
    """A key that pointers into the same memory share, or None if that memory is not known."""
    while pointer.opcode in _CHAINS:
        pointer = module[pointer.operands[0]]
    if pointer.opcode != Op.Variable:
        return None
    # Variables outside functions may be bound to one buffer.
    return pointer.result_id if pointer.function else 0
