from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import is_plain_data, is_pointer, member_count, member_type
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.operands import operand_type
from spirv_transformations.common.values import can_have_synonym, insertion_point, require_available
from spirv_transformations.composites.members import type_at

# An instruction cannot list more members, yet a null array can have billions.
_MOST_MEMBERS = 2**16


@attrs.frozen
class CompositeInsert(Transformation):
    """Make an unused copy of a composite, with one member replaced."""

    instruction_to_insert_before: InstructionDescriptor
    fresh_id: FreshId
    composite_id: Id
    object_id: Id
    index: tuple[int, ...]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require(
            type_at(module, self.composite_id, self.index) == operand_type(module, self.object_id),
            "the member has another type",
        )
        require(not is_pointer(module, self.object_id), "the member is a pointer")
        point = insertion_point(module, self.instruction_to_insert_before)
        require_available(module, point, self.composite_id, self.object_id)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        if not is_plain_data(module, module[self.composite_id].type_id):
            yield "Vulkan may forbid a value of that type"

    def apply(self, module: Module, context: Context) -> None:
        composite = module[self.composite_id]
        operands = (self.object_id, self.composite_id, *self.index)
        module.insert_before(
            self.instruction_to_insert_before.resolve(module),
            Instruction(Op.CompositeInsert, composite.type_id, self.fresh_id, operands),
        )
        if can_have_synonym(module, context, composite):
            for path in self._untouched_members(module, composite.type_id):
                context.facts.add_synonym((self.fresh_id, *path), (self.composite_id, *path))
        if can_have_synonym(module, context, module[self.object_id]):
            context.facts.add_synonym(self.object_id, (self.fresh_id, *self.index))

    def _untouched_members(self, module: Module, type_id: int) -> list[tuple[int, ...]]:
        paths = []
        for depth, touched in enumerate(self.index):
            parent = self.index[:depth]
            count = min(member_count(module, member_type(module, type_id, parent)), _MOST_MEMBERS)
            paths += [(*parent, index) for index in range(count) if index != touched]
        return paths
