"""Keeping a function's type in step with its parameters."""

from spirv_ir import Function, Instruction, Module, Op
from spirv_ir.analysis.declarations import is_entry_point
from spirv_ir.analysis.types import find_type
from spirv_ir.editing import kill
from spirv_transformations.preconditions import require


def owner_of_parameter(module: Module, parameter_id: int) -> Function:
    function = module.expect(parameter_id, Op.FunctionParameter).function
    assert function is not None
    return function


def require_changeable_signature(module: Module, function: Function) -> None:
    require(not is_entry_point(module, function.id), "the function is an entry point")
    require(function.blocks, "the function is defined in another module")
    require(
        len(function.parameters) + 1 == len(module[function.function_type].operands),
        "debug instructions are mixed with the function's parameters",
    )


def function_type(module: Module, fresh_id: int, *signature: int) -> int:
    """The type with this return type and these parameter types, declared if need be."""
    if found := find_type(module, Op.TypeFunction, *signature):
        return found
    return module.declare(Instruction(Op.TypeFunction, 0, fresh_id, signature)).result_id


def update_function_type(module: Module, function: Function, fresh_id: int) -> None:
    """Give a function the type that its parameters now call for."""
    signature = (function.return_type, *(parameter.type_id for parameter in function.parameters))
    old, existing = module[function.function_type], find_type(module, Op.TypeFunction, *signature)
    if existing == old.result_id:
        return
    is_sole_user = module.def_use.user_count(old.result_id) == 1
    if is_sole_user and not existing:
        # It keeps its id, but moves to the end, after whatever types it now mentions.
        module.remove(old)
        module.declare(Instruction(Op.TypeFunction, 0, old.result_id, signature, old.lines))
        return
    module.set_operand(function.definition, 1, function_type(module, fresh_id, *signature))
    if is_sole_user:
        kill(module, old)
