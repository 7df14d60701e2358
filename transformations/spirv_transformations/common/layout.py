"""Definitions come before uses even in unreachable blocks, where dominance does not see to it."""

from collections.abc import Iterable

from spirv_ir import Block, Module
from spirv_transformations.preconditions import Inapplicable


def require_defined_by_end(module: Module, block: Block, value_ids: Iterable[int]) -> None:
    """Reject if any of the values is defined in a block that is laid out after this one."""
    for value_id in value_ids:
        home = module[value_id].block
        if home and home.position > block.position:
            raise Inapplicable(f"%{value_id} would be used before it is defined")
