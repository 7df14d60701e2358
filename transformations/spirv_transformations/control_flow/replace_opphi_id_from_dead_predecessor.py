import attrs

from spirv_ir import Module, Op
from spirv_transformations import Context, Id, Transformation, require
from spirv_transformations.common.values import require_usable


@attrs.frozen
class ReplaceOpPhiIdFromDeadPredecessor(Transformation):
    """Change the value that a phi takes from a block that never runs."""

    opphi_id: Id
    pred_label_id: Id
    replacement_id: Id

    def check(self, module: Module, context: Context) -> None:
        phi, source = module.expect(self.opphi_id, Op.Phi), module.block(self.pred_label_id)
        require(context.facts.is_dead(source.id), "the block is not known to be dead")
        require(source.id in phi.operands[1::2], "the block does not branch to the phi")
        require_usable(module, source.terminator, self.replacement_id, phi.type_id)

    def apply(self, module: Module, context: Context) -> None:
        phi = module[self.opphi_id]
        module.set_operand(phi, phi.operands.index(self.pred_label_id) - 1, self.replacement_id)
