from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import first_insertion_point
from spirv_ir.analysis.declarations import calls_to
from spirv_ir.analysis.types import find_type, is_plain_data
from spirv_ir.editing import declare_global_variable
from spirv_ir.enums import StorageClass
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.constants import zero_constant
from spirv_transformations.functions.signatures import (
    owner_of_parameter,
    require_changeable_signature,
    update_function_type,
)
from spirv_transformations.hazards.accesses import variable_hazards


@attrs.frozen
class ReplaceParameterWithGlobal(Transformation):
    """Pass one of a function's arguments through a new global variable."""

    function_type_fresh_id: FreshId
    parameter_id: Id
    global_variable_fresh_id: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_changeable_signature(module, owner_of_parameter(module, self.parameter_id))
        type_id = module[self.parameter_id].type_id
        require(is_plain_data(module, type_id), "the parameter is not plain data")
        require(zero_constant(module, context, type_id), "the parameter's type has no zero")
        require(_private_pointer(module, type_id), "the parameter's type has no Private pointer")
        require_fresh(module, self.function_type_fresh_id, self.global_variable_fresh_id)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        return variable_hazards(module, module[self.parameter_id].type_id)

    def apply(self, module: Module, context: Context) -> None:
        function = owner_of_parameter(module, self.parameter_id)
        parameter, variable = module[self.parameter_id], self.global_variable_fresh_id
        type_id, position = parameter.type_id, parameter.position + 1  # in a call's operands
        zero = zero_constant(module, context, type_id)
        declare_global_variable(module, variable, _private_pointer(module, type_id), zero)

        module.remove(parameter)
        load = Instruction(Op.Load, type_id, self.parameter_id, (variable,))
        module.insert_before(first_insertion_point(function.entry.instructions), load)
        for call in calls_to(module, function.id):
            operands = list(call.operands)
            store = Instruction(Op.Store, operands=(variable, operands.pop(position)))
            module.insert_before(call, store)
            module.update(call, operands=operands)
        update_function_type(module, function, self.function_type_fresh_id)
        if context.facts.is_irrelevant(self.parameter_id):
            context.facts.mark_irrelevant_pointee(variable)


def _private_pointer(module: Module, type_id: int) -> int:
    return find_type(module, Op.TypePointer, StorageClass.Private, type_id)
