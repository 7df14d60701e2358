"""Adding variables."""

from spirv_ir import Function, Instruction, Module, Op
from spirv_ir.analysis.types import storage_class
from spirv_ir.editing import declare_global_variable
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import CONSTANTS
from spirv_transformations.preconditions import require


def require_initializer(module: Module, initializer_id: int, type_id: int) -> None:
    initializer = module[initializer_id]
    require(initializer.type_id == type_id, "the initializer has another type")
    require(initializer.opcode in CONSTANTS, "the initializer is no constant")


def add_variable(
    module: Module, function: Function, result_id: int, pointer_type: int, initializer: int
) -> None:
    """Add a variable to the start of `function`, or to the globals if its type asks for that."""
    if storage_class(module, pointer_type) == StorageClass.Function:
        operands = (StorageClass.Function, initializer)
        module.insert(
            function.entry, 0, Instruction(Op.Variable, pointer_type, result_id, operands)
        )
    else:
        declare_global_variable(module, result_id, pointer_type, initializer)
