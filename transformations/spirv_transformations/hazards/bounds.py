"""Whether a pointer is sure to point inside its object."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import member_type, pointee_type
from spirv_transformations.facts import Facts
from spirv_transformations.memory.pointers import DERIVATIONS


def is_in_bounds(module: Module, facts: Facts, pointer_id: int) -> bool:
    """Whether a pointer is known to be in bounds. A shader may compute others, but not use them."""
    pointer = module[pointer_id]
    while pointer.opcode in DERIVATIONS:
        if facts.has_irrelevant_pointee(pointer.result_id) or _is_accessed_at_once(module, pointer):
            return True
        if pointer.opcode != Op.CopyObject and not has_safe_indices(module, pointer):
            return False
        pointer = module[pointer.operands[0]]
    return pointer.opcode in (Op.Variable, Op.FunctionParameter)


def has_safe_indices(module: Module, chain: Instruction) -> bool:
    """Whether each index of an access chain is a constant in range, or is clamped to one."""
    if chain.opcode not in (Op.AccessChain, Op.InBoundsAccessChain):
        return False
    type_id = pointee_type(module, module[chain.operands[0]].type_id)
    for index in map(module.__getitem__, chain.operands[1:]):
        highest = _limit_of(module, index)
        if highest.opcode != Op.Constant:
            return False
        if not (type_id := member_type(module, type_id, highest.operands)):
            return False
    return True


def _limit_of(module: Module, index: Instruction) -> Instruction:
    """`limit`, if the index is `i <= limit ? i : limit`; else the index itself."""
    if index.opcode == Op.Select:
        test = module[index.operands[0]]
        if test.opcode == Op.ULessThanEqual and test.operands == index.operands[1:]:
            return module[index.operands[2]]
    return index


def _is_accessed_at_once(module: Module, pointer: Instruction) -> bool:
    return any(
        user.opcode in (Op.Load, Op.Store) and user.parent is pointer.parent
        for user in module.users(pointer.result_id)
    )
