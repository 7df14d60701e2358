from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.editing import kill
from spirv_ir.enums import Decoration
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.hazards.accesses import variable_hazards
from spirv_transformations.memory.temporaries import (
    add_temporary,
    other_storage,
    require_temporary,
    store_and_load,
)


@attrs.frozen
class ReplaceCopyObjectWithStoreLoad(Transformation):
    """Replace an OpCopyObject by a store to a new variable and a load from it."""

    copy_object_result_id: Id
    fresh_variable_id: FreshId
    variable_storage_class: int
    variable_initializer_id: Id

    def alternatives(self) -> list[Transformation]:
        storage = other_storage(self.variable_storage_class)
        return [attrs.evolve(self, variable_storage_class=storage)]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_variable_id)
        copy = module.expect(self.copy_object_result_id, Op.CopyObject)
        require(module[copy.type_id].opcode != Op.TypePointer, "the copy is of a pointer")
        # The copy's decorations go with it, and drivers rely on this one.
        marked = decoration(module, copy.result_id, Decoration.NonUniform)
        require(marked is None, "the copy is decorated NonUniform")
        storage = self.variable_storage_class
        require_temporary(module, storage, copy.type_id, self.variable_initializer_id)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        return variable_hazards(module, module[self.copy_object_result_id].type_id)

    def apply(self, module: Module, context: Context) -> None:
        copy, variable_id = module[self.copy_object_result_id], self.fresh_variable_id
        storage, value_id = self.variable_storage_class, copy.operands[0]
        add_temporary(module, copy, variable_id, storage, self.variable_initializer_id)
        block, position = copy.home, copy.position
        kill(module, copy)
        pair = store_and_load(module, variable_id, value_id, copy.result_id)
        module.insert(block, position, *pair)
        context.facts.add_synonym(copy.result_id, value_id)
