"""An entry point must list the global variables that it uses: before 1.4, only Input and Output."""

from spirv_ir import Function, Instruction, Module, Op, Section
from spirv_ir.enums import StorageClass
from spirv_transformations import require
from spirv_transformations.common.callers import functions_reaching

STAGE_STORAGE = (StorageClass.Input, StorageClass.Output)


def require_visible(module: Module, variable_id: int, function: Function) -> None:
    """Reject an input or output that a caller lacks: adding it would change the pipeline."""
    if lacking := _entry_points_without(module, variable_id):
        callers = functions_reaching(module, function)
        is_listed = not any(entry_point.operands[1] in callers for entry_point in lacking)
        require(is_listed, "the variable is not in the entry point's interface")


def join_interfaces(module: Module, pointer_id: int) -> None:
    """After a new use of a pointer, list it wherever the version asks for that."""
    if module.version < (1, 4):
        return
    variable = module[pointer_id]
    is_global = variable.opcode == Op.Variable and variable.function is None
    if is_global and variable.operands[0] not in STAGE_STORAGE:
        for entry_point in _entry_points_without(module, pointer_id):
            module.update(entry_point, operands=(*entry_point.operands, pointer_id))


def _entry_points_without(module: Module, variable_id: int) -> list[Instruction]:
    return [i for i in module.section(Section.ENTRY_POINTS) if variable_id not in i.operands[3:]]
