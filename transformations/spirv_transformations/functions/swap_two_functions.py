import attrs

from spirv_ir import Module
from spirv_transformations import Context, Id, Transformation, require


@attrs.frozen
class SwapTwoFunctions(Transformation):
    """Exchange the places of two functions in the module."""

    function_id1: Id
    function_id2: Id

    def check(self, module: Module, context: Context) -> None:
        first, second = module.function(self.function_id1), module.function(self.function_id2)
        require(bool(first.blocks) == bool(second.blocks), "imported functions must come first")

    def apply(self, module: Module, context: Context) -> None:
        first, second = module.function(self.function_id1), module.function(self.function_id2)
        swapped = {first: second, second: first}
        module.reorder_functions([swapped.get(function, function) for function in module.functions])
