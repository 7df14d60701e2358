"""Proposals that copy, move or restructure several blocks."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_fuzzer.splitting import end_with_branch, far_end, split_before
from spirv_ir import Block, Instruction, Op
from spirv_ir.analysis.availability import first_insertion_point
from spirv_ir.analysis.blocks import is_merge_or_continue, predecessors
from spirv_ir.analysis.types import vector_size
from spirv_ir.inlining import ids_to_replace
from spirv_ir.opcodes import RETURNS
from spirv_transformations import InstructionDescriptor, Transformation, require
from spirv_transformations.common.values import returns_void
from spirv_transformations.regions.conditional import Conditional
from spirv_transformations.regions.duplicate_region_with_selection import (
    DuplicateRegionWithSelection,
)
from spirv_transformations.regions.flatten_conditional_branch import FlattenConditionalBranch
from spirv_transformations.regions.inline_function import InlineFunction
from spirv_transformations.regions.merge_function_returns import (
    MergeFunctionReturns,
    ReturnMergingInfo,
)
from spirv_transformations.regions.outline_function import OutlineFunction
from spirv_transformations.regions.region import Region
from spirv_transformations.regions.return_routes import ReturnRoutes
from spirv_transformations.regions.side_effects import (
    SideEffectWrapperInfo,
    gives_value,
    side_effects,
)

# Steps that copy code would otherwise make the module grow exponentially.
_MOST_INSTRUCTIONS = 120
_LONGEST_RUN = 24  # of instructions in the last block of a region


def duplicate_region_with_selection(builder: Builder) -> Transformation:
    point = sample.point(builder)
    builder.require_room(point.home.function)
    region = _region(builder, point)
    (source,) = predecessors(builder.module, region.entry.id)
    condition = sample.value_of_type(builder, source.tail, declare.type_(builder, Op.TypeBool))
    results = region.results()
    joined = [value for value in results if region.reaches_exit(value)]
    # spirv-fuzz would order the phis of several blocks by those blocks' addresses in memory.
    require(len({value.block for value in joined}) < 2, "the result would depend on the replayer")
    return DuplicateRegionWithSelection(
        builder.fresh_id(),
        condition,
        builder.fresh_id(),
        region.entry.id,
        region.exit.id,
        builder.fresh_ids_for(block.id for block in region.blocks),
        builder.fresh_ids_for(value.result_id for value in results),
        builder.fresh_ids_for(value.result_id for value in joined),
    )


def flatten_conditional_branch(builder: Builder) -> Transformation:
    module, header = builder.module, sample.instruction(builder, Op.SelectionMerge).home
    builder.require_room(header.function)
    conditional = Conditional(module, header.id)
    effects = [effect for block in conditional.blocks for effect in side_effects(block)]
    require(len(effects) <= 8, "each side effect would add blocks")
    selectors = dict.fromkeys((2, 3, 4), 0)
    for phi in conditional.convergence.phis:
        if selectors.get(size := vector_size(module, phi.type_id)) == 0:
            declare.type_(builder, Op.TypeVector, declare.type_(builder, Op.TypeBool), size)
            selectors[size] = builder.fresh_id()
    wrappers = tuple(_wrapper(builder, effect) for effect in effects)
    return FlattenConditionalBranch(
        header.id, builder.chance.flip(), selectors[2], selectors[3], selectors[4], wrappers
    )


def inline_function(builder: Builder) -> Transformation:
    call = sample.instruction(builder, Op.FunctionCall)
    callee = builder.module.function(call.operands[0])
    _require_small(callee.blocks)
    builder.require_room(call.home.function)
    following = call.home.instructions[call.position + 1]
    if following.opcode != Op.Branch:
        split_before(builder, following)
    return InlineFunction(call.result_id, builder.fresh_ids_for(ids_to_replace(callee)))


def merge_function_returns(builder: Builder) -> Transformation:
    module, function = builder.module, sample.block(builder).function
    builder.require_room(function)
    returns = sum(block.terminator.opcode in RETURNS for block in function.blocks)
    require(returns > 1 or builder.chance.one_in(8), "there is little to merge")
    end_with_branch(builder, function.entry)
    declare.boolean(builder, True)
    declare.boolean(builder, False)
    has_value = not returns_void(module, function)
    infos = []
    for block, *_ in ReturnRoutes(module, function).loop_exits:
        if (first := first_insertion_point(block.instructions)).opcode != Op.Branch:
            split_before(builder, first)
        fillers = tuple((phi.result_id, declare.zero(builder, phi.type_id)) for phi in block.phis)
        flag, value = builder.fresh_ids(2)
        infos.append(ReturnMergingInfo(block.id, flag, value if has_value else 0, fillers))
    header, continue_target, ending, result = builder.fresh_ids(4)
    unused = declare.zero(builder, function.return_type) if has_value else 0
    return MergeFunctionReturns(
        function.id,
        header,
        continue_target,
        ending,
        result if has_value else 0,
        unused,
        tuple(infos),
    )


def outline_function(builder: Builder) -> Transformation:
    """Proposes to move blocks to a new function, which makes room in a function that is full."""
    point = sample.point(builder)
    caller = point.home.function
    had_room, old_count = builder.has_room(caller), len(caller.blocks)
    if not had_room:
        point = point.home.tail
        require(point.opcode == Op.SelectionMerge, "the region would have too few blocks")
    region = _region(builder, point)
    if is_merge_or_continue(builder.module, region.exit.id):
        last = split_before(builder, region.exit.tail, needs_room=False)
        region = Region(builder.module, region.entry.id, last.id)
    require(had_room or len(caller.blocks) - len(region.blocks) < old_count, "it frees no room")
    struct, signature, function, entry, caller_result, callee_result = builder.fresh_ids(6)
    return OutlineFunction(
        *(region.entry.id, region.exit.id),
        *(struct, signature, function, entry, caller_result, callee_result),
        builder.fresh_ids_for(value.result_id for value in region.inputs()),
        builder.fresh_ids_for(v.result_id for v in region.results() if region.is_used_outside(v)),
    )


def _region(builder: Builder, point: Instruction) -> Region:
    """A small region that starts with a new block, and whose last block is no header."""
    if point.home.merge and builder.chance.flip():
        point = point.home.tail
    entry = split_before(builder, point, needs_room=False)
    last = far_end(
        builder, builder.module.block(entry.merge_target) if point is entry.merge else entry
    )
    first = first_insertion_point(last.instructions).position
    end = first + 1 + builder.chance.below(_LONGEST_RUN)
    if end < last.tail.position:
        split_before(builder, last.instructions[end], needs_room=False)
    elif last.merge:
        split_before(builder, last.merge, needs_room=False)
    region = Region(builder.module, entry.id, last.id)
    _require_small(region.blocks)
    return region


def _require_small(blocks: list[Block]) -> None:
    size = sum(len(block.instructions) for block in blocks)
    require(1 < size <= _MOST_INSTRUCTIONS, "there is no code, or too much")


def _wrapper(builder: Builder, effect: Instruction) -> SideEffectWrapperInfo:
    where, (merge, execute) = InstructionDescriptor.of(effect), builder.fresh_ids(2)
    if not gives_value(builder.module, effect):
        return SideEffectWrapperInfo(where, merge, execute)
    actual, alternative, placeholder = builder.fresh_ids(3)
    zero = declare.zero(builder, effect.type_id, irrelevant=True)
    return SideEffectWrapperInfo(where, merge, execute, actual, alternative, placeholder, zero)
