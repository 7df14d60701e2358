import pytest
from hypothesis import given
from hypothesis import strategies as st

from spirv_ir import IdError, Instruction, Op, from_binary, from_text, to_binary
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import find_constants, find_type, last_equal_type
from spirv_ir.editing import kill, replace_uses, split_block
from spirv_ir.enums import Decoration
from tests.support.analyses import analyses
from tests.support.graphs import loop
from tests.support.shaders import shader

GROUPED = """
    OpName %30 "sum"
    OpDecorate %40 RelaxedPrecision
    %40 = OpDecorationGroup
    OpGroupDecorate %40 %30 %31
"""
OTHER = "%50 = OpFunction %1 None %2 \n %51 = OpLabel \n OpReturn \n OpFunctionEnd"


def declare(module, pick):
    module.declare(Instruction(Op.Constant, 8, module.bound, [pick(range(3))]))


def insert(module, pick):
    value = Instruction(Op.Not, 8, module.bound, [pick([10, 11])])
    module.insert(pick(module.function(3).blocks), 0, value)


def kill_a_value(module, pick):
    if values := [i for i in module.function(3).walk() if i.type_id == 8]:
        kill(module, pick(values))


def rename(module, pick):
    replace_uses(module, pick([10, 11, 30]), pick([10, 11]))


def split(module, pick):
    block = pick(module.function(3).blocks)
    rest = split_block(module, block.tail, module.bound)
    module.append(block, Instruction(Op.Branch, operands=[rest.id]))


def redirect(module, pick):
    blocks = module.function(3).blocks
    module.update(pick(blocks).terminator, opcode=Op.Branch, operands=[pick(blocks).id])


def move(module, pick):
    function = module.function(3)
    module.move_block(pick(function.blocks), function, pick(range(len(function.blocks))))


def drop_function(module, pick):
    if 50 in module:
        module.remove_function(module.function(50))


EDITS = [declare, insert, kill_a_value, rename, split, redirect, move, drop_function]


@given(st.lists(st.sampled_from(EDITS), max_size=10), st.randoms(use_true_random=True))
def test_edits_keep_the_analyses_current_and_can_be_undone(edits, generator):
    module, history = from_text(loop(annotations=GROUPED, functions=OTHER)), []
    for edit in edits:
        history.append((module.journal.mark(), to_binary(module), analyses(module)))
        edit(module, generator.choice)
        assert analyses(module) == analyses(from_binary(to_binary(module)))
    for mark, *before in reversed(history):
        module.journal.rollback(mark)
        assert [to_binary(module), analyses(module)] == before


def test_killing_takes_names_and_decorations_along():
    module = from_text(loop(annotations=GROUPED))
    assert decoration(module, 30, Decoration.RelaxedPrecision) == ()
    kill(module, module[30])
    assert module.users(30) == [module[31]]
    assert decoration(module, 31, Decoration.RelaxedPrecision) == ()


def test_an_id_has_one_definition_at_a_time():
    module = from_text(shader())
    with pytest.raises(IdError, match="%8 is defined twice"):
        module.declare(Instruction(Op.TypeSampler, 0, 8))
    with pytest.raises(IdError, match="%99 is not defined"):
        module[99]


def test_lookups_keep_the_order_of_declaration_after_an_undo():
    types = "\n".join(
        f"%{i} = OpTypeStruct %8 \n %{i + 10} = OpConstant %8 0" for i in (20, 21, 22)
    )
    module = from_text(shader(types=types, annotations="OpDecorate %22 Block"))
    with module.journal.temporarily():
        module.remove(module[20])
        module.remove(module[10])
        assert find_type(module, Op.TypeStruct, 8) == 21
    assert find_type(module, Op.TypeStruct, 8) == 20
    assert last_equal_type(module, 20) == 21
    assert find_constants(module, Op.Constant, 8, 0) == [10, 30, 31, 32]
