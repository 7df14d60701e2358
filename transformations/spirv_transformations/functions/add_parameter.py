from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import calls_to
from spirv_ir.analysis.types import is_plain_data, is_pointer, pointee_type, storage_class
from spirv_ir.enums import StorageClass
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.functions.arguments import argument_hazards, require_passable
from spirv_transformations.functions.signatures import (
    require_changeable_signature,
    update_function_type,
)

_OWN_MEMORY = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup)


@attrs.frozen
class AddParameter(Transformation):
    """Give a function one more parameter, whose value does not matter."""

    function_id: Id
    parameter_fresh_id: FreshId
    parameter_type_id: Id
    call_parameter_ids: tuple[tuple[Id, Id], ...]
    function_type_fresh_id: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_changeable_signature(module, module.function(self.function_id))
        data_type = self.parameter_type_id
        while module[data_type].opcode == Op.TypePointer:
            require(storage_class(module, data_type) in _OWN_MEMORY, "unsupported storage class")
            data_type = pointee_type(module, data_type)
        require(is_plain_data(module, data_type), "the type is not plain data")
        arguments = dict(self.call_parameter_ids)
        for call in calls_to(module, self.function_id):
            require(call.result_id in arguments, f"the call %{call.result_id} has no argument")
            require_passable(module, call, arguments[call.result_id], self.parameter_type_id)
        require_fresh(module, self.parameter_fresh_id, self.function_type_fresh_id)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        arguments = dict(self.call_parameter_ids)
        for call in calls_to(module, self.function_id):
            argument = arguments[call.result_id]
            yield from argument_hazards(module, context.facts, call, [argument], call.operands[1:])

    def apply(self, module: Module, context: Context) -> None:
        function, parameter = module.function(self.function_id), self.parameter_fresh_id
        module.append(
            function, Instruction(Op.FunctionParameter, self.parameter_type_id, parameter)
        )
        arguments, calls = dict(self.call_parameter_ids), calls_to(module, function.id)
        for call in calls:
            module.update(call, operands=(*call.operands, arguments[call.result_id]))
        update_function_type(module, function, self.function_type_fresh_id)

        facts = context.facts
        if not is_pointer(module, parameter):
            facts.mark_irrelevant(parameter)
        # Later steps write through an irrelevant pointer, so it must not reach data that matters.
        elif all(
            facts.has_irrelevant_pointee(call.operands[-1]) or facts.is_dead(call.home.id)
            for call in calls
        ):
            facts.mark_irrelevant_pointee(parameter)
