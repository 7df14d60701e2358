"""Index paths into composite values."""

from collections.abc import Sequence

from spirv_ir import Module
from spirv_ir.analysis.types import member_type
from spirv_transformations import require
from spirv_transformations.common.operands import operand_type
from spirv_transformations.common.type_parts import narrow_member_count


def type_at(module: Module, composite_id: int, path: Sequence[int]) -> int:
    """The type of the member that a path of at least one index must lead to."""
    type_id = operand_type(module, composite_id)
    for index in require(path, "there is no index"):
        require(index < narrow_member_count(module, type_id), "the value has no such member")
        type_id = member_type(module, type_id, (index,))
    return type_id
