import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require_fresh,
)
from spirv_transformations.common.values import can_have_synonym, insertion_point, require_available
from spirv_transformations.composites.members import type_at


@attrs.frozen
class CompositeExtract(Transformation):
    """Extract a member of a composite, and leave it unused."""

    instruction_to_insert_before: InstructionDescriptor
    fresh_id: FreshId
    composite_id: Id
    index: tuple[int, ...]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        type_at(module, self.composite_id, self.index)
        point = insertion_point(module, self.instruction_to_insert_before)
        require_available(module, point, self.composite_id)

    def apply(self, module: Module, context: Context) -> None:
        member = (self.composite_id, *self.index)
        type_id = type_at(module, self.composite_id, self.index)
        module.insert_before(
            self.instruction_to_insert_before.resolve(module),
            Instruction(Op.CompositeExtract, type_id, self.fresh_id, member),
        )
        if can_have_synonym(module, context, module[self.composite_id]):
            context.facts.add_synonym(member, self.fresh_id)
