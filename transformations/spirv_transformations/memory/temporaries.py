"""The new variables that steps route values through."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import find_type
from spirv_ir.enums import StorageClass
from spirv_transformations import require
from spirv_transformations.common.variables import add_variable, require_initializer


def require_temporary(module: Module, storage: int, type_id: int, initializer_id: int) -> None:
    """Require that `add_temporary` can add a variable that holds this type."""
    is_own = storage in (StorageClass.Function, StorageClass.Private)
    require(is_own, "the storage class is neither Function nor Private")
    require(find_type(module, Op.TypePointer, storage, type_id), "there is no such pointer type")
    require_initializer(module, initializer_id, type_id)


def other_storage(storage: int) -> int:
    return StorageClass.Private if storage == StorageClass.Function else StorageClass.Function


def add_temporary(
    module: Module, point: Instruction, variable_id: int, storage: int, initializer_id: int
) -> None:
    """Add a variable of its initializer's type, for use at `point`."""
    pointer_type = find_type(module, Op.TypePointer, storage, module[initializer_id].type_id)
    add_variable(module, point.home.function, variable_id, pointer_type, initializer_id)


def store_and_load(
    module: Module, variable_id: int, value_id: int, result_id: int
) -> tuple[Instruction, Instruction]:
    # The load is made first, so that it is the older user of the variable, as in spirv-fuzz.
    load = Instruction(Op.Load, module[value_id].type_id, result_id, (variable_id,))
    return Instruction(Op.Store, 0, 0, (variable_id, value_id)), load
