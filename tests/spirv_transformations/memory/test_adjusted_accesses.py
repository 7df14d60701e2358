import pytest

from spirv_ir import Op
from spirv_ir.enums import MemoryAccess
from spirv_transformations import InstructionDescriptor
from spirv_transformations.memory.set_memory_operands_mask import SetMemoryOperandsMask
from spirv_transformations.memory.swap_function_variables import SwapFunctionVariables
from spirv_transformations.memory.toggle_access_chain_instruction import (
    ToggleAccessChainInstruction,
)
from tests.support.memory import END, memory_shader
from tests.support.steps import check_applies, check_rejects

VOLATILE, ALIGNED = MemoryAccess.Volatile, MemoryAccess.Aligned
NONTEMPORAL = MemoryAccess.Nontemporal
ACCESSES = {
    Op.Load: "%90 = OpLoad %8 %70",
    Op.Store: "OpStore %70 %11",
    Op.CopyMemory: "OpCopyMemory %70 %70",
    Op.Nop: "OpNop",
}


def access(opcode, masks, version="1.4"):
    return memory_shader(f"{ACCESSES[opcode]} {masks}", version=version)


def set_mask(opcode, mask, index):
    return SetMemoryOperandsMask(InstructionDescriptor(4, opcode), mask, index)


@pytest.mark.parametrize(
    ("opcode", "before", "mask", "index", "after"),
    [
        (Op.Load, "", 0, 0, "None"),
        (Op.Load, "Aligned 4", ALIGNED | VOLATILE, 0, "Volatile|Aligned 4"),
        (Op.Store, "Nontemporal", VOLATILE, 0, "Volatile"),
        (Op.CopyMemory, "", VOLATILE, 1, "None Volatile"),
        (Op.CopyMemory, "Nontemporal", 0, 1, "Nontemporal None"),
        (Op.CopyMemory, "None Volatile", NONTEMPORAL, 0, "Nontemporal Volatile"),
        (Op.CopyMemory, "Aligned 4 None", NONTEMPORAL, 1, "Aligned 4 Nontemporal"),
    ],
)
def test_sets_a_mask(opcode, before, mask, index, after):
    check_applies(set_mask(opcode, mask, index), access(opcode, before), access(opcode, after))


@pytest.mark.parametrize(
    ("reason", "opcode", "before", "mask", "index"),
    [
        ("no memory operands", Op.Nop, "", 0, 0),
        ("must stay so", Op.Load, "Volatile", 0, 0),
        ("must stay so", Op.CopyMemory, "Volatile", 0, 1),
        ("may change", Op.Load, "Aligned 4", 0, 0),
        ("may change", Op.Store, "", ALIGNED, 0),
        ("no such mask", Op.Store, "", 0, 1),
        ("no such mask", Op.CopyMemory, "", 0, 2),
        ("cannot be split", Op.CopyMemory, "Aligned 4", ALIGNED, 1),
    ],
)
def test_rejects_a_mask(reason, opcode, before, mask, index):
    check_rejects(set_mask(opcode, mask, index), access(opcode, before), reason)


def test_rejects_a_second_mask_before_version_1_4():
    check_rejects(set_mask(Op.CopyMemory, 0, 1), access(Op.CopyMemory, "", "1.3"), "no such mask")


@pytest.mark.parametrize(
    ("old", "new"), [("AccessChain", "InBoundsAccessChain"), ("InBoundsAccessChain", "AccessChain")]
)
def test_toggles_an_access_chain(old, new):
    step = ToggleAccessChainInstruction(InstructionDescriptor(90, getattr(Op, old)))
    check_applies(step, *(memory_shader(f"%90 = Op{name} %30 %71 %10") for name in (old, new)))


def declaring(*ids):
    return memory_shader(variables="\n".join(f"%{i} = OpVariable %30 Function" for i in ids))


@pytest.mark.parametrize(
    ("first", "second", "order"),
    [
        (90, 92, (92, 91, 90)),
        (92, 90, (92, 91, 90)),
        (90, 91, (91, 90, 92)),
        (91, 91, (90, 91, 92)),
    ],
)
def test_swaps_variables(first, second, order):
    check_applies(SwapFunctionVariables(first, second), declaring(90, 91, 92), declaring(*order))


REJECTIONS = {
    "not an access chain": ToggleAccessChainInstruction(END),
    "%99 is not defined": SwapFunctionVariables(70, 99),
    "%11 is not an OpVariable": SwapFunctionVariables(11, 70),
    "%50 is not in a block": SwapFunctionVariables(50, 51),
    "different functions": SwapFunctionVariables(70, 82),
}


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(REJECTIONS[reason], memory_shader(), reason)
