from collections.abc import Iterator

import attrs

from spirv_ir import Module, Section
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.analysis.types import is_block, is_fixed_constant, pointee_type, storage_class
from spirv_ir.editing import declare_global_variable
from spirv_ir.enums import Capability, ExecutionModel, StorageClass
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.hazards.accesses import variable_hazards


@attrs.frozen
class AddGlobalVariable(Transformation):
    """Declare a private or workgroup variable."""

    supporting = True

    fresh_id: FreshId
    type_id: Id
    storage_class: int
    initializer_id: Id = 0
    value_is_irrelevant: bool = False

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        storage = self.storage_class
        require(
            storage in (StorageClass.Private, StorageClass.Workgroup),
            "the storage class is neither Private nor Workgroup",
        )
        require(
            storage_class(module, self.type_id) == storage, "the type has another storage class"
        )
        if storage == StorageClass.Workgroup and module.version >= (1, 4):
            # It joins the interfaces, where either all such variables are blocks or none is.
            require(
                not is_block(module, pointee_type(module, self.type_id))
                and not has_capability(module, Capability.WorkgroupMemoryExplicitLayoutKHR),
                "workgroup memory cannot mix blocks with other variables",
            )
        if self.initializer_id:
            require(storage == StorageClass.Private, "a workgroup variable takes no initializer")
            matches = module[self.initializer_id].type_id == pointee_type(module, self.type_id)
            require(matches, "the initializer has another type")
            require(
                is_fixed_constant(module, self.initializer_id), "the initializer is no constant"
            )

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        yield from variable_hazards(module, pointee_type(module, self.type_id))
        if self.storage_class == StorageClass.Workgroup:
            stages = {entry.operands[0] for entry in module.section(Section.ENTRY_POINTS)}
            if stages != {ExecutionModel.GLCompute}:
                yield "the stage may have no workgroups"
        elif self.value_is_irrelevant and not self.initializer_id:
            yield "irrelevant memory would be undefined"

    def apply(self, module: Module, context: Context) -> None:
        declare_global_variable(module, self.fresh_id, self.type_id, self.initializer_id)
        if self.value_is_irrelevant:
            context.facts.mark_irrelevant_pointee(self.fresh_id)
