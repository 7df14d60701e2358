"""Containing a branch that a correct driver may take either way.

Lanes take the nominal way. When they reach the merge block, all that any way through the
selection might have written becomes unknown, and the rest of their results can still be compared.
"""

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.closures import closure_for, has_effect, meaning_of
from spirv_execution.interpreter.lanes import EVERYWHERE, Array, Value, unknown_where
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.operations import WITH_STAGE_STATE
from spirv_execution.interpreter.rules import BrokenRuleError
from spirv_execution.interpreter.structure import Structure
from spirv_ir import Instruction, Op
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import MERGES

_BEYOND_STORES = (
    "OpFunctionCall",
    "OpAtomic",
    "OpImageWrite",
    "OpControlBarrier",
    "OpMemoryBarrier",
    "OpGroupNonUniform",
    "OpSubgroup",
    "OpCooperativeMatrix",
)


def contained_body(machine: Machine, structure: Structure, header: int) -> list[Instruction] | None:
    """The instructions of a selection whose only effects are its stores and its merge's phis."""
    if not structure.blocks[header].is_selection_header:
        return None
    merge = structure.index[structure.blocks[header].merge_target]
    blocks = structure.blocks[header + 1 : merge]
    for block in (structure.blocks[header], *blocks):
        targets = [structure.index[label] for label in block.successors]
        if not targets or not all(header < target <= merge for target in targets):
            return None
    body = [i for block in blocks for i in block.instructions[:-1] if i.opcode not in MERGES]
    allowed = {None, *blocks}  # Names and decorations are in no block.
    for instruction in body:
        users = machine.module.users(instruction.result_id) if instruction.result_id else []
        phis = structure.blocks[merge].phis
        if any(user.block not in allowed and user not in phis for user in users):
            return None
        if instruction.opcode in WITH_STAGE_STATE or op_name(instruction.opcode).startswith(
            _BEYOND_STORES
        ):
            return None
    return [instruction for instruction in body if has_effect(machine, instruction)]


def taint_stores(machine: Machine, body: list[Instruction], lanes: Array) -> None:
    """Make unknown, in `lanes`, whatever an instruction of `body` might store to."""
    batch = machine.batch
    batch.activate(lanes)
    batch.is_probing = True
    try:
        sites = [Site(machine, each, machine.positions[each]) for each in body]
        meanings = (_any_value if s.instruction.opcode == Op.Phi else meaning_of(s) for s in sites)
        closures = [
            closure_for(*pair, outlives_loop=False) for pair in zip(sites, meanings, strict=True)
        ]
        # The second pass finds any address that depends on what the first has made unknown.
        for closure in closures * 2:
            closure()
    except (BrokenRuleError, UnsupportedError):
        batch.lose_track(unknown_where(EVERYWHERE))
    finally:
        batch.is_probing = False


def _any_value(site: Site) -> Value:
    return site.type.zeros(unknown_where(EVERYWHERE))
