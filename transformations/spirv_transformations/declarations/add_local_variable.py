from collections.abc import Iterator

import attrs

from spirv_ir import Module
from spirv_ir.analysis.types import pointee_type, storage_class
from spirv_ir.enums import StorageClass
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.variables import add_variable, require_initializer
from spirv_transformations.hazards.accesses import variable_hazards
from spirv_transformations.hazards.definedness import is_defined


@attrs.frozen
class AddLocalVariable(Transformation):
    """Add a variable to a function."""

    supporting = True

    fresh_id: FreshId
    type_id: Id
    function_id: Id
    initializer_id: Id
    value_is_irrelevant: bool = False

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        is_local = storage_class(module, self.type_id) == StorageClass.Function
        require(is_local, "the storage class is not Function")
        require_initializer(module, self.initializer_id, pointee_type(module, self.type_id))
        require(module.function(self.function_id).blocks, "the function has no body")

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        yield from variable_hazards(module, pointee_type(module, self.type_id))
        if self.value_is_irrelevant and not is_defined(module, context.facts, self.initializer_id):
            yield "irrelevant memory would be undefined"

    def apply(self, module: Module, context: Context) -> None:
        function = module.function(self.function_id)
        add_variable(module, function, self.fresh_id, self.type_id, self.initializer_id)
        if self.value_is_irrelevant:
            context.facts.mark_irrelevant_pointee(self.fresh_id)
