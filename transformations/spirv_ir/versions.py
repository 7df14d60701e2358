"""Which version of SPIR-V a module needs, and which one a target environment takes."""

from collections.abc import Iterator

from spirv_ir.analysis.declarations import has_capability
from spirv_ir.disassembly import operand_kinds
from spirv_ir.enums import Capability, Decoration, ExecutionModel, Op, StorageClass
from spirv_ir.grammar import ENUMS, INSTRUCTIONS, Entry
from spirv_ir.literals import string_value
from spirv_ir.module import Module
from spirv_ir.opcodes import CONSTANTS
from spirv_ir.sections import Section
from spirv_ir.structure import Instruction

Version = tuple[int, int]

# SPIRV-Tools takes the first name that the environment starts with, so the order matters.
_ENVIRONMENTS = {
    "vulkan1.0": 0,
    "vulkan1.1spv1.4": 4,
    "vulkan1.1": 3,
    "vulkan1.2": 5,
    "vulkan1.3": 6,
    "vulkan1.4": 6,
    **{f"spv1.{minor}": minor for minor in range(7)},
    "opencl2.2": 2,
    "opencl": 0,
    "opengl": 0,
}
# The grammar does not say which version an extension needs.
_EXTENSIONS = {
    "SPV_KHR_vulkan_memory_model": 3,
    "SPV_QCOM_cooperative_matrix_conversion": 3,
    "SPV_EXT_mesh_shader": 4,
    "SPV_EXT_shader_invocation_reorder": 4,
    "SPV_KHR_opacity_micromap": 4,
    "SPV_KHR_workgroup_memory_explicit_layout": 4,
    "SPV_NV_cluster_acceleration_structure": 4,
    "SPV_NV_linear_swept_spheres": 4,
    "SPV_NV_shader_invocation_reorder": 4,
    "SPV_QCOM_image_processing": 4,
    "SPV_QCOM_image_processing2": 4,
}
_STAGES_WITH_BARRIERS = {  # before 1.3
    ExecutionModel.TessellationControl,
    ExecutionModel.GLCompute,
    ExecutionModel.Kernel,
    ExecutionModel.TaskNV,
    ExecutionModel.MeshNV,
}


def environment_version(environment: str) -> Version | None:
    """The version that `spirv-as --target-env` writes, or None for an unknown environment."""
    minors = (minor for name, minor in _ENVIRONMENTS.items() if environment.startswith(name))
    return next(((1, minor) for minor in minors), None)


def lowest_version(module: Module) -> Version:
    """The first version that allows all that is in a module, given the extensions it declares."""
    needs = _Needs(module)
    minors = (minor for i in module.walk() if not i.is_opaque for minor in needs.of(i))
    return 1, max(minors, default=0)


class _Needs:
    """The minor versions that the instructions of one module need."""

    def __init__(self, module: Module) -> None:
        self._module = module
        declared = module.section(Section.EXTENSIONS)
        self._extensions = {string_value(i.operands[-1]) for i in declared}
        self._stages = {i.operands[0] for i in module.section(Section.ENTRY_POINTS)}
        self._is_kernel = has_capability(module, Capability.Kernel)

    def of(self, instruction: Instruction) -> Iterator[int]:
        entry, capabilities = INSTRUCTIONS[instruction.opcode], ENUMS["Capability"]
        if entry.minor_version:
            # Some instructions of an extension are tied to it only through their capability.
            enablers = [capabilities[capabilities.numbers[name]] for name in entry.capabilities]
            if not any(map(self._is_extension_declared, (entry, *enablers))):
                yield entry.minor_version
        kinds = operand_kinds(self._module, instruction)
        for kind, operand in zip(kinds, instruction.operands, strict=True):
            for part in ENUMS[kind].parts(operand) if kind in ENUMS else ():
                if part and not self._is_extension_declared(part):
                    yield part.minor_version
        yield self._by_rule(instruction, kinds)

    def _is_extension_declared(self, entry: Entry) -> bool:
        return not self._extensions.isdisjoint(entry.extensions)

    def _by_rule(self, instruction: Instruction, kinds: list[str]) -> int:
        """Returns the minor version that the specification's prose asks for an instruction."""
        operands, extensions = instruction.operands, self._extensions
        match instruction.opcode:
            case Op.Extension:
                return _EXTENSIONS.get(string_value(operands[0]), 0)
            case Op.ControlBarrier if not self._stages <= _STAGES_WITH_BARRIERS:
                return 3
            case Op.EntryPoint:
                classes = set(map(self._storage_class, operands[3:]))
                return 0 if classes <= {StorageClass.Input, StorageClass.Output, None} else 4
            case Op.Decorate if operands[1] == Decoration.NonWritable:
                storage = self._storage_class(operands[0])
                return 4 if storage in (StorageClass.Function, StorageClass.Private) else 0
            case Op.Select:
                result = self._opcode(instruction.type_id)
                if result == Op.TypeVector:
                    return 4 if self._type_opcode(operands[0]) == Op.TypeBool else 0
                return 4 if result in (Op.TypeArray, Op.TypeMatrix, Op.TypeStruct) else 0
            case Op.CopyMemory | Op.CopyMemorySized if kinds.count("MemoryAccess") > 1:
                return 4
            case Op.SpecConstantOp if operands[0] == Op.UConvert:
                return 0 if self._is_kernel or "SPV_AMD_gpu_shader_int16" in extensions else 4
            case Op.Bitcast if "SPV_KHR_physical_storage_buffer" not in extensions:
                types = {self._opcode(instruction.type_id), self._type_opcode(operands[0])}
                return 5 if types == {Op.TypePointer, Op.TypeVector} else 0
            case Op.GroupNonUniformBroadcast | Op.GroupNonUniformQuadBroadcast:
                return 0 if self._opcode(operands[2]) in CONSTANTS else 5
            case Op.ExtInstImport if "SPV_KHR_non_semantic_info" not in extensions:
                return 6 if string_value(operands[0]).startswith("NonSemantic.") else 0
        return 0

    def _opcode(self, result_id: int) -> int | None:
        found = self._module.get(result_id)
        return found.opcode if found else None

    def _type_opcode(self, value: int) -> int | None:
        found = self._module.get(value)
        return self._opcode(found.type_id) if found else None

    def _storage_class(self, variable: int) -> int | None:
        is_variable = self._opcode(variable) in (Op.Variable, Op.UntypedVariableKHR)
        return self._module[variable].operands[0] if is_variable else None
