"""Proposals that move one instruction."""

from spirv_fuzzer import sample
from spirv_fuzzer.builder import Builder
from spirv_ir import Block
from spirv_ir.analysis.blocks import predecessors
from spirv_transformations import InstructionDescriptor, Transformation, require
from spirv_transformations.motion.move_instruction_down import MoveInstructionDown
from spirv_transformations.motion.propagate_instruction_down import PropagateInstructionDown
from spirv_transformations.motion.propagate_instruction_up import PropagateInstructionUp

_LONGEST_BLOCK = 100  # these kinds search the block for an instruction that can move


def move_instruction_down(builder: Builder) -> Transformation:
    return MoveInstructionDown(InstructionDescriptor.of(sample.code(builder)))


def propagate_instruction_down(builder: Builder) -> Transformation:
    block = _short_block(builder)
    copies = builder.fresh_ids_for(dict.fromkeys(block.successors))
    return PropagateInstructionDown(block.id, builder.fresh_id(), copies)


def propagate_instruction_up(builder: Builder) -> Transformation:
    block = _short_block(builder)
    sources = dict.fromkeys(source.id for source in predecessors(builder.module, block.id))
    return PropagateInstructionUp(block.id, builder.fresh_ids_for(sources))


def _short_block(builder: Builder) -> Block:
    block = sample.block(builder)
    require(len(block.instructions) <= _LONGEST_BLOCK, "the block is long")
    return block
