import attrs

from spirv_ir import Module
from spirv_ir.analysis.declarations import calls_to
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.functions.signatures import (
    require_changeable_signature,
    update_function_type,
)


@attrs.frozen
class PermuteFunctionParameters(Transformation):
    """Reorder a function's parameters, and the arguments of each call to it."""

    function_id: Id
    function_type_fresh_id: FreshId
    permutation: tuple[int, ...] = ()
    """For each new position, the old one."""

    def check(self, module: Module, context: Context) -> None:
        function = module.function(self.function_id)
        require_changeable_signature(module, function)
        require(
            sorted(self.permutation) == list(range(len(function.parameters))),
            "the list is not a permutation of the parameters",
        )
        require_fresh(module, self.function_type_fresh_id)

    def apply(self, module: Module, context: Context) -> None:
        function = module.function(self.function_id)
        old = list(function.parameters)
        lines = [parameter.lines for parameter in old]  # which stay where they are
        for position, source in enumerate(self.permutation):
            module.remove(old[source])
            module.append(function, old[source])
            if old[source].lines != lines[position]:
                module.update(old[source], lines=lines[position])
        for call in calls_to(module, function.id):
            arguments = (call.operands[source + 1] for source in self.permutation)
            module.update(call, operands=(function.id, *arguments))
        update_function_type(module, function, self.function_type_fresh_id)
