import attrs

from spirv_ir import Module, Op
from spirv_ir.analysis.types import vector_size
from spirv_transformations import Context, Id, InstructionDescriptor, Transformation, require
from spirv_transformations.common.operands import require_defined_before, vector_shape

SAMPLES = frozenset(
    {
        *range(Op.ImageSampleImplicitLod, Op.ImageSampleProjDrefExplicitLod + 1),
        *range(Op.ImageSparseSampleImplicitLod, Op.ImageSparseSampleDrefExplicitLod + 1),
        Op.ImageSampleFootprintNV,
    }
)
_COORDINATE = 1


@attrs.frozen
class AddImageSampleUnusedComponents(Transformation):
    """Sample an image with a longer coordinate vector, whose extra components are ignored."""

    coordinate_with_unused_components_id: Id
    instruction_descriptor: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        sample = self.instruction_descriptor.resolve(module)
        require(sample.opcode in SAMPLES, "the instruction does not sample an image")
        old = module[sample.operands[_COORDINATE]]
        require(vector_size(module, old.type_id) != 4, "the coordinate has four components already")
        new = module.expect(self.coordinate_with_unused_components_id, Op.CompositeConstruct)
        vector_shape(module, new.result_id)
        require(new.operands[0] == old.result_id, "the vector does not start with the coordinate")
        require_defined_before(module, sample, new.result_id)

    def apply(self, module: Module, context: Context) -> None:
        sample = self.instruction_descriptor.resolve(module)
        module.set_operand(sample, _COORDINATE, self.coordinate_with_unused_components_id)
