import attrs

from spirv_ir import Module
from spirv_transformations import Context, Id, IdUseDescriptor, Transformation, require
from spirv_transformations.synonyms.uses import check_replacement


@attrs.frozen
class ReplaceIrrelevantId(Transformation):
    """Replace an operand whose value does not matter by another value of its type."""

    id_use_descriptor: IdUseDescriptor
    replacement_id: Id

    def check(self, module: Module, context: Context) -> None:
        use = self.id_use_descriptor
        old, new = module[use.id_of_interest], module[self.replacement_id]
        require(context.facts.is_irrelevant(old.result_id), "the operand's value may matter")
        require(old.type_id == new.type_id, "the replacement has another type")
        check_replacement(module, context, use.resolve(module), use.in_operand_index, new)

    def apply(self, module: Module, context: Context) -> None:
        use = self.id_use_descriptor
        module.set_operand(use.resolve(module), use.in_operand_index, self.replacement_id)
