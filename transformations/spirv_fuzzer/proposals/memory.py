"""Proposals that add accesses to memory, and rewrite those that are there."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import is_available_before
from spirv_ir.analysis.types import (
    is_pointer,
    member_count,
    member_type,
    pointee_type,
    storage_class,
)
from spirv_ir.enums import MemoryAccess, MemorySemantics, Scope, StorageClass
from spirv_transformations import InstructionDescriptor, Transformation
from spirv_transformations.memory.access_chain import AccessChain
from spirv_transformations.memory.add_copy_memory import AddCopyMemory
from spirv_transformations.memory.load import Load
from spirv_transformations.memory.masks import HINTS
from spirv_transformations.memory.mutate_pointer import MutatePointer
from spirv_transformations.memory.push_id_through_variable import PushIdThroughVariable
from spirv_transformations.memory.replace_copy_memory_with_load_store import (
    ReplaceCopyMemoryWithLoadStore,
)
from spirv_transformations.memory.replace_copy_object_with_store_load import (
    ReplaceCopyObjectWithStoreLoad,
)
from spirv_transformations.memory.replace_load_store_with_copy_memory import (
    ReplaceLoadStoreWithCopyMemory,
)
from spirv_transformations.memory.set_memory_operands_mask import SetMemoryOperandsMask
from spirv_transformations.memory.store import Store
from spirv_transformations.memory.swap_function_variables import SwapFunctionVariables
from spirv_transformations.memory.toggle_access_chain_instruction import (
    ToggleAccessChainInstruction,
)

_NEARBY = 32  # instructions


def access_chain(builder: Builder) -> Transformation:
    module, point = builder.module, sample.point(builder)
    pointer = _pointer(builder, point, lambda i: sample.has_members(module, _pointee(module, i)))
    storage, type_id = module[pointer.type_id].operands
    index_ids, clamping_ids = [], []
    for member in sample.path(builder, type_id)[0]:
        integer = declare.integer_type(builder, signed=builder.chance.flip())
        if module[type_id].opcode == Op.TypeStruct:
            index_ids.append(declare.scalar(builder, integer, member))
        else:
            declare.type_(builder, Op.TypeBool)
            declare.scalar(builder, integer, member_count(module, type_id) - 1)
            index_ids.append(sample.value_of_type(builder, point, integer))
            clamping_ids.append((builder.fresh_id(), builder.fresh_id()))
        type_id = member_type(module, type_id, (member,))
    declare.pointer_type(builder, storage, type_id)
    where = InstructionDescriptor.of(point)
    return AccessChain(
        builder.fresh_id(), pointer.result_id, tuple(index_ids), where, tuple(clamping_ids)
    )


def add_copy_memory(builder: Builder) -> Transformation:
    point = sample.point(builder)
    source = _data_pointer(builder, point)
    storage, initializer = _temporary(builder, _pointee(builder.module, source))
    where = InstructionDescriptor.of(point)
    return AddCopyMemory(where, builder.fresh_id(), source.result_id, storage, initializer)


def load(builder: Builder) -> Transformation:
    point = sample.point(builder)
    pointer, where = _data_pointer(builder, point), InstructionDescriptor.of(point)
    if _pointer_to_uniform(builder.module, pointer) and builder.chance.one_in(3):
        scope = declare.integer(builder, Scope.Invocation, signed=False)
        relaxed = declare.integer(builder, MemorySemantics.Relaxed, signed=False)
        return Load(builder.fresh_id(), pointer.result_id, where, True, scope, relaxed)
    return Load(builder.fresh_id(), pointer.result_id, where)


def mutate_pointer(builder: Builder) -> Transformation:
    point = sample.point(builder)
    pointer = _data_pointer(builder, point)
    declare.zero(builder, _pointee(builder.module, pointer), irrelevant=True)
    return MutatePointer(pointer.result_id, builder.fresh_id(), InstructionDescriptor.of(point))


def push_id_through_variable(builder: Builder) -> Transformation:
    value, point = sample.operand(builder)
    storage, initializer = _temporary(builder, value.type_id)
    synonym, variable = builder.fresh_ids(2)
    where = InstructionDescriptor.of(point)
    return PushIdThroughVariable(value.result_id, synonym, variable, initializer, storage, where)


def replace_copy_memory_with_load_store(builder: Builder) -> Transformation:
    copy = sample.instruction(builder, Op.CopyMemory)
    return ReplaceCopyMemoryWithLoadStore(builder.fresh_id(), InstructionDescriptor.of(copy))


def replace_copy_object_with_store_load(builder: Builder) -> Transformation:
    copy = sample.instruction(builder, Op.CopyObject)
    storage, initializer = _temporary(builder, copy.type_id)
    return ReplaceCopyObjectWithStoreLoad(copy.result_id, builder.fresh_id(), storage, initializer)


def replace_load_store_with_copy_memory(builder: Builder) -> Transformation:
    writing = sample.instruction(builder, Op.Store)
    reading = builder.module.expect(writing.operands[1], Op.Load)
    return ReplaceLoadStoreWithCopyMemory(*map(InstructionDescriptor.of, (reading, writing)))


def set_memory_operands_mask(builder: Builder) -> Transformation:
    access, chance = sample.instruction(builder, Op.Load, Op.Store, Op.CopyMemory), builder.chance
    mask = chance.pick((MemoryAccess.NONE, MemoryAccess.Volatile, MemoryAccess.Nontemporal, HINTS))
    index = int(access.opcode == Op.CopyMemory and chance.flip())
    return SetMemoryOperandsMask(InstructionDescriptor.of(access), mask, index)


def store(builder: Builder) -> Transformation:
    facts, point = builder.facts, sample.point(builder)
    if facts.is_dead(point.home.id):
        pointer = _data_pointer(builder, point).result_id
    elif builder.chance.one_in(4):
        pointer = declare.local_variable(builder, point.home.function, sample.data_type(builder))
    else:
        pointer = _pointer(
            builder, point, lambda i: facts.has_irrelevant_pointee(i.result_id)
        ).result_id
    pointee = _pointee(builder.module, builder.module[pointer])
    value = sample.value_of_type(builder, point, pointee)
    return Store(pointer, value, InstructionDescriptor.of(point))


def swap_function_variables(builder: Builder) -> Transformation:
    first = sample.instruction(builder, Op.Variable)
    leading = first.home.instructions[:_NEARBY]
    others = [i for i in leading if i.opcode == Op.Variable and i is not first]
    return SwapFunctionVariables(first.result_id, builder.chance.pick(others).result_id)


def toggle_access_chain_instruction(builder: Builder) -> Transformation:
    chain = sample.instruction(builder, Op.AccessChain, Op.InBoundsAccessChain)
    return ToggleAccessChainInstruction(InstructionDescriptor.of(chain))


def _pointer(builder: Builder, point: Instruction, fits: sample.Test) -> Instruction:
    def is_wanted(found: Instruction) -> object:
        return found.type_id and is_pointer(builder.module, found.result_id) and fits(found)

    focused = [found for found in builder.focus if is_wanted(found)]
    if focused and is_available_before(builder.module, focused[-1].result_id, point):
        return focused[-1]
    return sample.value(builder, point, is_wanted)


def _data_pointer(builder: Builder, point: Instruction) -> Instruction:
    sizes = builder.index.scalar_counts
    return _pointer(builder, point, lambda found: _pointee(builder.module, found) in sizes)


def _pointee(module: Module, pointer: Instruction) -> int:
    return pointee_type(module, pointer.type_id)


def _pointer_to_uniform(module: Module, pointer: Instruction) -> bool:
    return storage_class(module, pointer.type_id) == StorageClass.Uniform


def _temporary(builder: Builder, type_id: int) -> tuple[int, int]:
    """The storage class and the initializer of a new variable, with its type declared."""
    storage = sample.own_storage(builder)
    declare.pointer_type(builder, storage, type_id)
    return storage, declare.zero(builder, type_id)
