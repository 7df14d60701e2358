from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import first_insertion_point
from spirv_ir.analysis.declarations import calls_to
from spirv_ir.analysis.types import find_type, is_plain_data
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.functions.signatures import (
    owner_of_parameter,
    require_changeable_signature,
    update_function_type,
)
from spirv_transformations.hazards.accesses import struct_hazards


@attrs.frozen
class ReplaceParamsWithStruct(Transformation):
    """Pass some of a function's parameters together, as one struct."""

    parameter_id: tuple[Id, ...]
    fresh_function_type_id: FreshId
    fresh_parameter_id: FreshId
    caller_id_to_fresh_composite_id: tuple[tuple[Id, FreshId], ...] = ()

    def check(self, module: Module, context: Context) -> None:
        require(self.parameter_id, "no parameter is given")
        require(len(set(self.parameter_id)) == len(self.parameter_id), "a parameter is repeated")
        function = owner_of_parameter(module, self.parameter_id[0])
        require_changeable_signature(module, function)
        for parameter_id in self.parameter_id:
            parameter = module.expect(parameter_id, Op.FunctionParameter)
            require(parameter.function is function, "the parameters are of different functions")
            require(is_plain_data(module, parameter.type_id), "a parameter is not plain data")
        require(self._struct_type(module), "there is no struct of the parameters' types")
        composites = dict(self.caller_id_to_fresh_composite_id)
        for call in calls_to(module, function.id):
            require(call.result_id in composites, f"the call %{call.result_id} has no fresh id")
        fresh_ids = (self.fresh_function_type_id, self.fresh_parameter_id, *composites.values())
        require_fresh(module, *fresh_ids)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        return struct_hazards(module, self._struct_type(module))

    def apply(self, module: Module, context: Context) -> None:
        function = owner_of_parameter(module, self.parameter_id[0])
        struct_type = self._struct_type(module)
        parameters = [module[parameter_id] for parameter_id in self.parameter_id]
        positions = [parameter.position + 1 for parameter in parameters]  # in a call's operands
        composites = dict(self.caller_id_to_fresh_composite_id)
        for call in calls_to(module, function.id):
            struct = composites[call.result_id]
            members = [call.operands[position] for position in positions]
            others = [operand for i, operand in enumerate(call.operands) if i not in positions]
            module.insert_before(
                call, Instruction(Op.CompositeConstruct, struct_type, struct, members)
            )
            module.update(call, operands=(*others, struct))

        struct = self.fresh_parameter_id
        module.append(function, Instruction(Op.FunctionParameter, struct_type, struct))
        for member, old in enumerate(parameters):
            module.remove(old)
            extract = Instruction(Op.CompositeExtract, old.type_id, old.result_id, (struct, member))
            module.insert_before(first_insertion_point(function.entry.instructions), extract)
        update_function_type(module, function, self.fresh_function_type_id)

    def _struct_type(self, module: Module) -> int:
        return find_type(module, Op.TypeStruct, *(module[i].type_id for i in self.parameter_id))
