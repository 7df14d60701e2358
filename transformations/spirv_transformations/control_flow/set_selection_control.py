import attrs

from spirv_ir import Module
from spirv_ir.enums import SelectionControl
from spirv_transformations import Context, Id, Transformation, require

_CONTROLS = (SelectionControl.NONE, SelectionControl.Flatten, SelectionControl.DontFlatten)


@attrs.frozen
class SetSelectionControl(Transformation):
    """Change the hint on whether to flatten a selection."""

    block_id: Id  # any id in the header will do
    selection_control: int

    def check(self, module: Module, context: Context) -> None:
        require(self.selection_control in _CONTROLS, "that is no selection control")
        header = module[self.block_id].home
        require(header.is_selection_header, "the block is not a selection header")

    def apply(self, module: Module, context: Context) -> None:
        module.set_operand(module[self.block_id].home.tail, 1, self.selection_control)
