"""What is safe by the module's text alone, whatever values it computes."""

import math

from spirv_execution.interface.address_sources import is_address_type
from spirv_execution.interpreter.closures import has_effect, key_of
from spirv_execution.interpreter.instructions.table import MEANINGS
from spirv_execution.interpreter.loops.places import CHAINS, functions_from
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.memory.dereferencing import WITH_ELEMENT
from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import is_pointer
from spirv_ir.enums import StorageClass
from spirv_ir.grammar import op_name

_BY_TEXEL = ("Fetch", "Read", "Write", "TexelPointer")
_READ_ONLY = (StorageClass.Input, StorageClass.UniformConstant)
_DEEPEST = 8


def only_gives_a_value(module: Module, instruction: Instruction) -> bool:
    """Whether an instruction has a result, and can neither write memory nor leave its bounds."""
    pointers = (each for each in instruction.operand_ids if is_pointer(module, each))
    return (
        instruction.type_id != 0
        and instruction.opcode != Op.FunctionCall
        and module[instruction.type_id].opcode != Op.TypeVoid
        and not _addresses_a_texel(instruction)
        and all(module.type_of(each).operands[0] in _READ_ONLY for each in pointers)
    )


def greatest(module: Module, value_id: int, depth: int = _DEEPEST) -> float:
    """The most that an integer can be, read as unsigned."""
    made = module[value_id]
    if made.opcode == Op.Constant:
        return made.operands[0]
    if not depth:
        return math.inf
    key, operands = key_of(module, made), made.operand_ids[made.opcode == Op.ExtInst :]

    def most(number: int) -> float:
        return greatest(module, operands[number], depth - 1)

    def is_constant(number: int) -> bool:
        return module[operands[number]].opcode == Op.Constant

    match key:
        case Op.BitwiseAnd | "UMin":
            return min(most(0), most(1))
        case Op.UMod if is_constant(1) and most(1):
            return most(1) - 1
        case "UClamp" | "SClamp" if is_constant(1) and is_constant(2):
            return max(most(1), most(2))
        case Op.Select:
            return max(most(1), most(2))
        case Op.ShiftRightLogical if is_constant(1):
            bits = module[made.type_id].operands[0]
            return ((1 << bits) - 1) >> int(most(1)) if most(1) < bits else math.inf
        case Op.Bitcast | Op.CopyObject if module.type_of(operands[0]).opcode == Op.TypeInt:
            return most(0)
        case Op.Load if stored := _only_values_of(module, module[operands[0]]):
            return max(greatest(module, each, depth - 1) for each in stored)
    return math.inf


def is_plainly_safe(machine: Machine) -> bool:
    """Whether the module has no loop, and nothing else that could hang or leave its bounds."""
    module = machine.module
    functions = functions_from(module, machine.planned.interface.entry_point.operands[1])
    blocks = [block for function in functions for block in function.blocks]
    targets = {label for block in blocks for label in block.successors}
    targets |= {function.entry.id for function in functions}
    code = [i for block in blocks if block.id in targets for i in block.instructions]
    opcodes = {each.opcode for each in code}
    may_diverge = not opcodes.isdisjoint((Op.BranchConditional, Op.Switch))
    if {Op.LoopMerge, Op.Unreachable} & opcodes or (may_diverge and Op.ControlBarrier in opcodes):
        return False
    return all(_stays_in_bounds(machine, each) for each in code if has_effect(machine, each))


def _stays_in_bounds(machine: Machine, instruction: Instruction) -> bool:
    module, operands = machine.module, instruction.operands
    pointers = (
        module[each].type_id for each in instruction.operand_ids if is_pointer(module, each)
    )
    if instruction.opcode in WITH_ELEMENT or any(
        is_address_type(module, each) for each in pointers
    ):
        return False
    if instruction.opcode in (Op.VectorExtractDynamic, Op.VectorInsertDynamic):
        return greatest(module, operands[-1]) < machine.types.of(operands[0]).length
    if instruction.opcode in CHAINS:
        held = machine.types.pointee(operands[0])
        for index in (greatest(module, each) for each in operands[1:]):
            if index >= held.length:
                return False
            held = held.parts[int(index) if held.opcode == Op.TypeStruct else 0]
        return True
    if _addresses_a_texel(instruction):
        return False
    return (
        key_of(module, instruction) in MEANINGS
        or instruction.opcode in (Op.FunctionCall, Op.Variable)
        or not any(is_pointer(module, each) for each in instruction.operand_ids)
        or only_gives_a_value(module, instruction)
    )


def _addresses_a_texel(instruction: Instruction) -> bool:
    name = op_name(instruction.opcode)
    return "Image" in name and name.endswith(_BY_TEXEL)


def _only_values_of(module: Module, variable: Instruction) -> list[int]:
    """All that a local variable may hold, if it is only ever loaded and stored as a whole."""
    if variable.opcode != Op.Variable or not variable.function:
        return []
    users = [each for each in module.users(variable.result_id) if each.block]
    if any(each.opcode not in (Op.Load, Op.Store) for each in users):
        return []
    return [
        *variable.operands[1:],
        *(each.operands[1] for each in users if each.opcode == Op.Store),
    ]
