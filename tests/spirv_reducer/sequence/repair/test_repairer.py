"""Steps are rewritten when a step that they depended on is deleted."""

import attrs
import pytest

from spirv_ir import Op, from_text
from spirv_ir.enums import FunctionControl, StorageClass
from spirv_protos import pb
from spirv_reducer.sequence.repair.repairer import StepRepairer
from spirv_transformations import InstructionDescriptor as Before
from spirv_transformations.arithmetic.swap_commutable_operands import SwapCommutableOperands
from spirv_transformations.control_flow.add_dead_block import AddDeadBlock
from spirv_transformations.control_flow.split_block import SplitBlock
from spirv_transformations.declarations.add_constant_boolean import AddConstantBoolean
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from spirv_transformations.declarations.add_local_variable import AddLocalVariable
from spirv_transformations.declarations.add_type_vector import AddTypeVector
from spirv_transformations.functions.set_function_control import SetFunctionControl
from spirv_transformations.memory.load import Load
from spirv_transformations.memory.mutate_pointer import MutatePointer
from spirv_transformations.memory.store import Store
from spirv_transformations.regions.inline_function import InlineFunction
from spirv_transformations.regions.outline_function import OutlineFunction
from spirv_transformations.replay import Replayer
from spirv_transformations.synonyms.add_loop_to_create_int_constant_synonym import (
    AddLoopToCreateIntConstantSynonym as AddLoop,
)
from spirv_transformations.synonyms.add_synonym import AddSynonym
from tests.support.sequences import editing_faults
from tests.support.shaders import BASICS, shader

COPY = pb.TransformationAddSynonym.COPY_OBJECT
SHADER = shader(
    """
    %30 = OpVariable %20 Function
    %31 = OpIAdd %8 %10 %11
    OpBranch %32
    %32 = OpLabel
    %33 = OpIMul %8 %31 %31
    OpStore %30 %33
    OpReturn
    """,
    types="""
    %20 = OpTypePointer Function %8
    %21 = OpTypePointer Workgroup %8
    %22 = OpVariable %21 Workgroup
    """,
    basics=BASICS.replace("%7 = OpConstantFalse %5", ""),
    stage="GLCompute",
)
AT_PRODUCT = Before(33, Op.IMul)
IRRELEVANT_ZERO = AddConstantScalar(49, 8, (0,), is_irrelevant=True)


def copy(value, result, place=AT_PRODUCT):
    return AddSynonym(value, COPY, result, place)


def loop(start, stride, count):
    return AddLoop(11, start, stride, count, 32, *range(60, 67))


def outline(block, first_id):
    return OutlineFunction(block, block, *range(first_id, first_id + 6))


def without(deleted, steps, needed=()):
    replayer = Replayer(from_text(SHADER))
    assert all(replayer.replay(steps))
    repaired = StepRepairer(replayer, dict(enumerate(steps))).repair(dict.fromkeys(deleted), needed)
    if repaired is None:
        return None
    assert all(replayer.replay(list(repaired.values())))
    return list(repaired.values())


def test_a_step_on_inlined_code_moves_to_the_function_that_it_came_from():
    outlined = attrs.evolve(outline(32, 50), input_id_to_fresh_id=((31, 56), (30, 57)))
    replayer = Replayer(from_text(SHADER))
    assert all(replayer.replay([outlined]))
    call, last = replayer.module.block(32).instructions
    split = SplitBlock(Before.of(last), 60)
    inlined = InlineFunction(call.result_id, ((53, 70), (33, 71)))
    steps = [outlined, split, inlined, SwapCommutableOperands(Before(71, Op.IMul))]
    assert without([1, 2], steps) == [outlined, SwapCommutableOperands(AT_PRODUCT)]


FIRST_DELETED = {
    "a descriptor moves to the instruction that it meant": (
        [copy(31, 50), copy(11, 51, Before(50, Op.IMul))],
        [copy(11, 51, AT_PRODUCT)],
    ),
    "a descriptor of a deleted instruction moves to the next": (
        [copy(31, 50), copy(11, 51, Before(50, Op.CopyObject))],
        [copy(11, 51, AT_PRODUCT)],
    ),
    "a value is replaced by what it was made from": (
        [copy(31, 50), copy(50, 51)],
        [copy(31, 51)],
    ),
    "a constant is replaced by an equal one": (
        [AddConstantScalar(50, 8, (1,)), copy(50, 51)],
        [copy(11, 51)],
    ),
    "a constant is replaced by another": (
        [AddConstantScalar(50, 8, (77,)), copy(50, 51)],
        [copy(10, 51)],
    ),
    "a block is replaced by the one that now holds its instructions": (
        [SplitBlock(Before(31, Op.IAdd), 50), AddDeadBlock(51, 50, True)],
        [AddDeadBlock(51, 4, True)],
    ),
    "a condition takes the value that has a constant": (
        [AddConstantBoolean(50, False), AddDeadBlock(51, 4, False)],
        [AddDeadBlock(51, 4, True)],
    ),
    "constants that must fit together change together": (
        [AddConstantScalar(50, 8, (78,)), AddConstantScalar(51, 8, (77,)), loop(50, 51, 11)],
        [loop(11, 10, 11)],
    ),
    "a link leaves a chain of outlined functions": (
        [outline(32, 50), outline(53, 60), SetFunctionControl(62, FunctionControl.DontInline)],
        [outline(32, 60), SetFunctionControl(62, FunctionControl.DontInline)],
    ),
    "a function is replaced by the one that now holds its instructions": (
        [outline(32, 50), SetFunctionControl(52, FunctionControl.DontInline)],
        [SetFunctionControl(3, FunctionControl.DontInline)],
    ),
    "a store never moves to a variable that matters": (
        [AddLocalVariable(50, 20, 3, 10, True), Store(50, 11, AT_PRODUCT), copy(31, 51)],
        [copy(31, 51)],
    ),
    "a load moves to a private variable, and not to shared memory": (
        [AddLocalVariable(50, 20, 3, 10, True), Load(51, 50, AT_PRODUCT)],
        [Load(51, 30, AT_PRODUCT)],
    ),
}


@pytest.mark.parametrize(("steps", "left"), FIRST_DELETED.values(), ids=list(FIRST_DELETED))
def test_repairs(steps, left):
    assert without([0], steps) == left


@pytest.mark.parametrize(
    ("pointer", "storage"), [(30, StorageClass.Function), (22, StorageClass.Workgroup)]
)
def test_a_write_to_shared_memory_never_moves(pointer, storage):
    steps = [IRRELEVANT_ZERO, copy(31, 50), MutatePointer(pointer, 51, Before(50, Op.IMul))]
    moved = [IRRELEVANT_ZERO, MutatePointer(pointer, 51, AT_PRODUCT)]
    assert without([1], steps, needed=[2]) == (moved if storage == StorageClass.Function else None)


def test_declarations_go_with_the_last_step_that_they_served():
    unused = AddTypeVector(52, 8, 2)
    steps = [AddConstantScalar(50, 8, (77,)), unused, copy(50, 51)]
    assert without([2], steps) == [unused]
    assert without([2], steps, needed=[0]) == steps[:2]


@pytest.mark.needs("spirv-val")
def test_random_edits_of_real_recordings_stay_valid():
    faults, repaired_steps = editing_faults(60)
    assert faults == []
    assert repaired_steps > 500
