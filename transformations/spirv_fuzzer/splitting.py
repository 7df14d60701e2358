"""Splitting blocks, so that a step finds the shape of block that it needs."""

from spirv_fuzzer.builder import Builder
from spirv_ir import Block, Instruction, Op
from spirv_ir.analysis.blocks import is_merge_or_continue
from spirv_transformations import InstructionDescriptor
from spirv_transformations.control_flow.split_block import SplitBlock


def split_step(builder: Builder, point: Instruction, *, needs_room: bool = True) -> SplitBlock:
    if needs_room:
        builder.require_room(point.home.function)
    return SplitBlock(InstructionDescriptor.of(point), builder.fresh_id())


def split_before(builder: Builder, point: Instruction, *, needs_room: bool = True) -> Block:
    """Returns the new block, which starts at the point."""
    builder.take(split_step(builder, point, needs_room=needs_room))
    return point.home


def end_with_branch(builder: Builder, block: Block) -> None:
    if block.terminator.opcode != Op.Branch:
        split_before(builder, block.tail)


def far_end(builder: Builder, start: Block) -> Block:
    """This block, or one a little further on at the same depth of nesting."""
    module, end = builder.module, start
    while builder.chance.flip():
        if end.merge:
            end = module.block(end.merge_target)
        elif end.terminator.opcode == Op.Branch and not is_merge_or_continue(
            module, end.successors[0]
        ):
            end = module.block(end.successors[0])
    return end
