from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_ir.opcodes import CONSTANTS
from spirv_transformations import Context, Id, IdUseDescriptor, Transformation, require
from spirv_transformations.hazards.definedness import value_hazards
from spirv_transformations.synonyms.uses import check_replacement

# Clamps and loop limits are made of none of these.
_HANDING_ON = frozenset(
    {Op.Store, Op.FunctionCall, Op.ReturnValue, Op.Phi, Op.BranchConditional, Op.CopyObject}
    | {Op.CompositeConstruct, Op.CompositeExtract, Op.CompositeInsert, Op.VectorShuffle}
)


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

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        user = self.id_use_descriptor.resolve(module)
        if context.facts.is_dead(user.home.id):
            return
        if user.opcode not in _HANDING_ON:
            yield "the operand may be part of a guard"
        yield from value_hazards(module, context.facts, user, self.replacement_id)
        # A driver may part the invocations even where both targets are the same.
        if (
            len(user.labels) > len(set(user.labels))
            and module[self.replacement_id].opcode not in CONSTANTS
        ):
            yield "invocations that must stay together could part"

    def apply(self, module: Module, context: Context) -> None:
        use = self.id_use_descriptor
        module.set_operand(use.resolve(module), use.in_operand_index, self.replacement_id)
