from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import is_plain_data, scalar_type, vector_size
from spirv_ir.opcodes import COMPOSITE_TYPES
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
from spirv_transformations.common.type_parts import narrow_member_count
from spirv_transformations.common.values import can_have_synonym, insertion_point, require_available


@attrs.frozen
class CompositeConstruct(Transformation):
    """Build an unused vector, matrix, array or struct from existing values."""

    composite_type_id: Id
    component: tuple[Id, ...]
    instruction_to_insert_before: InstructionDescriptor
    fresh_id: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        composite = module[self.composite_type_id]
        require(composite.opcode in COMPOSITE_TYPES, "the type is not a composite")
        types = [operand_type(module, part) for part in self.component]
        require(_fill(module, composite, types), "the values do not make up that type")
        point = insertion_point(module, self.instruction_to_insert_before)
        require_available(module, point, *self.component)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        if not is_plain_data(module, self.composite_type_id):
            yield "Vulkan may forbid a value of that type"

    def apply(self, module: Module, context: Context) -> None:
        type_id = self.composite_type_id
        module.insert_before(
            self.instruction_to_insert_before.resolve(module),
            Instruction(Op.CompositeConstruct, type_id, self.fresh_id, self.component),
        )
        is_vector, start = module[type_id].opcode == Op.TypeVector, 0
        for part in self.component:
            # A vector that goes into a vector is spread over several components.
            size = vector_size(module, module[part].type_id) if is_vector else 1
            if can_have_synonym(module, context, module[part]):
                for offset in range(size):
                    source = (part, offset) if size > 1 else (part,)
                    context.facts.add_synonym(source, (self.fresh_id, start + offset))
            start += size


def _fill(module: Module, composite: Instruction, types: list[int]) -> bool:
    if composite.opcode == Op.TypeStruct:
        return tuple(types) == composite.operands
    member, count = composite.operands[0], narrow_member_count(module, composite.result_id)
    if composite.opcode != Op.TypeVector:
        return len(types) == count and set(types) == {member}
    return (
        len(types) > 1
        and all(scalar_type(module, type_id) == member for type_id in types)
        and sum(vector_size(module, type_id) for type_id in types) == count
    )
