"""The needs that no capability announces: Vulkan's "Runtime SPIR-V Validation" rules.

Each rule yields what the module has, and then the names of which a device must offer one.
"""

from collections.abc import Iterator
from itertools import combinations

from spirv_execution.interface.image_uses import image_operands_of
from spirv_execution.interface.plan import COMPUTE, FRAGMENT
from spirv_execution.interface.reflection import Interface, modes_of
from spirv_execution.vulkan.matrices import matrix_need
from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.types import scalar_type
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode, ImageOperands, Scope, StorageClass
from spirv_ir.grammar import ENUMS, INSTRUCTIONS, op_name
from spirv_ir.opcodes import ATOMICS, CONSTANTS

Rules = Iterator[tuple[str, ...]]

_SUBGROUP = INSTRUCTIONS.in_group("Non-Uniform") | {Op.GroupNonUniformRotateKHR}
_IMAGE = INSTRUCTIONS.in_group("Image")
_LEADING_IMAGE_OPERANDS = (
    ImageOperands.Bias,
    ImageOperands.Lod,
    *[ImageOperands.Grad] * 2,  # It takes two ids.
    ImageOperands.ConstOffset,
    ImageOperands.Offset,
    ImageOperands.ConstOffsets,
)
_QUAD = (Op.GroupNonUniformQuadBroadcast, Op.GroupNonUniformQuadSwap)
_BROADCASTS = (Op.GroupNonUniformBroadcast, Op.GroupNonUniformQuadBroadcast)
_BIT_FIELDS = frozenset(
    {Op.BitCount, Op.BitReverse, Op.BitFieldInsert, Op.BitFieldSExtract, Op.BitFieldUExtract}
)
_ATOMIC_PLACES: dict[int, str] = {StorageClass.Workgroup: "Shared", StorageClass.Image: "Image"}
_FLOAT_ATOMICS = {Op.AtomicFAddEXT: "Add", Op.AtomicFMinEXT: "MinMax", Op.AtomicFMaxEXT: "MinMax"}
_INSTRUCTION_FEATURES = {
    Op.TerminateInvocation: "shaderTerminateInvocation",
    Op.ExtInstWithForwardRefsKHR: "shaderRelaxedExtendedInstruction",
}
_MODE_FEATURES = {
    "LocalSizeId": "maintenance4",
    "SubgroupUniformControlFlowKHR": "shaderSubgroupUniformControlFlow",
    "MaximallyReconvergesKHR": "shaderMaximalReconvergence",
    "EarlyAndLateFragmentTestsAMD": "shaderEarlyAndLateFragmentTests",
    **{
        f"StencilRef{change}{face}AMD": "shaderEarlyAndLateFragmentTests"
        for change in ("Unchanged", "Greater", "Less")
        for face in ("Front", "Back")
    },
}
_FLOAT_CONTROLS = {
    "DenormPreserve": "denormBehavior",
    "DenormFlushToZero": "denormBehavior",
    "RoundingModeRTE": "roundingMode",
    "RoundingModeRTZ": "roundingMode",
    "SignedZeroInfNanPreserve": None,
}
_IGNORES_NAN_INF_AND_SIGN = 0b111  # NotNaN, NotInf and NSZ


def runtime_needs(module: Module, interface: Interface) -> Rules:
    yield from _execution_modes(module, interface)
    yield from _declarations(module, interface.stage)
    for function in module.functions:
        for instruction in function.walk():
            if instruction.opcode in _SUBGROUP and function.id in interface.used:
                yield from _subgroup_operation(module, instruction, interface.stage)
            elif instruction.opcode in ATOMICS:
                yield from _atomic(module, instruction)
            else:
                yield from _other_instruction(module, instruction)


def image_operands(instruction: Instruction) -> dict[int, int]:
    """An id of each image operand that comes no later than the offsets, by its bit."""
    if instruction.opcode not in _IMAGE:
        return {}
    mask, *ids = image_operands_of(instruction) or (0,)
    bits = [bit for bit in _LEADING_IMAGE_OPERANDS if mask & bit]
    return dict(zip(bits, ids, strict=False))


def _execution_modes(module: Module, interface: Interface) -> Rules:
    controls = []
    for mode in modes_of(module, interface.entry_point):
        name, parameters = ENUMS["ExecutionMode"][mode.operands[1]].name, mode.operands[2:]
        cause = f"the execution mode {name}"
        if name in _MODE_FEATURES:
            yield cause, _MODE_FEATURES[name]
        if name in _FLOAT_CONTROLS:
            yield cause, f"shader{name}Float{parameters[0]}"
            controls.append((_FLOAT_CONTROLS[name], name, parameters[0]))
        if mode.operands[1] == ExecutionMode.SubgroupUniformControlFlowKHR:
            yield cause, f"subgroupSupportedStages {interface.stage}"
        if mode.operands[1] == ExecutionMode.FPFastMathDefault:
            flags = (*module[parameters[1]].operands, 0)[0]
            yield from _fast_math(module, parameters[0], flags)
    for (kind, first, width), (other_kind, second, other_width) in combinations(controls, 2):
        if kind and kind == other_kind and first != second:
            levels = ("ALL", "32_BIT_ONLY") if 32 in (width, other_width) else ("ALL",)
            yield f"{first} beside {second}", *(f"{kind}Independence {each}" for each in levels)


def _declarations(module: Module, stage: str) -> Rules:
    for i in module.section(Section.GLOBALS):
        if i.opcode == Op.Variable and i.operands[0] == StorageClass.Workgroup and i.operands[1:]:
            yield "initialised shared memory", "shaderZeroInitializeWorkgroupMemory"
        if i.opcode == Op.TypeCooperativeMatrixKHR:
            yield (
                f"a matrix in a {stage.lower()} shader",
                f"cooperativeMatrixSupportedStages {stage}",
            )
            yield f"the type %{i.result_id}", matrix_need(module, i)
        if i.opcode in _INSTRUCTION_FEATURES:
            yield op_name(i.opcode), _INSTRUCTION_FEATURES[i.opcode]
    for i in module.section(Section.ANNOTATIONS):
        if i.operands[-2:] == (Decoration.BuiltIn, BuiltIn.PrimitiveShadingRateKHR):
            yield "the built-in PrimitiveShadingRateKHR", "primitiveFragmentShadingRate"
        if i.opcode == Op.Decorate and i.operands[1] == Decoration.FPFastMathMode:
            decorated = module[i.operands[0]]
            for value in (decorated, *map(module.__getitem__, decorated.operand_ids)):
                if value.type_id:
                    yield from _fast_math(module, value.type_id, i.operands[2])


def _fast_math(module: Module, type_id: int, flags: int) -> Rules:
    scalar = module[scalar_type(module, type_id)]
    if scalar.opcode == Op.TypeFloat and ~flags & _IGNORES_NAN_INF_AND_SIGN:
        feature = f"shaderSignedZeroInfNanPreserveFloat{scalar.operands[0]}"
        yield "a fast-math mode that keeps NaNs, infinities or signed zeros", feature


def _subgroup_operation(module: Module, instruction: Instruction, stage: str) -> Rules:
    opcode, name = instruction.opcode, op_name(instruction.opcode)
    yield f"{name} in a {stage.lower()} shader", f"subgroupSupportedStages {stage}"
    if opcode in _QUAD and stage not in (COMPUTE, FRAGMENT):
        yield f"{name} in a {stage.lower()} shader", "subgroupQuadOperationsInAllStages"
    if opcode in _BROADCASTS and module[instruction.operands[2]].opcode not in CONSTANTS:
        yield f"{name} from a variable invocation", "subgroupBroadcastDynamicId"
    if opcode == Op.GroupNonUniformRotateKHR and len(instruction.operands) > 3:
        yield f"{name} in clusters", "shaderSubgroupRotateClustered"
    # OpGroupNonUniformAllEqual gives a boolean, whatever it compares.
    value = (
        instruction.operands[1] if opcode == Op.GroupNonUniformAllEqual else instruction.result_id
    )
    scalar = module[scalar_type(module, module[value].type_id)]
    if scalar.operands and scalar.operands[0] != 32 and scalar.operands != (64,):
        yield f"{name} on {scalar.operands[0]} bits", "shaderSubgroupExtendedTypes"


def _atomic(module: Module, instruction: Instruction) -> Rules:
    place = _ATOMIC_PLACES.get(module.type_of(instruction.operands[0]).operands[0], "Buffer")
    value = instruction.result_id or instruction.operands[-1]
    declared = module.type_of(value)
    if declared.opcode not in (Op.TypeInt, Op.TypeFloat):
        return
    width = declared.operands[0]
    cause = f"{op_name(instruction.opcode)} on {width} bits of {place.lower()} memory"
    if declared.opcode == Op.TypeFloat:
        yield cause, f"shader{place}Float{width}Atomic{_FLOAT_ATOMICS.get(instruction.opcode, 's')}"
    elif width != 32:
        yield cause, f"shader{place}Int{width}Atomics"


def _other_instruction(module: Module, instruction: Instruction) -> Rules:
    opcode = instruction.opcode
    if opcode in _INSTRUCTION_FEATURES:
        yield op_name(opcode), _INSTRUCTION_FEATURES[opcode]
    elif opcode == Op.ReadClockKHR:
        is_device = module[instruction.operands[0]].operands == (Scope.Device,)
        yield "OpReadClockKHR", "shaderDeviceClock" if is_device else "shaderSubgroupClock"
    elif opcode == Op.CooperativeMatrixMulAddKHR:
        yield op_name(opcode), matrix_need(module, instruction)
    elif opcode == Op.FmaKHR:
        yield "OpFmaKHR", f"shaderFmaFloat{_width(module, instruction.result_id)}"
    elif opcode in _BIT_FIELDS and (width := _width(module, instruction.operands[0])) != 32:
        yield f"{op_name(opcode)} on {width} bits", "maintenance9"
    elif ImageOperands.Offset in image_operands(instruction) and "Gather" not in op_name(opcode):
        yield f"{op_name(opcode)} with a variable offset", "maintenance8"


def _width(module: Module, value_id: int) -> int:
    return module[scalar_type(module, module[value_id].type_id)].operands[0]
