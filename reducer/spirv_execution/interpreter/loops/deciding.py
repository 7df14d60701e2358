"""The part of a loop that decides when it ends."""

from typing import NamedTuple

from spirv_execution.interpreter.loops.places import Place, accesses, called_by, may_overlap
from spirv_execution.interpreter.operations import WITH_STAGE_STATE
from spirv_execution.interpreter.structure import Structure
from spirv_ir import Instruction, Module, Op
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import ABORTS

# What these give depends on other invocations, or on memory that no pointer names.
_VARYING = (
    "OpAtomic",
    "OpImageRead",
    "OpGroup",
    "OpSubgroup",
    "OpIsHelper",
    "OpDPd",
    "OpFwidth",
)


class Deciding(NamedTuple):
    """If its phis and places hold what they held in an earlier trip, the loop never ends."""

    instructions: list[Instruction]
    """Those on which the loop's exits depend, in the order in which they run."""
    regular: set[Instruction]
    """The instructions that run exactly once in each trip."""
    phis: list[int]
    """The numbers of the header's phis that are among `instructions`."""
    places: list[Place]
    """What `instructions` read and the loop may write."""
    writers: set[Instruction]
    """The instructions that may write to `places`."""


def deciding_part(module: Module, structure: Structure, loop: range) -> Deciding | None:
    """None if the loop's end depends on something that cannot be watched."""
    blocks, regular = structure.blocks[loop.start : loop.stop], _regular_blocks(structure, loop)
    index_of = {i: n for n in loop for i in structure.blocks[n].instructions}
    touched = {each: list(accesses(module, each)) for each in index_of}
    written = [(i, place) for i in index_of for place, writes in touched[i] if writes]
    pending = [i for i in index_of if any(each.opcode in ABORTS for each in called_by(module, i))]
    pending += [
        block.terminator
        for block in blocks
        if not block.successors or any(structure.index[to] not in loop for to in block.successors)
    ]
    seen: set[Instruction] = set()
    places: dict[Place, None] = {}
    writers: set[Instruction] = set()
    while pending:
        if (instruction := pending.pop()) in seen or instruction not in index_of:
            continue
        seen.add(instruction)
        involved = (instruction, *called_by(module, instruction))
        if any(
            each.opcode in WITH_STAGE_STATE or op_name(each.opcode).startswith(_VARYING)
            for each in involved
        ):
            return None
        pending += (module[operand] for operand in instruction.operand_ids)
        for place in (p for p, writes in touched[instruction] if not writes and p not in places):
            if found := [i for i, target in written if may_overlap(module, place, target)]:
                places[place] = None
                writers.update(found)
                pending += found
        index = index_of[instruction]
        if index not in regular or (instruction.opcode == Op.Phi and index > loop.start):
            first = max(n for n in regular if n < index)
            end = min((n for n in regular if n >= index), default=loop.stop)
            pending += (block.terminator for block in structure.blocks[first:end])
    if not all(place.is_traced for place in places):
        return None
    return Deciding(
        [each for each in index_of if each in seen],
        {each for each, index in index_of.items() if index in regular},
        [number for number, phi in enumerate(blocks[0].phis) if phi in seen],
        list(places),
        writers,
    )


def _regular_blocks(structure: Structure, loop: range) -> set[int]:
    """The blocks that no branch within the loop passes over or repeats."""
    regular = set(loop)
    for index in loop:
        for target in (structure.index[label] for label in structure.blocks[index].successors):
            if target == loop.start:
                regular -= set(range(index + 1, loop.stop))
            elif target in loop:
                regular -= set(
                    range(index + 1, target) if target > index else range(target, index + 1)
                )
    return regular
