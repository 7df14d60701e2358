"""Cutting a module off after one value, so that what only uses that value is gone."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import networkx as nx

from spirv_ir import Instruction, Module, Op, Section, from_binary, to_binary
from spirv_ir.analysis.availability import dominates
from spirv_ir.analysis.graphs import closure
from spirv_ir.analysis.types import is_plain_data, scalar_type, storage_class
from spirv_ir.editing import phi_pairs, strip_annotations
from spirv_ir.enums import StorageClass
from spirv_reducer.groups.causes.converting import (
    are_floats,
    as_float,
    as_word,
    can_be_word,
    from_word,
    is_number,
    new_variable,
    splat,
)
from spirv_reducer.groups.causes.dependence import arguments_for, code_of, is_in_loop, is_output
from spirv_reducer.module.defined.local_size import set_size_modes
from spirv_reducer.module.rewrite.building import Builder, point_after
from spirv_reducer.module.rewrite.replacements import FLOAT_ONES

_BOUND_TO_CONTROL_FLOW = (Op.Phi, Op.FunctionParameter, Op.FunctionCall)
_StandIn = Callable[[Module, Instruction], int | None]
"""Gives what takes the place of one of those."""


class Cut(NamedTuple):
    binary: bytes
    has_same_value: bool = True
    """If not, its passing does not show that the value was right."""


def ending_at(binary: bytes, value_id: int, runs: bool) -> Iterator[Cut]:
    """The forms of a module that end at this value, the plainest first."""
    if plainest := _alone(binary, value_id, _earliest if runs else _unknown, runs):
        yield plainest
        # A counter often starts at 0, which hides many a fault.
        if not plainest.has_same_value and (other := _alone(binary, value_id, _one, runs)):
            yield other
    is_done = not runs or (plainest and _is_one_expression(binary))
    if not is_done and (cut := _stored(binary, value_id)):
        yield Cut(cut)


def _is_one_expression(binary: bytes) -> bool:
    """Whether it has no branch, barrier or further store that a failure might need."""
    effects = [each.opcode for each in code_of(from_binary(binary)) if not each.result_id]
    return effects == [Op.Store, Op.Return]


def _alone(binary: bytes, value_id: int, stand_in: _StandIn, runs: bool) -> Cut | None:
    """A module of one block that computes only this value, and stores it.

    If the module `runs`, the value goes to an output. Else it keeps its type, as a conversion could
    hide the type from a compiler.
    """
    module = from_binary(binary)
    value, stores = module[value_id], _output_stores(module)
    if runs and stores:
        store = stores[-1]
        if not _store_instead(module, store, value):
            return None
    elif not runs and is_plain_data(module, value.type_id):
        variable = new_variable(module, StorageClass.Private, value.type_id)
        store = Builder(module, value.home.tail).store(variable, value_id)
    else:
        return None
    replaced: list[Instruction] = []
    while True:
        needed = _needed_by(module, store)
        bound = next((each for each in needed if each.opcode in _BOUND_TO_CONTROL_FLOW), None)
        if bound is None:
            break
        if bound in replaced or not (other := stand_in(module, bound)):
            return None
        replaced.append(bound)
        for user in needed:
            module.update(user, operands=user.renamed_operands({bound.result_id: other}))
    address = _needed_by(module, module[store.operands[0]])
    if not any(each.opcode == Op.Load for each in address):
        set_size_modes(module, (1, 1, 1))  # A branch may have kept the others from that place.
    _keep_only(module, _in_order_of_use(module, needed))
    return Cut(to_binary(module), has_same_value=not (runs and replaced))


def _unknown(module: Module, value: Instruction) -> int | None:
    """A complaint seldom depends on a value."""
    if not is_plain_data(module, value.type_id):
        return None
    variable = new_variable(module, StorageClass.Private, value.type_id)
    return Builder(module, point_after(value)).value(Op.Load, value.type_id, variable)


def _one(module: Module, value: Instruction) -> int | None:
    if not is_number(module, value.type_id):
        return None
    scalar = module[scalar_type(module, value.type_id)]
    bits = FLOAT_ONES.get(scalar.operands[:1], 0) if scalar.opcode == Op.TypeFloat else 1
    return splat(module, value.type_id, bits)


def _earliest(module: Module, value: Instruction) -> int | None:
    """A phi's value from the earliest block, or a parameter's from the first call."""
    if value.opcode == Op.Phi:
        return min(phi_pairs(value), key=lambda pair: module.block(pair[1]).position)[0]
    if value.opcode == Op.FunctionParameter:
        return next(iter(arguments_for(module, value)), None)
    return None


def _in_order_of_use(module: Module, needed: dict[Instruction, None]) -> list[Instruction]:
    """They may come from several functions, whose order says nothing."""
    ranks = {i: (i.opcode != Op.Variable, n) for n, i in enumerate(code_of(module)) if i in needed}
    users: nx.DiGraph[Instruction] = nx.DiGraph()
    users.add_nodes_from(ranks)
    users.add_edges_from((module[n], i) for i in ranks for n in i.operand_ids if module[n] in ranks)
    return list(nx.lexicographical_topological_sort(users, key=ranks.__getitem__))


def _stored(binary: bytes, value_id: int) -> bytes | None:
    """The module with this value in place of the one that goes to an output."""
    module = from_binary(binary)
    value, stores = module[value_id], _output_stores(module)
    if not stores or stores[-1].operands[1] == value_id:
        return None
    store = stores[-1]
    address = _needed_by(module, module[store.operands[0]])
    is_after = store.function is value.function and dominates(value, store)
    # A store that moves within a loop could meet another fault.
    if is_in_loop(value) or (
        is_after and store.home.flow.post_dominates(store.home.id, value.home.id)
    ):
        return to_binary(module) if is_after and _store_instead(module, store, value) else None
    if any(each.opcode in _BOUND_TO_CONTROL_FLOW for each in address):
        return None
    builder, copies = Builder(module, point_after(value)), dict[int, int]()
    for each in [
        each for each in code_of(module) if each in address and each.opcode != Op.Variable
    ]:
        copies[each.result_id] = builder.value(
            each.opcode, each.type_id, *each.renamed_operands(copies)
        )
    moved = builder.store(*store.renamed_operands(copies)[:2])
    module.remove(store)
    return to_binary(module) if _store_instead(module, moved, value) else None


def _needed_by(module: Module, last: Instruction) -> dict[Instruction, None]:
    def operands(each: Instruction) -> list[Instruction]:
        used = [] if each.opcode in _BOUND_TO_CONTROL_FLOW else each.operand_ids
        return [module[n] for n in used if module[n].function]

    return closure([last], operands)


def _output_stores(module: Module) -> list[Instruction]:
    return [i for i in code_of(module) if i.opcode == Op.Store and is_output(module, i)]


def _store_instead(module: Module, store: Instruction, value: Instruction) -> bool:
    wanted, result = module[store.operands[1]].type_id, value.result_id
    if wanted != value.type_id:
        if not (is_number(module, wanted) and can_be_word(module, value.type_id)):
            return False
        builder = Builder(module, store)
        may_clamp = storage_class(module, module[store.operands[0]].type_id) == StorageClass.Output
        if are_floats(module, (wanted, value.type_id)) and not may_clamp:
            result = as_float(builder, result, wanted)
        else:
            result = from_word(builder, as_word(builder, result), wanted)
    module.set_operand(store, 1, result)
    return True


def _keep_only(module: Module, kept: list[Instruction]) -> None:
    main = module.function(module.section(Section.ENTRY_POINTS)[0].operands[1])
    copies = [each.clone() for each in kept]
    for function in list(module.functions):
        blocks = list(function.blocks)
        gone = function.walk() if function is not main else (i for i in function.walk() if i.block)
        for each in [i for i in gone if i.result_id and i not in kept]:
            strip_annotations(module, each.result_id)
        if function is main:
            for block in blocks:
                module.remove_block(block)
        else:
            module.remove_function(function)
    module.append(module.add_block(main, 0, module.bound), *copies, Instruction(Op.Return))
