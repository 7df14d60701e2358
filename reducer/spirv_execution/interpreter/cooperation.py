"""The rules for any instruction that has a cooperative matrix as its result or as an operand."""

from functools import lru_cache

import numpy as np

from spirv_execution.interface.plan import COMPUTE, UnsupportedError
from spirv_execution.interpreter.instructions.subgroups import Subgroups
from spirv_execution.interpreter.instructions.table import Meaning
from spirv_execution.interpreter.lanes import (
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    unknown_where,
    unsigned,
)
from spirv_execution.interpreter.machine import HazardError, Site
from spirv_execution.interpreter.matrix_elements import ElementLoop, element_loops, indexed_matrix
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Instruction, Module, Op

_OPEN_ELEMENTS = "it picks elements of a cooperative matrix, whose places a driver chooses"


def with_cooperation(site: Site, meaning: Meaning) -> Meaning:
    """The meaning of an instruction in a module that has cooperative matrices."""
    machine, instruction = site.machine, site.instruction
    loop = _loops(machine.module).get(instruction)
    if indexed_matrix(machine.module, instruction) and not (loop and instruction in loop.chains):
        raise UnsupportedError(_OPEN_ELEMENTS)
    if loop and instruction is loop.length:
        return lambda site: [Lanes(meaning(site)[0].data)]
    if loop:
        return _on_each_element(loop, meaning)
    values = (each for each in (instruction.result_id, *site.operand_ids) if each)
    types = [machine.module[each].type_id for each in values]
    if any(each and machine.types[each].matrix for each in types):
        return _on_whole_matrices(meaning)
    return meaning


def _differs(groups: Subgroups, part: Lanes | Pointer) -> Array:
    """The lanes whose bits or address differ from those in the first lane of their subgroup."""
    data = part.data if isinstance(part, Lanes) else np.atleast_1d(part.offset)
    if len(data) == 1:
        return ~EVERYWHERE
    bits = unsigned(data).reshape(-1, groups.size)
    return np.asarray(bits != bits[:, :1]).ravel()


def _on_whole_matrices(meaning: Meaning) -> Meaning:
    def cooperating(site: Site, *operands: Value) -> Value:
        machine, groups = site.machine, _full_subgroups(site)
        batch = machine.batch
        if batch.active_count < batch.size:
            is_partial = batch.any_in_group(~batch.active, groups.size) & ~batch.unknown_path
            site.forbid(Rule.NON_UNIFORM, is_partial, detail="only part of a subgroup has a matrix")
        batch.lose_track(groups.taint)
        if machine.takes_both_ways and batch.first_active(batch.unknown_path) is not None:
            raise HazardError(f"some invocations may miss {machine.text(site.instruction)}")
        if site.instruction.opcode != Op.FunctionCall:
            for operand, value in zip(site.operand_ids, operands, strict=True):
                if machine.types.of(operand).opcode in (Op.TypeInt, Op.TypeFloat, Op.TypeBool):
                    _require_uniform(groups, value[0])
                elif isinstance(value[0], Pointer):
                    batch.lose_track(unknown_where(_differs(groups, value[0])))
        return meaning(site, *operands)

    return cooperating


def _require_uniform(groups: Subgroups, scalar: Lanes) -> None:
    site, batch = groups.site, groups.site.machine.batch
    is_open = batch.any_in_group(scalar.taint != 0, groups.size)
    differs = _differs(groups, scalar) & ~is_open
    site.forbid(Rule.NON_UNIFORM, differs, detail="an operand beside a cooperative matrix")
    batch.lose_track(scalar.taint)


def _on_each_element(loop: ElementLoop, meaning: Meaning) -> Meaning:
    def alike(site: Site, *operands: Value) -> Value:
        groups, batch = _full_subgroups(site), site.machine.batch
        is_apart = batch.any_in_group(~batch.active, groups.size)
        for operand, value in zip(site.operand_ids, operands, strict=True):
            for part in () if operand in loop.per_element else value:
                is_apart = is_apart | _differs(groups, part) | (part.taint != 0)
        batch.lose_track(unknown_where(is_apart))
        return meaning(site, *operands)

    return alike


def _full_subgroups(site: Site) -> Subgroups:
    machine = site.machine
    if machine.planned.plan.stage != COMPUTE or machine.workgroup_size[0] % machine.subgroup_size:
        raise UnsupportedError(
            "its cooperative matrices need a workgroup whose width is a multiple of the "
            f"subgroup size, {machine.subgroup_size}"
        )
    return Subgroups(site)


@lru_cache(maxsize=1)
def _loops(module: Module) -> dict[Instruction, ElementLoop]:
    return {each: loop for loop in element_loops(module) for each in (loop.length, *loop.body)}
