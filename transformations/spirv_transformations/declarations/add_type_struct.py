import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import decorations
from spirv_ir.enums import Decoration
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import require_members

_MAX_MEMBERS = 16_383  # a universal limit of SPIR-V


@attrs.frozen
class AddTypeStruct(Transformation):
    """Declare a struct type."""

    supporting = True

    fresh_id: FreshId
    member_type_id: tuple[Id, ...]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require(len(self.member_type_id) <= _MAX_MEMBERS, "there are too many members")
        require_members(module, *self.member_type_id)
        for type_id in self.member_type_id:
            require(not _has_built_ins(module, type_id), "a struct of built-ins cannot be nested")

    def apply(self, module: Module, context: Context) -> None:
        module.declare(Instruction(Op.TypeStruct, 0, self.fresh_id, self.member_type_id))


def _has_built_ins(module: Module, type_id: int) -> bool:
    return module[type_id].opcode == Op.TypeStruct and any(
        found.opcode == Op.MemberDecorate and found.operands[2] == Decoration.BuiltIn
        for found in decorations(module, type_id)
    )
