from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import is_block
from spirv_ir.opcodes import COMPOSITE_TYPES, SCALAR_TYPES
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.interfaces import join_interfaces
from spirv_transformations.common.values import insertion_point
from spirv_transformations.hazards.accesses import access_hazards, variable_hazards
from spirv_transformations.hazards.definedness import holds_defined, is_defined
from spirv_transformations.memory.pointers import require_plain_access, usable_pointer
from spirv_transformations.memory.temporaries import add_temporary, other_storage, require_temporary

_DATA = SCALAR_TYPES | COMPOSITE_TYPES


@attrs.frozen
class AddCopyMemory(Transformation):
    """Copy memory into a new variable, with OpCopyMemory."""

    instruction_descriptor: InstructionDescriptor
    fresh_id: FreshId
    source_id: Id
    storage_class: int
    initializer_id: Id

    def alternatives(self) -> list[Transformation]:
        return [attrs.evolve(self, storage_class=other_storage(self.storage_class))]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        point = insertion_point(module, self.instruction_descriptor)
        source = usable_pointer(module, self.source_id, point)
        require_plain_access(source)
        require(not is_block(module, source.pointee), "a block cannot be copied")
        require(_holds_data(module, source.pointee), "the source holds more than data")
        require_temporary(module, self.storage_class, source.pointee, self.initializer_id)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        facts, point = context.facts, self.instruction_descriptor.resolve(module)
        yield from variable_hazards(module, module[self.initializer_id].type_id)
        yield from access_hazards(module, facts, self.source_id, point)
        is_copy_defined = facts.is_dead(point.home.id) or holds_defined(
            module, facts, self.source_id, point
        )
        if not (is_copy_defined and is_defined(module, facts, self.initializer_id)):
            yield "irrelevant memory would be undefined"

    def apply(self, module: Module, context: Context) -> None:
        point = self.instruction_descriptor.resolve(module)
        add_temporary(module, point, self.fresh_id, self.storage_class, self.initializer_id)
        copy = Instruction(Op.CopyMemory, 0, 0, (self.fresh_id, self.source_id))
        module.insert_before(point, copy)
        join_interfaces(module, self.source_id)
        context.facts.mark_irrelevant_pointee(self.fresh_id)


def _holds_data(module: Module, type_id: int) -> bool:
    """Whether a type can be copied. Like spirv-fuzz, this looks into structs but not arrays."""
    level = {type_id}
    while level:
        declarations = [module[i] for i in level]
        if any(i.opcode not in _DATA for i in declarations):
            return False
        level = {member for i in declarations if i.opcode == Op.TypeStruct for member in i.operands}
    return True
