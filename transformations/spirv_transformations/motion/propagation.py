"""What moving an instruction into the blocks before or after its own needs."""

from collections.abc import Collection

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability
from spirv_ir.opcodes import PURE
from spirv_transformations.preconditions import Inapplicable, require, require_fresh

PROPAGATED = PURE - {Op.Phi}


def has_variable_pointers(module: Module) -> bool:
    return has_capability(module, Capability.VariablePointersStorageBuffer)


def require_spare(module: Module, offered: Collection[int], used: Collection[int]) -> None:
    """Require that the offered ids are distinct and undefined, and the used ones legal."""
    require(len(set(offered)) == len(offered), "a fresh id is given twice")
    for fresh_id in offered:
        if fresh_id in module:
            raise Inapplicable(f"%{fresh_id} is not fresh")
    require_fresh(module, *used)
