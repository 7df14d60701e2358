"""Whether a value is sure to be defined, so that a new branch or address may depend on it.

A shader may compute undefined values as long as it makes no use of them, so a step cannot assume
anything of the values that it finds. The search here is short, and says no when it gives up.

It relies on what the kinds' hazards maintain: irrelevant memory, irrelevant parameters and the
parameters and results of livesafe functions are always defined.
"""

from collections.abc import Iterator, Sequence

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import dominates
from spirv_ir.analysis.declarations import calls_to
from spirv_ir.analysis.types import pointee_type, storage_class
from spirv_ir.editing import phi_pairs
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import CONSTANTS
from spirv_transformations.facts import Facts
from spirv_transformations.hazards.accesses import OWN_STORAGE
from spirv_transformations.hazards.operations import (
    holds_only_floats,
    is_self_contained,
    may_be_undefined,
)
from spirv_transformations.memory.hidden_writes import writers
from spirv_transformations.memory.pointers import root_of

_MOST_VISITS = 24
_FROM_THE_HOST = (
    StorageClass.Input,
    StorageClass.Uniform,
    StorageClass.StorageBuffer,
    StorageClass.PushConstant,
)
_Sources = Sequence[int] | None  # the values that something is made from; None if unknown


def is_defined(module: Module, facts: Facts, value_id: int) -> bool:
    """Whether a value is known to be defined. Floats pass, since no safe step branches on one."""
    return _are_defined(module, facts, [value_id])


def holds_defined(module: Module, facts: Facts, pointer_id: int, point: Instruction) -> bool:
    """Whether a load before `point` would be `is_defined`."""
    if holds_only_floats(module, pointee_type(module, module[pointer_id].type_id)):
        return True
    sources = _contents(module, facts, pointer_id, point)
    return sources is not None and _are_defined(module, facts, list(sources))


def value_hazards(
    module: Module, facts: Facts, point: Instruction, *value_ids: int
) -> Iterator[str]:
    """Yields the hazards of values that a step branches on or hands on, unless it never runs."""
    if not facts.is_dead(point.home.id) and not _are_defined(module, facts, list(value_ids)):
        yield "a value may be undefined"


def _are_defined(module: Module, facts: Facts, pending: list[int]) -> bool:
    seen = set(pending)
    while pending:
        value = module[pending.pop()]
        if holds_only_floats(module, value.type_id):
            continue
        sources = _sources(module, facts, value)
        if sources is None:
            return False
        pending += (source for source in sources if source not in seen)
        seen.update(sources)
        if len(seen) > _MOST_VISITS and pending:
            return False
    return True


def _sources(module: Module, facts: Facts, value: Instruction) -> _Sources:
    opcode = value.opcode
    if opcode in CONSTANTS:
        return None if opcode == Op.SpecConstantOp else value.operand_ids
    if opcode == Op.Load:
        return _contents(module, facts, value.operands[0], value)
    if opcode == Op.Phi:
        return [source for source, edge in phi_pairs(value) if not facts.is_dead(edge)]
    if opcode == Op.FunctionParameter:
        return _arguments(module, facts, value)
    if opcode == Op.FunctionCall:
        return () if facts.is_livesafe(value.operands[0]) else None
    if not is_self_contained(module, value) or may_be_undefined(module, value):
        return None
    return value.operand_ids[1:] if opcode == Op.ExtInst else value.operand_ids


def _arguments(module: Module, facts: Facts, parameter: Instruction) -> _Sources:
    function = parameter.function
    assert function is not None
    if facts.is_irrelevant(parameter.result_id) or facts.is_livesafe(function.id):
        return ()
    calls = (call for call in calls_to(module, function.id) if not facts.is_dead(call.home.id))
    return [call.operands[1 + parameter.position] for call in calls] or None


def _contents(module: Module, facts: Facts, pointer_id: int, point: Instruction) -> _Sources:
    storage = storage_class(module, module[pointer_id].type_id)
    if storage in _FROM_THE_HOST:
        return ()
    if storage not in OWN_STORAGE:
        return None
    if facts.has_irrelevant_pointee(pointer_id):
        return ()
    variable = root_of(module, pointer_id)
    if (
        variable.opcode != Op.Variable
        or module.def_use.user_count(variable.result_id) > _MOST_VISITS
    ):
        return None
    stores = list(writers(module, variable.result_id))
    if any(store.opcode != Op.Store for store in stores):
        return None
    is_set = len(variable.operands) > 1 or any(
        store.operands[0] == variable.result_id and store is not point and dominates(store, point)
        for store in stores
    )
    return [*variable.operands[1:], *(store.operands[1] for store in stores)] if is_set else None
