"""Edits and their undoing look at a few items of a long list, not at all of them."""

import random
from collections import Counter

import pytest

from spirv_ir import Block, Instruction, Op, Section, from_text, to_binary
from tests.support.shaders import shader

IDS = 100


def declare_alike(module, count):
    for n in range(count):
        module.declare(Instruction(Op.Undef, 8, IDS + n))


def declare_alike_and_remove_the_oldest(module, count):
    declare_alike(module, count)
    for n in range(count):
        module.remove(module[IDS + n])


def insert_at_one_place(module, count):
    block = module.block(4)
    for n in range(count // 2):
        module.insert_before(block.terminator, Instruction(Op.Undef, 8, IDS + n))
    middle = block.instructions[count // 4]
    for n in range(count // 2, count):
        module.insert_after(middle, Instruction(Op.Undef, 8, IDS + n))


def insert_and_remove_anywhere(module, count):
    choice, anchors = random.Random(1).choice, [module.block(4).terminator]
    for n in range(count):
        anchors.append(Instruction(Op.Undef, 8, IDS + n))
        module.insert_before(choice(anchors[:-1]), anchors[-1])
    for instruction in anchors[1:]:
        module.remove_all(instruction.parent, {instruction})


def add_and_move_blocks(module, count):
    function = module.function(3)
    blocks = [module.add_block(function, n + 1, IDS + n) for n in range(count)]
    for block in blocks:
        module.move_block(block, function, block.position - 1)


EDITS = [
    declare_alike,
    declare_alike_and_remove_the_oldest,
    insert_at_one_place,
    insert_and_remove_anywhere,
    add_and_move_blocks,
]


@pytest.fixture
def touches(monkeypatch):
    """Counts each comparison and hash of an instruction or a block, and each use of its order."""
    counter = Counter()

    def counted(operation):
        def count(*arguments):
            counter["touches"] += 1
            return operation(*arguments)

        return count

    for owner, names in ((Instruction, ("rank", "serial")), (Block, ("rank",))):
        monkeypatch.setattr(owner, "__eq__", counted(lambda a, b: a is b))
        monkeypatch.setattr(owner, "__hash__", counted(id))
        for name in names:
            slot = getattr(owner, name)
            monkeypatch.setattr(owner, name, property(counted(slot.__get__), counted(slot.__set__)))
    return counter


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.__name__)
def test_eight_times_the_edits_cost_far_less_than_64_times_as_much(edit, touches):
    def cost(count):
        module = from_text(shader())
        before = to_binary(module)
        touches.clear()
        with module.journal.temporarily():
            edit(module, count)
        assert to_binary(module) == before
        return touches.total()

    assert cost(2000) < 16 * cost(250)


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.__name__)
def test_positions_are_right_after_the_edits(edit):
    module = from_text(shader())
    edit(module, 300)
    blocks = module.function(3).blocks
    for items in (module.section(Section.GLOBALS), module.block(4).instructions, blocks):
        assert [item.position for item in items] == list(range(len(items)))
