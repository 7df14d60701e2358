"""Turning an instruction into a closure that runs it."""

from collections.abc import Callable

import spirv_execution.interpreter.instructions  # noqa: F401 (it fills the table)
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.cooperation import with_cooperation
from spirv_execution.interpreter.instructions.addresses import with_addresses
from spirv_execution.interpreter.instructions.table import MEANINGS, Key, Meaning
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.divergence import DivergenceError, run_apart
from spirv_execution.interpreter.memory.private import merged
from spirv_execution.interpreter.relaxed import with_relaxed_precision
from spirv_ir import Instruction, Module, Op
from spirv_ir.building import extended_set_name
from spirv_ir.grammar import EXTENDED_SETS, op_name

Closure = Callable[[], None]

_SCALARS_PER_OPERATION = 8
_GLSL = "GLSL.std.450"
_WITHOUT_EFFECT = ("NonSemantic.", "OpenCL.DebugInfo.", "DebugInfo")


def has_effect(machine: Machine, instruction: Instruction) -> bool:
    """False for debug information and its like."""
    if instruction.opcode not in (Op.ExtInst, Op.ExtInstWithForwardRefsKHR):
        return True
    return not extended_set_name(machine.module, instruction.operands[0]).startswith(
        _WITHOUT_EFFECT
    )


def cost_of(machine: Machine, instruction: Instruction) -> int:
    """The operations that an instruction counts as: more than one if it moves a large composite."""
    moved = machine.types[instruction.type_id].count if instruction.type_id else 0
    if instruction.opcode in (Op.Store, Op.CopyMemory):
        moved = machine.types.pointee(instruction.operands[0]).count
    elif instruction.opcode == Op.Variable:
        moved = machine.types.pointee(instruction.result_id).count
    return 1 + moved // _SCALARS_PER_OPERATION


def key_of(module: Module, instruction: Instruction) -> Key:
    """An instruction's key in the table. It is empty for one of another extended set."""
    if instruction.opcode != Op.ExtInst:
        return instruction.opcode
    is_glsl = extended_set_name(module, instruction.operands[0]) == _GLSL
    entry = EXTENDED_SETS[_GLSL].get(instruction.operands[1]) if is_glsl else None
    return entry.name if entry else ""


def meaning_of(site: Site) -> Meaning:
    """The table's entry for an instruction. Raises `UnsupportedError` if there is none."""
    module, instruction = site.machine.module, site.instruction
    key = key_of(module, instruction)
    if meaning := MEANINGS.get(key) or site.machine.stage_meanings.get(instruction.opcode):
        space = site.machine.addresses
        return with_addresses(site, meaning, space) if space else meaning
    name = op_name(instruction.opcode)
    if instruction.opcode == Op.ExtInst:
        set_name = extended_set_name(module, instruction.operands[0])
        name = f"{key or f'instruction {instruction.operands[1]}'} of {set_name}"
    raise UnsupportedError(f"it uses {name}")


def closure_for(site: Site, meaning: Meaning, outlives_loop: bool) -> Closure:
    machine, operand_ids, result_id = site.machine, site.operand_ids, site.instruction.result_id
    values, value_of = machine.values, machine.values.__getitem__
    if machine.types.has_matrices:
        meaning = with_cooperation(site, meaning)
    if site.is_relaxed or site.instruction.opcode == Op.FunctionCall:
        meaning = with_relaxed_precision(site, meaning)

    def run() -> None:
        try:
            values[result_id] = meaning(site, *map(value_of, operand_ids))
        except DivergenceError as error:
            values[result_id] = run_apart(site, meaning, map(value_of, operand_ids), error.choices)

    def run_keeping_other_lanes() -> None:
        old, batch = values.get(result_id), machine.batch
        run()
        if batch.active_count < batch.size and old is not None:
            values[result_id] = merged(values[result_id], batch.active, old)

    return run_keeping_other_lanes if outlives_loop else run
