from collections.abc import Iterator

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
from spirv_transformations.common.interfaces import join_interfaces
from spirv_transformations.common.values import insertion_point
from spirv_transformations.hazards.accesses import access_hazards, atomic_hazards
from spirv_transformations.memory.atomics import require_atomic_access
from spirv_transformations.memory.pointers import (
    require_loadable,
    require_plain_access,
    usable_pointer,
)


@attrs.frozen
class Load(Transformation):
    """Add a load whose result nothing uses yet."""

    fresh_id: FreshId
    pointer_id: Id
    instruction_to_insert_before: InstructionDescriptor
    is_atomic: bool = False
    memory_scope_id: Id = 0
    memory_semantics_id: Id = 0

    def alternatives(self) -> list[Transformation]:
        plain = attrs.evolve(self, is_atomic=False, memory_scope_id=0, memory_semantics_id=0)
        return [plain] if self.is_atomic else []

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        point = insertion_point(module, self.instruction_to_insert_before)
        pointer = usable_pointer(module, self.pointer_id, point)
        if self.is_atomic:
            require_atomic_access(module, pointer, self.memory_scope_id, self.memory_semantics_id)
        else:
            require_plain_access(pointer)
            require_loadable(module, pointer.pointee)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        point = self.instruction_to_insert_before.resolve(module)
        yield from access_hazards(module, context.facts, self.pointer_id, point)
        if self.is_atomic:
            yield from atomic_hazards(module, self.pointer_id)

    def apply(self, module: Module, context: Context) -> None:
        pointee = module.type_of(self.pointer_id).operands[1]
        if self.is_atomic:
            operands = (self.pointer_id, self.memory_scope_id, self.memory_semantics_id)
            load = Instruction(Op.AtomicLoad, pointee, self.fresh_id, operands)
        else:
            load = Instruction(Op.Load, pointee, self.fresh_id, (self.pointer_id,))
        module.insert_before(self.instruction_to_insert_before.resolve(module), load)
        join_interfaces(module, self.pointer_id)
