"""What can tell two faults apart besides their opcodes: control flow, memory and operands."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.analysis.declarations import decoration, decorations
from spirv_ir.analysis.graphs import closure
from spirv_ir.analysis.types import is_fixed_constant, pointee_type, storage_class, vector_size
from spirv_ir.enums import Decoration, ExecutionModel, LoopControl, StorageClass
from spirv_ir.grammar import ENUMS, OperandCursor
from spirv_ir.opcodes import ACCESS_CHAINS, ATOMICS, RETURNS
from spirv_reducer.groups.causes.converting import is_number, width_of
from spirv_reducer.groups.causes.dependence import Dependence, variable_of
from spirv_reducer.groups.operations import (
    DEPENDENT_PHIS,
    INVOCATIONS,
    operations_of,
    rare_shapes,
)

ROW_MAJOR, MATRIX, PADDED_ARRAY = "RowMajor", "matrix", "padded array"
UNIFORM, PUSHED = "uniform buffer", "PushConstant"
UNIFORM_STORAGE = frozenset([UNIFORM, PUSHED])
"""A back end may read these once for all invocations."""
WIDTHS = ("8-bit", "16-bit", "64-bit")
LOOP, MANY_LIVE_VALUES, BRANCH_ON_PHI = "loop", "many live values", "branch on a phi"
CONSTRUCTS = frozenset([LOOP, "Unroll", "OpSwitch", "OpFunctionCall", DEPENDENT_PHIS])
"""The traits of control flow that count beside a telling operation too."""
USUAL_FLOW = frozenset([LOOP, "OpSwitch", "OpFunctionCall", INVOCATIONS])
BARRIERS = frozenset(["OpControlBarrier", "OpMemoryBarrier"])
_LEAST_LIVE_VALUES, _LEAST_LIVE_SCALARS = 8, 32
_TELLING_ENUMS = ("GroupOperation", "ImageOperands", "PackedVectorFormat")
# Any block or interface has these.
_USUAL_DECORATIONS = {
    *(Decoration.Block, Decoration.BufferBlock, Decoration.Offset, Decoration.ArrayStride),
    *(Decoration.MatrixStride, Decoration.ColMajor, Decoration.Binding, Decoration.DescriptorSet),
    *(Decoration.Location, Decoration.BuiltIn, Decoration.SpecId),
    *(Decoration.AliasedPointer, Decoration.RestrictPointer),
}
_USUAL_STORAGE = {
    *(StorageClass.Function, StorageClass.Private, StorageClass.StorageBuffer),
    *(StorageClass.UniformConstant, StorageClass.Output, StorageClass.Input),
}
_AGGREGATES = (Op.TypeArray, Op.TypeRuntimeArray, Op.TypeStruct, Op.TypeMatrix, Op.TypeVector)


def enumerant(kind: str, value: int) -> str:
    entry = ENUMS[kind].get(value)
    return entry.name if entry else f"{kind} {value}"


def of_control_flow(dependence: Dependence) -> set[str]:
    """A reduction removes each of these where it can, so a fault that keeps one needs it."""
    module = dependence.module
    blocks = dependence.branching
    loops = [block for block in blocks if block.is_loop_header]
    is_nested = any(block.flow.nesting(block.id).loop for block in loops)
    hints = [block.merge.operands[2] for block in loops if block.merge]
    branches = (b.terminator for b in blocks if b.is_selection_header or not loops)
    conditions = [each.operands[0] for each in branches if each.opcode == Op.BranchConditional]
    has_switch = any(block.ends_in_switch for block in blocks)
    is_selection = bool(conditions) and not (loops or has_switch)
    headers = {block.id for block in blocks}
    found = {
        LOOP: bool(loops),
        "nested loops": is_nested,
        "loops in a row": len(loops) > 1 and not is_nested,
        "Unroll": any(hint & LoopControl.Unroll for hint in hints),
        "selection": is_selection,
        "phi": is_selection and any(each.opcode == Op.Phi for each in dependence.data),
        BRANCH_ON_PHI: any(module[each].opcode == Op.Phi for each in conditions),
        "break": any(_is_join(module, each.merge_target) for each in loops),
        "continue": any(
            b.continue_target != b.id and _is_join(module, b.continue_target) for b in loops
        ),
        "OpSwitch": has_switch,
        "early return": not is_selection
        and any(
            each.opcode in RETURNS and each.home.flow.nesting(each.home.id).construct in headers
            for each in dependence.code
        ),
    }
    whole = operations_of(module) & {"OpFunctionCall", DEPENDENT_PHIS, INVOCATIONS}
    found["break"] &= INVOCATIONS not in whole  # To a back end, any divergent exit is a break.
    shapes = {name for block in blocks for name in rare_shapes(module, block)}
    return whole | shapes | {name for name, holds in found.items() if holds}


def of_operands(module: Module, instruction: Instruction) -> Iterator[str]:
    """The variant of an operation, such as a scan, a bias or an atomic on shared memory."""
    cursor = OperandCursor(instruction.opcode)
    for operand in instruction.operands if instruction.opcode != Op.ExtInst else ():
        if (kind := cursor.next_kind() or "") in _TELLING_ENUMS:
            yield from (
                each.name for each in ENUMS[kind].parts(operand) if each and each.name != "None"
            )
        cursor.saw(kind, operand)
    if instruction.opcode in ATOMICS:
        yield from _storage(module, instruction.operands[0])
    yield from _decorations(module, instruction.result_id)


def of_image(module: Module, access: Instruction) -> Iterator[str]:
    if image := image_of(module, access):
        _, dim, is_depth, is_arrayed, is_multisampled, *_ = image.operands
        holding = {"Depth": is_depth == 1, "Arrayed": is_arrayed, "MS": is_multisampled}
        yield from (name for name, holds in holding.items() if holds)
        yield from {enumerant("Dim", dim)} - {"2D"}


def image_of(module: Module, access: Instruction) -> Instruction | None:
    """The type of the image that an instruction works on."""
    own = module.get(module[access.operand_ids[0]].type_id) if access.operand_ids else None
    if own and own.opcode == Op.TypeSampledImage:
        own = module[own.operands[0]]
    return own if own and own.opcode == Op.TypeImage else None


def of_register_pressure(dependence: Dependence) -> set[str]:
    """Many live values, and a loop if they are live at its header.

    This is an estimate, which takes the code for one straight line.
    """
    module, live, found = dependence.module, set[int](), set[str]()
    numbers = {i.result_id: i.type_id for i in dependence.code if is_number(module, i.type_id)}
    for each in reversed(dependence.code):
        live.discard(each.result_id)
        live.update(numbers.keys() & each.operand_ids if each.opcode != Op.Phi else ())
        scalars = sum(vector_size(module, numbers[value]) for value in live)
        if len(live) >= _LEAST_LIVE_VALUES and scalars >= _LEAST_LIVE_SCALARS:
            found |= {MANY_LIVE_VALUES, LOOP} if each.opcode == Op.LoopMerge else {MANY_LIVE_VALUES}
    return found


def unpadded_stride(module: Module, array: Instruction) -> int | None:
    """That of an array of numbers, if its elements were as close as they may be."""
    is_array = array.opcode in (Op.TypeArray, Op.TypeRuntimeArray)
    if not (is_array and is_number(module, element := array.operands[0])):
        return None
    size = vector_size(module, element)
    return (size + (size == 3)) * width_of(module, element) // 8


def widths(module: Module, type_ids: list[int]) -> set[str]:
    found = {width_of(module, each) for each in _with_parts(module, type_ids)}
    return {f"{width}-bit" for width in found - {32}}


def of_access(module: Module, pointer: int) -> Iterator[str]:
    """What is unusual about the memory that a pointer leads to."""
    variable, chains = variable_of(module, pointer), _chains(module, pointer)
    if variable.opcode == Op.Variable and _built_in(module, variable):
        return
    yield from _storage(module, pointer)
    yield from _decorations(module, variable.result_id)
    accessed = pointee_type(module, module[pointer].type_id)
    yield from widths(module, [accessed])
    current = module[pointee_type(module, variable.type_id)]
    is_local = storage_class(module, variable.type_id) in (
        StorageClass.Function,
        StorageClass.Private,
    )
    for index in (n for chain in chains for n in chain.operands[1 + _has_element(chain) :]):
        if is_local and not is_fixed_constant(module, index):
            yield "indexed variable"
        member = (*module[index].operands, 0)[0] if current.opcode == Op.TypeStruct else 0
        yield from _decorations(module, current.result_id, member)
        yield from _layout(module, current)
        current = module[current.operands[member]]
    for part in _with_parts(module, [accessed]):
        yield from _decorations(module, part)
        yield from _layout(module, module[part])


def of_source(module: Module, instruction: Instruction) -> Iterator[str]:
    """Where a value comes from, if that is neither memory nor an operation."""
    if instruction.opcode == Op.Variable and (built_in := _built_in(module, instruction)):
        yield enumerant("BuiltIn", built_in[0])
    elif instruction.opcode == Op.Variable and instruction.operands[0] == StorageClass.Input:
        yield "Input"
    elif instruction.opcode == Op.Variable and len(instruction.operands) > 1:
        yield "initialiser"
    elif instruction.opcode in (Op.SpecConstant, Op.SpecConstantTrue, Op.SpecConstantFalse):
        yield "OpSpecConstant"


def stage_of(module: Module) -> Iterator[str]:
    for entry_point in module.section(Section.ENTRY_POINTS):
        if entry_point.operands[0] != ExecutionModel.GLCompute:
            yield enumerant("ExecutionModel", entry_point.operands[0])


def _built_in(module: Module, variable: Instruction) -> tuple[int, ...] | None:
    return decoration(module, variable.result_id, Decoration.BuiltIn)


def _storage(module: Module, pointer: int) -> Iterator[str]:
    storage = storage_class(module, module[pointer].type_id)
    if storage == StorageClass.Uniform:
        held = _with_parts(module, [pointee_type(module, variable_of(module, pointer).type_id)])
        if all(decoration(module, each, Decoration.BufferBlock) is None for each in held):
            yield UNIFORM
    elif storage not in _USUAL_STORAGE:
        yield enumerant("StorageClass", storage)


def _layout(module: Module, aggregate: Instruction) -> Iterator[str]:
    if aggregate.opcode == Op.TypeMatrix:
        yield MATRIX
    elif stride := decoration(module, aggregate.result_id, Decoration.ArrayStride):
        yield from [PADDED_ARRAY] * (stride[0] > (unpadded_stride(module, aggregate) or stride[0]))


def _decorations(module: Module, target: int, member: int | None = None) -> Iterator[str]:
    for each in decorations(module, target) if target else ():
        is_of_member = each.opcode == Op.MemberDecorate
        kind = each.operands[1 + is_of_member]
        is_elsewhere = is_of_member and member not in (None, each.operands[1])
        if kind not in _USUAL_DECORATIONS and not is_elsewhere:
            yield enumerant("Decoration", kind)


def _with_parts(module: Module, type_ids: list[int]) -> dict[int, None]:
    def parts(type_id: int) -> tuple[int, ...]:
        own = module[type_id]
        count = None if own.opcode == Op.TypeStruct else int(own.opcode in _AGGREGATES)
        return own.operands[:count]

    return closure(filter(None, type_ids), parts)


def _chains(module: Module, pointer: int) -> list[Instruction]:
    chains, variable, current = [], variable_of(module, pointer), module[pointer]
    while current is not variable:
        chains += [current] * (current.opcode in ACCESS_CHAINS)
        current = module[current.operands[0]]
    return chains[::-1]


def _has_element(chain: Instruction) -> bool:
    return chain.opcode in (Op.PtrAccessChain, Op.InBoundsPtrAccessChain)


def _is_join(module: Module, label: int) -> bool:
    return len(set(predecessors(module, label))) > 1
