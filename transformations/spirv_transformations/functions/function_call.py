from collections.abc import Iterator

import attrs

from spirv_ir import Module
from spirv_ir.analysis.types import is_pointer
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.values import insertion_point
from spirv_transformations.functions.arguments import (
    MEMORY_OBJECTS,
    argument_hazards,
    require_passable,
)
from spirv_transformations.functions.call_graph import insert_call, require_callable


@attrs.frozen
class FunctionCall(Transformation):
    """Call a function that has no effect, or any function from a block that never runs."""

    fresh_id: FreshId
    callee_id: Id
    argument_id: tuple[Id, ...]
    instruction_to_insert_before: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        callee = module.function(self.callee_id)
        parameter_types = module[callee.function_type].operands[1:]
        require(len(parameter_types) == len(self.argument_id), "the number of arguments is wrong")
        point = insertion_point(module, self.instruction_to_insert_before)
        facts = context.facts
        is_dead = facts.is_dead(point.home.id)
        require(is_dead or facts.is_livesafe(callee.id), "the function is not safe to run")
        for argument, type_id in zip(self.argument_id, parameter_types, strict=True):
            require_passable(module, point, argument, type_id)
            if is_pointer(module, argument):
                module.expect(argument, *MEMORY_OBJECTS)
                require(
                    is_dead or facts.has_irrelevant_pointee(argument),
                    f"the function could write through %{argument} to data that matters",
                )
        require_callable(module, point.home.function, callee)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        point = self.instruction_to_insert_before.resolve(module)
        return argument_hazards(module, context.facts, point, self.argument_id)

    def apply(self, module: Module, context: Context) -> None:
        point = self.instruction_to_insert_before.resolve(module)
        callee = module.function(self.callee_id)
        insert_call(module, point, self.fresh_id, callee, *self.argument_id)
