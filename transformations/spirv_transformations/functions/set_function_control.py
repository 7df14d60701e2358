from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_ir.enums import FunctionControl
from spirv_transformations import Context, Id, Transformation, require

_HINTS = FunctionControl.Inline | FunctionControl.DontInline


@attrs.frozen
class SetFunctionControl(Transformation):
    """Change the hint on whether to inline a function."""

    function_id: Id
    function_control: int = 0

    def check(self, module: Module, context: Context) -> None:
        present = module.expect(self.function_id, Op.Function).operands[0]
        # Pure and Const are promises about the function: they may be dropped, but not made.
        require(not self.function_control & ~(present | _HINTS), "only inlining hints can be added")

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        if self.function_control & _HINTS == _HINTS:
            yield "the control both forbids and asks for inlining"

    def apply(self, module: Module, context: Context) -> None:
        module.set_operand(module[self.function_id], 0, self.function_control)
