"""Proposals that add, join and reorder blocks and branches."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_fuzzer.splitting import end_with_branch, far_end, split_before, split_step
from spirv_ir import Block, Op
from spirv_ir.analysis.blocks import is_merge_or_continue, predecessors
from spirv_ir.enums import LoopControl
from spirv_transformations import InstructionDescriptor, Transformation, require
from spirv_transformations.common.values import returns_void
from spirv_transformations.control_flow.add_dead_block import AddDeadBlock
from spirv_transformations.control_flow.add_dead_break import AddDeadBreak
from spirv_transformations.control_flow.add_dead_continue import AddDeadContinue
from spirv_transformations.control_flow.add_loop_preheader import AddLoopPreheader
from spirv_transformations.control_flow.adjust_branch_weights import AdjustBranchWeights
from spirv_transformations.control_flow.merge_blocks import MergeBlocks
from spirv_transformations.control_flow.move_block_down import MoveBlockDown
from spirv_transformations.control_flow.permute_phi_operands import PermutePhiOperands
from spirv_transformations.control_flow.replace_branch_from_dead_block_with_exit import (
    ReplaceBranchFromDeadBlockWithExit,
)
from spirv_transformations.control_flow.replace_opphi_id_from_dead_predecessor import (
    ReplaceOpPhiIdFromDeadPredecessor,
)
from spirv_transformations.control_flow.replace_opselect_with_conditional_branch import (
    ReplaceOpSelectWithConditionalBranch,
)
from spirv_transformations.control_flow.set_loop_control import SetLoopControl
from spirv_transformations.control_flow.set_selection_control import SetSelectionControl
from spirv_transformations.control_flow.swap_conditional_branch_operands import (
    SwapConditionalBranchOperands,
)
from spirv_transformations.control_flow.wrap_region_in_selection import WrapRegionInSelection

_EXITS = (Op.Kill, Op.Unreachable, Op.Return)


def add_dead_block(builder: Builder) -> Transformation:
    point = sample.point(builder)
    block = point.home
    builder.require_room(block.function)
    if point.opcode != Op.Branch or is_merge_or_continue(builder.module, point.operands[0]):
        split_before(builder, point)
    return AddDeadBlock(builder.fresh_id(), block.id, _condition(builder))


def add_dead_break(builder: Builder) -> Transformation:
    block = sample.block(builder)
    nesting = block.flow.nesting(block.id)
    header = builder.module.block(builder.chance.pick((nesting.construct, nesting.loop)))
    phi_ids = _prepare_edge(builder, block, header.merge_target)
    return AddDeadBreak(block.id, header.merge_target, _condition(builder), phi_ids)


def add_dead_continue(builder: Builder) -> Transformation:
    block = sample.block(builder)
    header = builder.module.block(block.flow.nesting(block.id).loop)
    phi_ids = _prepare_edge(builder, block, header.continue_target)
    return AddDeadContinue(block.id, _condition(builder), phi_ids)


def add_loop_preheader(builder: Builder) -> Transformation:
    header = sample.instruction(builder, Op.LoopMerge).home
    builder.require_room(header.function)
    # spirv-fuzz would send an unreachable back edge to the preheader too.
    is_reached = all(source.is_reachable for source in predecessors(builder.module, header.id))
    require(is_reached, "the result would depend on the replayer")
    return AddLoopPreheader(header.id, builder.fresh_id(), builder.fresh_ids(len(header.phis)))


def adjust_branch_weights(builder: Builder) -> Transformation:
    branch, chance = sample.instruction(builder, Op.BranchConditional), builder.chance
    first, second = (chance.pick((0, 1, 2, 1000, 2**31 - 1)) for _ in range(2))
    return AdjustBranchWeights(InstructionDescriptor.of(branch), (first, second))


def merge_blocks(builder: Builder) -> Transformation:
    return MergeBlocks(sample.instruction(builder, Op.Branch).operands[0])


def move_block_down(builder: Builder) -> Transformation:
    return MoveBlockDown(sample.block(builder).id)


def permute_phi_operands(builder: Builder) -> Transformation:
    phi = sample.instruction(builder, Op.Phi)
    return PermutePhiOperands(phi.result_id, builder.chance.shuffled(range(len(phi.operands) // 2)))


def replace_branch_from_dead_block_with_exit(builder: Builder) -> Transformation:
    block, opcode = sample.dead_block(builder), builder.chance.pick(_EXITS)
    if opcode != Op.Return or returns_void(builder.module, block.function):
        return ReplaceBranchFromDeadBlockWithExit(block.id, opcode)
    value = sample.value_of_type(builder, block.tail, block.function.return_type)
    return ReplaceBranchFromDeadBlockWithExit(block.id, Op.ReturnValue, value)


def replace_opphi_id_from_dead_predecessor(builder: Builder) -> Transformation:
    source = sample.dead_block(builder)
    successor = builder.module.block(builder.chance.pick(source.successors))
    phi = builder.chance.pick(successor.phis)
    value = sample.value_of_type(builder, source.tail, phi.type_id)
    return ReplaceOpPhiIdFromDeadPredecessor(phi.result_id, source.id, value)


def replace_opselect_with_conditional_branch(builder: Builder) -> Transformation:
    select = sample.instruction(builder, Op.Select)
    split_before(builder, select)
    arms = builder.chance.pick(((True, True), (True, False), (False, True)))
    if_true, if_false = (builder.fresh_id() if has_block else 0 for has_block in arms)
    return ReplaceOpSelectWithConditionalBranch(select.result_id, if_true, if_false)


def set_loop_control(builder: Builder) -> Transformation:
    header, chance = sample.instruction(builder, Op.LoopMerge).home, builder.chance
    control = int(chance.pick((LoopControl.NONE, LoopControl.Unroll, LoopControl.DontUnroll)))
    peel, partial = (chance.pick((0, 0, 0, 0, 1, 2, 5)) for _ in range(2))
    control |= (peel and LoopControl.PeelCount) | (partial and LoopControl.PartialCount)
    return SetLoopControl(header.id, control, peel, partial)


def set_selection_control(builder: Builder) -> Transformation:
    header = sample.instruction(builder, Op.SelectionMerge).home
    return SetSelectionControl(header.id, builder.chance.below(3))


def split_block(builder: Builder) -> Transformation:
    return split_step(builder, sample.point(builder))


def swap_conditional_branch_operands(builder: Builder) -> Transformation:
    branch = sample.instruction(builder, Op.BranchConditional)
    return SwapConditionalBranchOperands(InstructionDescriptor.of(branch), builder.fresh_id())


def wrap_region_in_selection(builder: Builder) -> Transformation:
    point = sample.point(builder)
    first = point.home
    last = far_end(builder, split_before(builder, point))
    last = split_before(builder, last.tail)
    return WrapRegionInSelection(first.id, last.id, _condition(builder, irrelevant=True))


def _condition(builder: Builder, *, irrelevant: bool = False) -> bool:
    """True or false, with the constant declared."""
    value = builder.chance.flip()
    declare.boolean(builder, value, irrelevant=irrelevant)
    return value


def _prepare_edge(builder: Builder, source: Block, target: int) -> tuple[int, ...]:
    """Make room for a new edge, and return a value for each phi of its target."""
    end_with_branch(builder, source)
    if target in source.successors:
        return ()
    phis = builder.module.block(target).phis
    return tuple(sample.value_of_type(builder, source.tail, phi.type_id) for phi in phis)
