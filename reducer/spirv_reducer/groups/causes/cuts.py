"""Cutting a module off after one value, so that what only uses that value is gone."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section, from_binary, to_binary
from spirv_ir.analysis.availability import dominates
from spirv_ir.analysis.graphs import closure
from spirv_ir.analysis.types import is_plain_data
from spirv_ir.editing import declare_global_variable, strip_annotations
from spirv_ir.enums import StorageClass
from spirv_reducer.groups.causes.converting import as_word, can_be_word, from_word, is_number
from spirv_reducer.groups.causes.dependence import code_of, is_output
from spirv_reducer.module.rewrite.building import Builder, point_after
from spirv_reducer.module.rewrite.replacements import declare

_BOUND_TO_CONTROL_FLOW = (Op.Phi, Op.FunctionParameter, Op.FunctionCall)


def ending_at(binary: bytes, value_id: int, runs: bool) -> Iterator[bytes]:
    """The forms of a module that end at this value, the plainest first."""
    if plainest := _alone(binary, value_id, runs):
        yield plainest
    if (
        runs
        and not (plainest and _is_one_expression(binary))
        and (cut := _stored(binary, value_id))
    ):
        yield cut


def _is_one_expression(binary: bytes) -> bool:
    """Whether it has no branch, barrier or further store that a failure might need."""
    effects = [each.opcode for each in code_of(from_binary(binary)) if not each.result_id]
    return effects == [Op.Store, Op.Return]


def _alone(binary: bytes, value_id: int, runs: bool) -> bytes | None:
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
        store = Builder(module, value.home.tail).store(_private(module, value.type_id), value_id)
    else:
        return None
    needed = _needed_by(module, store)
    for each in [each for each in needed if each.opcode in _BOUND_TO_CONTROL_FLOW]:
        if runs or not is_plain_data(module, each.type_id):
            return None
        # A complaint seldom depends on a value, so any unknown one can stand in.
        variable = _private(module, each.type_id)
        load = Builder(module, point_after(each)).value(Op.Load, each.type_id, variable)
        for user in needed:
            module.update(user, operands=user.renamed_operands({each.result_id: load}))
    needed = _needed_by(module, store)
    _keep_only(module, [each for each in code_of(module) if each in needed])
    return to_binary(module)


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
    is_in_loop = value.home.is_loop_header or value.home.flow.nesting(value.home.id).loop
    if is_in_loop or (is_after and store.home.flow.post_dominates(store.home.id, value.home.id)):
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


def _private(module: Module, type_id: int) -> int:
    pointer = declare(module, Op.TypePointer, 0, StorageClass.Private, type_id)
    declare_global_variable(module, variable := module.bound, pointer)
    return variable


def _output_stores(module: Module) -> list[Instruction]:
    return [i for i in code_of(module) if i.opcode == Op.Store and is_output(module, i)]


def _store_instead(module: Module, store: Instruction, value: Instruction) -> bool:
    wanted, result = module[store.operands[1]].type_id, value.result_id
    if wanted != value.type_id:
        if not (is_number(module, wanted) and can_be_word(module, value.type_id)):
            return False
        builder = Builder(module, store)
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
