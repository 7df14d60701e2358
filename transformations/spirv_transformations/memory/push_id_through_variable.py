from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.values import can_have_synonym, insertion_point, require_available
from spirv_transformations.hazards.accesses import variable_hazards
from spirv_transformations.memory.temporaries import (
    add_temporary,
    other_storage,
    require_temporary,
    store_and_load,
)


@attrs.frozen
class PushIdThroughVariable(Transformation):
    """Store a value in a new variable and load it back."""

    value_id: Id
    value_synonym_id: FreshId
    variable_id: FreshId
    initializer_id: Id
    variable_storage_class: int
    instruction_descriptor: InstructionDescriptor

    def alternatives(self) -> list[Transformation]:
        storage = other_storage(self.variable_storage_class)
        return [attrs.evolve(self, variable_storage_class=storage)]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.value_synonym_id, self.variable_id)
        point = insertion_point(module, self.instruction_descriptor)
        require(point.home.is_reachable, "the block is unreachable")
        type_id = module.type_of(self.value_id).result_id
        require(module[self.value_id].opcode != Op.Function, "a function is no value")
        require_temporary(module, self.variable_storage_class, type_id, self.initializer_id)
        require_available(module, point, self.value_id)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        return variable_hazards(module, module[self.value_id].type_id)

    def apply(self, module: Module, context: Context) -> None:
        point, storage = self.instruction_descriptor.resolve(module), self.variable_storage_class
        add_temporary(module, point, self.variable_id, storage, self.initializer_id)
        pair = store_and_load(module, self.variable_id, self.value_id, self.value_synonym_id)
        module.insert_before(point, *pair)
        if can_have_synonym(module, context, module[self.value_id]):
            context.facts.add_synonym(self.value_synonym_id, self.value_id)
