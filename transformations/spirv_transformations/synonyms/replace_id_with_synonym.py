from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_ir.analysis.types import equal_up_to_sign
from spirv_ir.opcodes import ATOMICS
from spirv_transformations import Context, Id, IdUseDescriptor, Transformation, require
from spirv_transformations.hazards.operands import replacement_hazards
from spirv_transformations.synonyms.constant_operands import is_scope_or_semantics
from spirv_transformations.synonyms.uses import check_replacement

_SIGN_BLIND = frozenset(
    {Op.SNegate, Op.IAdd, Op.ISub, Op.IMul, Op.SDiv, Op.SRem, Op.SMod}
    | {Op.Not, Op.BitwiseOr, Op.BitwiseXor, Op.BitwiseAnd}
    | {Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic}
    | set(range(Op.IEqual, Op.SLessThanEqual + 1))  # the integer comparisons
    | {Op.AccessChain}
)
_SIGN_BLIND_SCOPES = ATOMICS - {Op.AtomicFMinEXT, Op.AtomicFMaxEXT}


@attrs.frozen
class ReplaceIdWithSynonym(Transformation):
    """Replace one operand by another value that is known to be equal to it."""

    supporting = True

    id_use_descriptor: IdUseDescriptor
    synonymous_id: Id

    def check(self, module: Module, context: Context) -> None:
        use = self.id_use_descriptor
        old, new = module[use.id_of_interest], module[self.synonymous_id]
        require(
            context.facts.are_synonyms(old.result_id, new.result_id),
            "the values are not known to be equal",
        )
        user, index = use.resolve(module), use.in_operand_index
        if old.type_id != new.type_id:
            require(
                _ignores_sign(user.opcode, index)
                and equal_up_to_sign(module, old.type_id, new.type_id),
                "the synonym's type does not suit the instruction",
            )
        check_replacement(module, context, user, index, new)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        return replacement_hazards(module, self.id_use_descriptor)

    def apply(self, module: Module, context: Context) -> None:
        use = self.id_use_descriptor
        module.set_operand(use.resolve(module), use.in_operand_index, self.synonymous_id)


def _ignores_sign(opcode: int, index: int) -> bool:
    return opcode in _SIGN_BLIND or (
        opcode in _SIGN_BLIND_SCOPES and is_scope_or_semantics(opcode, index)
    )
