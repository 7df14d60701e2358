from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import Context, Id, InstructionDescriptor, Transformation, require
from spirv_transformations.common.interfaces import join_interfaces
from spirv_transformations.common.values import insertion_point, require_usable
from spirv_transformations.hazards.accesses import access_hazards, atomic_hazards
from spirv_transformations.hazards.definedness import value_hazards
from spirv_transformations.memory.atomics import require_atomic_access
from spirv_transformations.memory.pointers import (
    require_plain_access,
    require_writable,
    usable_pointer,
)


@attrs.frozen
class Store(Transformation):
    """Add a store that never runs, or that writes to memory whose contents do not matter."""

    pointer_id: Id
    value_id: Id
    instruction_to_insert_before: InstructionDescriptor
    is_atomic: bool = False
    memory_scope_id: Id = 0
    memory_semantics_id: Id = 0

    def alternatives(self) -> list[Transformation]:
        plain = attrs.evolve(self, is_atomic=False, memory_scope_id=0, memory_semantics_id=0)
        return [plain] if self.is_atomic else []

    def check(self, module: Module, context: Context) -> None:
        point = insertion_point(module, self.instruction_to_insert_before)
        facts = context.facts
        pointer = usable_pointer(module, self.pointer_id, point)
        require_writable(module, pointer)
        is_harmless = facts.is_dead(point.home.id) or facts.has_irrelevant_pointee(self.pointer_id)
        require(is_harmless, "the store could change the result")
        require_usable(module, point, self.value_id, pointer.pointee)
        if self.is_atomic:
            require_atomic_access(module, pointer, self.memory_scope_id, self.memory_semantics_id)
        else:
            require_plain_access(pointer)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        point = self.instruction_to_insert_before.resolve(module)
        yield from access_hazards(module, context.facts, self.pointer_id, point, writes=True)
        yield from value_hazards(module, context.facts, point, self.value_id)
        if self.is_atomic:
            yield from atomic_hazards(module, self.pointer_id)

    def apply(self, module: Module, context: Context) -> None:
        if self.is_atomic:
            ordering = (self.memory_scope_id, self.memory_semantics_id)
            store = Instruction(Op.AtomicStore, 0, 0, (self.pointer_id, *ordering, self.value_id))
        else:
            store = Instruction(Op.Store, 0, 0, (self.pointer_id, self.value_id))
        module.insert_before(self.instruction_to_insert_before.resolve(module), store)
        join_interfaces(module, self.pointer_id)
