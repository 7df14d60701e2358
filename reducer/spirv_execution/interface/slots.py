"""Where a global variable is bound, and as what kind of descriptor."""

from spirv_execution.interface.formats import kind_of
from spirv_execution.interface.plan import ACCELERATION_STRUCTURE, SHADER_RECORD, UnsupportedError
from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import Decoration, StorageClass
from spirv_ir.grammar import op_name

BOUND = (
    StorageClass.UniformConstant,
    StorageClass.Uniform,
    StorageClass.StorageBuffer,
    StorageClass.ShaderRecordBufferKHR,
)
SAMPLING = frozenset({"SAMPLED_IMAGE", "SAMPLER", "COMBINED_IMAGE_SAMPLER"})
"""The kinds that one descriptor can serve together."""


def variables_in(module: Module, *storage_classes: int) -> list[Instruction]:
    variables = (i for i in module.section(Section.GLOBALS) if i.opcode == Op.Variable)
    return [each for each in variables if each.operands[0] in storage_classes]


def slot_of(module: Module, variable: int) -> tuple[int, int]:
    """A variable's descriptor set and binding."""
    if module[variable].operands[0] == StorageClass.ShaderRecordBufferKHR:
        return SHADER_RECORD
    (set_number,) = decoration(module, variable, Decoration.DescriptorSet) or (0,)
    (binding,) = decoration(module, variable, Decoration.Binding) or (0,)
    return set_number, binding


def descriptor_type(module: Module, variable: Instruction) -> Instruction:
    """The type of a variable, or of its elements if it is an array of descriptors."""
    declared = module[pointee_type(module, variable.type_id)]
    is_array = declared.opcode in (Op.TypeArray, Op.TypeRuntimeArray)
    return module[declared.operands[0]] if is_array else declared


def descriptor_kind(module: Module, variable: Instruction) -> str:
    declared = descriptor_type(module, variable)
    if declared.opcode == Op.TypeStruct:
        stores = variable.operands[0] == StorageClass.StorageBuffer
        stores |= decoration(module, declared.result_id, Decoration.BufferBlock) is not None
        return "STORAGE_BUFFER" if stores else "UNIFORM_BUFFER"
    if declared.opcode == Op.TypeSampler:
        return "SAMPLER"
    if declared.opcode == Op.TypeAccelerationStructureKHR:
        return ACCELERATION_STRUCTURE
    if declared.opcode not in (Op.TypeImage, Op.TypeSampledImage):
        number = slot_of(module, variable.result_id)[1]
        raise UnsupportedError(f"binding {number} is an {op_name(declared.opcode)}")
    combined = declared.opcode == Op.TypeSampledImage
    return kind_of(module[declared.operands[0]] if combined else declared, combined)
