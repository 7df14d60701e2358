"""Constant indices that are out of bounds.

SPIR-V allows one in code that never runs, but GLSL and its like do not. So a translator that
reports one is not at fault.
"""

import re

from spirv_ir import Instruction, Module, Op, from_binary
from spirv_ir.analysis.types import member_count, pointee_type

_COMPLAINT = r"(?i)out[ -]of[ -](?:range|bounds)|past the end"


def is_fair_complaint(signature: str, binary: bytes) -> bool:
    """Whether a failure says that an index is out of bounds, of a module that has such an index."""
    if not re.search(_COMPLAINT, signature):
        return False
    module = from_binary(binary)
    chains = (i for i in module.walk() if i.opcode in (Op.AccessChain, Op.InBoundsAccessChain))
    return any(_is_out_of_bounds(module, chain) for chain in chains)


def _is_out_of_bounds(module: Module, chain: Instruction) -> bool:
    base, *indices = (module[each] for each in chain.operands)
    type_id = pointee_type(module, base.type_id)
    for index in indices:
        number = index.operands[0] if index.opcode == Op.Constant else 0
        if 0 < member_count(module, type_id) <= number:
            return True
        composite = module[type_id]
        type_id = composite.operands[number if composite.opcode == Op.TypeStruct else 0]
    return False
