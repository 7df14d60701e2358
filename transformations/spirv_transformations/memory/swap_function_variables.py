import attrs

from spirv_ir import Module, Op
from spirv_transformations import Context, Id, Transformation, require


@attrs.frozen
class SwapFunctionVariables(Transformation):
    """Swap the declarations of two variables of a function."""

    result_id1: Id
    result_id2: Id

    def check(self, module: Module, context: Context) -> None:
        first = module.expect(self.result_id1, Op.Variable)
        second = module.expect(self.result_id2, Op.Variable)
        require(first.home is second.home, "the variables are in different functions")

    def apply(self, module: Module, context: Context) -> None:
        first, second = module[self.result_id1], module[self.result_id2]
        block = first.home
        for variable, position in ((first, second.position), (second, first.position)):
            module.remove(variable)
            module.insert(block, position, variable)
