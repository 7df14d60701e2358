from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_ir.inlining import ids_to_replace, inline_call, inlining_obstacle
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    Inapplicable,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.hazards.irrelevance import reliance_hazards
from spirv_transformations.regions.new_ids import new_ids


@attrs.frozen
class InlineFunction(Transformation):
    """Replace a call by a copy of the called function's body."""

    function_call_id: Id
    result_id_map: tuple[tuple[Id, FreshId], ...] = ()

    def check(self, module: Module, context: Context) -> None:
        call, given = (
            module.expect(self.function_call_id, Op.FunctionCall),
            dict(self.result_id_map),
        )
        require_fresh(module, *given.values())
        if module[call.type_id].opcode == Op.TypeVoid:
            require(not module.users(call.result_id), "the call's void result is named or used")
        for parameter in module.function(call.operands[0]).parameters:
            require(parameter.result_id not in given, "a parameter is given a fresh id")
        if obstacle := inlining_obstacle(module, call):
            raise Inapplicable(obstacle)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        facts, call = context.facts, module[self.function_call_id]
        callee, block = module.function(call.operands[0]), call.home
        pairs = zip(callee.parameters, call.operands[1:], strict=True)
        relied_on = (
            value for parameter, value in pairs if not facts.is_irrelevant(parameter.result_id)
        )
        yield from reliance_hazards(facts, call, *relied_on)
        repeats = block.is_loop_header or block.flow.nesting(block.id).loop
        if repeats and not facts.is_dead(block.id):
            variables = (i for i in callee.entry.instructions if i.opcode == Op.Variable)
            if any(
                len(i.operands) > 1 and not facts.has_irrelevant_pointee(i.result_id)
                for i in variables
            ):
                yield "a variable would be initialised once, and not in each round of the loop"

    def apply(self, module: Module, context: Context) -> None:
        call = module[self.function_call_id]
        old_ids = ids_to_replace(module.function(call.operands[0]))
        inline_call(module, call, new_ids(context, self.result_id_map, old_ids))
