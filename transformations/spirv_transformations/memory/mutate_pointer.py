from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import is_plain_data
from spirv_ir.enums import Decoration, StorageClass
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.constants import zero_constant
from spirv_transformations.common.interfaces import join_interfaces
from spirv_transformations.common.values import insertion_point
from spirv_transformations.hazards.accesses import access_hazards
from spirv_transformations.memory.pointers import root_of, usable_pointer

_STORAGE = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup)


@attrs.frozen
class MutatePointer(Transformation):
    """Save what a pointer points to, overwrite it with zero, and restore it."""

    pointer_id: Id
    fresh_id: FreshId
    insert_before: InstructionDescriptor

    def may_race(self, module: Module) -> bool:
        return module.type_of(self.pointer_id).operands[0] == StorageClass.Workgroup

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        point = insertion_point(module, self.insert_before)
        pointer = usable_pointer(module, self.pointer_id, point)
        require(pointer.storage in _STORAGE, "the memory is visible outside the shader")
        if module.version >= (1, 4):  # from here on, such a variable can be a constant table
            variable_id = root_of(module, self.pointer_id).result_id
            marked = decoration(module, variable_id, Decoration.NonWritable)
            require(marked is None, "the memory is read-only")
        require(is_plain_data(module, pointer.pointee), "the pointee is not plain data")
        zero = zero_constant(module, context, pointer.pointee, irrelevant=True)
        require(zero, "there is no irrelevant zero of that type")

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        point = self.insert_before.resolve(module)
        return access_hazards(module, context.facts, self.pointer_id, point, writes=True)

    def apply(self, module: Module, context: Context) -> None:
        pointer_id = self.pointer_id
        pointee = module.type_of(pointer_id).operands[1]
        zero = zero_constant(module, context, pointee, irrelevant=True)
        module.insert_before(
            self.insert_before.resolve(module),
            Instruction(Op.Load, pointee, self.fresh_id, (pointer_id,)),
            Instruction(Op.Store, 0, 0, (pointer_id, zero)),
            Instruction(Op.Store, 0, 0, (pointer_id, self.fresh_id)),
        )
        join_interfaces(module, pointer_id)
