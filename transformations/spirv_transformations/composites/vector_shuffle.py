import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import find_type
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.operands import require_defined_before, vector_shape
from spirv_transformations.common.values import can_have_synonym, insertion_point

_UNDEFINED = 0xFFFFFFFF


@attrs.frozen
class VectorShuffle(Transformation):
    """Build an unused vector from components of two others."""

    instruction_to_insert_before: InstructionDescriptor
    fresh_id: FreshId
    vector1: Id
    vector2: Id
    component: tuple[int, ...]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        scalar1, size1 = vector_shape(module, self.vector1)
        scalar2, size2 = vector_shape(module, self.vector2)
        require(scalar1 == scalar2, "the vectors' component types differ")
        require(
            all(index < size1 + size2 or index == _UNDEFINED for index in self.component),
            "a component is out of range",
        )
        require(
            find_type(module, Op.TypeVector, scalar1, len(self.component)),
            "there is no vector type for the result",
        )
        point = insertion_point(module, self.instruction_to_insert_before)
        require_defined_before(module, point, self.vector1, self.vector2)

    def apply(self, module: Module, context: Context) -> None:
        vectors = (self.vector1, self.vector2)
        scalar, size1 = vector_shape(module, self.vector1)
        type_id = find_type(module, Op.TypeVector, scalar, len(self.component))
        module.insert_before(
            self.instruction_to_insert_before.resolve(module),
            Instruction(Op.VectorShuffle, type_id, self.fresh_id, (*vectors, *self.component)),
        )
        copyable = [i for i in vectors if can_have_synonym(module, context, module[i])]
        for position, index in enumerate(self.component):
            source = (self.vector1, index) if index < size1 else (self.vector2, index - size1)
            if index != _UNDEFINED and source[0] in copyable:
                context.facts.add_synonym((self.fresh_id, position), source)
