"""Values that pass between the invocations of a workgroup.

Each statement has memory of its own, and a barrier after its last write. Where it may run again, it
has another before its first write, or else at its end, with no jump past that.
"""

import attrs

from spirv_fuzzer.generation import (
    arithmetic,
    atomics,
    booleans,
    branches,
    buffer,
    features,
    guards,
    layouts,
    outputs,
    places,
)
from spirv_fuzzer.generation.code import Operation, Variable
from spirv_fuzzer.generation.constants import constant
from spirv_fuzzer.generation.context import Context, once
from spirv_fuzzer.generation.counting import CountedLoop, Counting
from spirv_fuzzer.generation.loop_shapes import write_loop
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import BOOL, PACKED, UINT, Type, Value, array
from spirv_ir import Op
from spirv_ir.enums import Decoration, MemorySemantics, Scope, StorageClass

_MAX_SHARED_BYTES = 16384  # which every device has
_COHERENT_ROWS = 8
_COMBINING: tuple[Operation, ...] = (Op.IAdd, Op.IAdd, Op.BitwiseXor, Op.ISub, "UMax", "SMin")


def exchange(context: Context, size: int) -> None:
    """Each invocation writes its own element of an array, and then all read any."""
    type_ = context.choices.one_of([t for t in context.types if t.scalar_count <= 4])
    shared = _coherent_array(context) if context.choices.sometimes(features.COHERENT) else None
    shared = shared or _shared(context, array(type_, context.invocations_per_workgroup))
    if not shared:
        return
    if context.choices.chance(0.5):
        _write_and_read(context, shared, _fill(context, shared), size)
        return
    with context.without_jumps():
        _write_and_read(context, shared, _fill(context, shared, has_barrier=False), size)
    if context.code.block:
        _barrier_if_repeated(context, shared)


def _write_and_read(context: Context, shared: Variable, own: Variable, size: int) -> None:
    if context.choices.chance(0.4):
        with outputs.scope(context):
            context.function.variables.append(own)
            context.statements(size // 4)
    if not context.code.block:
        return
    _barrier(context, shared)
    for _ in range(context.choices.between(1, 2)):
        place = Place(shared, own.type, (_other_invocation(context),))
        outputs.output(context, places.load(context, place))
    with outputs.scope(context):
        context.function.variables.append(attrs.evolve(shared, is_writable=False))
        context.statements(size // 4)


def tree_reduction(context: Context, size: int) -> None:
    """A loop with a barrier, in each trip of which half as many invocations work."""
    count, emit = context.invocations_per_workgroup, context.code.emit
    trips = count.bit_length() - 1
    if trips * context.code.repeats > context.function.max_repeats:
        return
    if not (shared := _shared(context, array(UINT, count))):
        return
    own, index = places.whole(_fill(context, shared)), context.function.local_index
    operation, first = context.choices.from_subset(_COMBINING), 1 << trips - 1

    def body() -> None:
        _barrier(context, shared)
        distance = places.load(context, places.whole(context.function.counters[-1]))
        with branches.only_if(context, emit(Op.ULessThan, BOOL, index, distance)):
            other = Place(shared, UINT, (emit(Op.IAdd, UINT, index, distance),))
            a, b = places.load(context, own), places.load(context, other)
            places.store(context, own, arithmetic.binary(context, operation, UINT, a, b))

    halving = Counting(UINT, (first, first), Op.ShiftRightLogical, 1, Op.UGreaterThan, (0, 0))
    shape, loop = context.choices.one_of(("for", "header")), CountedLoop(halving, trips, (1, first))
    context.code.ssa.pop(write_loop(context, shape, loop, body, writes_ssa=False), None)
    _barrier(context, shared)
    _publish(context, Place(shared, UINT, (0,)))


def shared_total(context: Context, size: int) -> None:
    """One invocation starts a word, some change it with an atomic, and all read it."""
    opcode = context.choices.from_subset(atomics.COMMUTING)
    type_, emit = atomics.type_for(opcode), context.code.emit
    if not context.choices.allows(opcode) or not (word := _shared(context, type_)):
        return
    _barrier_if_repeated(context, word)
    chosen = context.constant(UINT, context.choices.between(0, context.function.local_index.high))
    with branches.only_if(context, emit(Op.IEqual, BOOL, context.function.local_index, chosen)):
        places.store(context, places.whole(word), constant(context, type_))
    _barrier(context, word)
    with context.steered(is_uniform=False):
        condition = booleans.condition(context)
        with branches.only_if(context, condition):
            value = context.expression(type_, context.depth)
            atomics.apply(context, opcode, places.whole(word), value)
    _barrier(context, word)
    _publish(context, places.whole(word))


def _publish(context: Context, place: Place) -> None:
    """Outputs a value that all invocations load, and leaves it in scope as a uniform one."""
    value = places.load(context, place)
    outputs.output(context, value)
    with context.inside(is_only_uniform=True):
        places.name_value(context, value).is_unread = False


def _fill(context: Context, shared: Variable, has_barrier: bool = True) -> Variable:
    """Stores to this invocation's element, and gives that."""
    own = buffer.part_of(shared, context.function.local_index.id)
    value = context.expression(own.type, context.depth)
    if has_barrier:
        _barrier_if_repeated(context, shared)
    places.store(context, places.whole(own), value)
    return own


def _other_invocation(context: Context) -> Value:
    index, emit = context.function.local_index, context.code.emit
    last = context.constant(UINT, index.high)
    distance = context.constant(UINT, context.choices.one_of((1, 1, 2, 8, 17, 32)))
    match context.choices.between(0, 3):
        case 0:
            return emit(Op.ISub, UINT, last, index)
        case 1:
            index = emit(Op.IAdd, UINT, index, distance)
        case 2:
            index = emit(Op.BitwiseXor, UINT, index, distance)
        case _:
            index = context.expression(UINT, 1)
    return guards.within(context, index, 0, last.high)


def _shared(context: Context, type_: Type) -> Variable | None:
    """A new variable in workgroup memory, while there is room with any padding."""
    size = 2 * layouts.size_of(type_) + 32
    if context.shared_bytes + size > _MAX_SHARED_BYTES:
        return None
    context.shared_bytes += size
    storage, declarations = StorageClass.Workgroup, context.declarations
    pointer = declarations.variable(storage, declarations.type_id(type_))
    return Variable(type_, pointer, storage, is_borrowed=True)


def _coherent_array(context: Context) -> Variable | None:
    """This workgroup's part of a row of a buffer that no statement has used."""
    rows, free = _coherent_rows(context)
    if not free:
        return None
    size = context.constant(UINT, context.invocations_per_workgroup)
    workgroup = context.code.emit(Op.UDiv, UINT, context.function.index, size)
    return buffer.part_of(buffer.part_of(rows, context.constant(UINT, free.pop()).id), workgroup.id)


@once
def _coherent_rows(context: Context) -> tuple[Variable, list[int]]:
    size = context.invocations_per_workgroup
    row = array(array(UINT, size, PACKED), context.invocations // size, PACKED)
    rows = buffer.storage_buffer(context, array(row, _COHERENT_ROWS, PACKED), Decoration.Coherent)
    return rows, list(range(_COHERENT_ROWS))


def _barrier_if_repeated(context: Context, memory: Variable) -> None:
    if context.function.is_in_loop or context.function.call_depth:
        _barrier(context, memory)


def _barrier(context: Context, memory: Variable) -> None:
    is_shared = memory.storage == StorageClass.Workgroup
    kind = MemorySemantics.WorkgroupMemory if is_shared else MemorySemantics.UniformMemory
    scope = context.constant(UINT, Scope.Workgroup).id
    semantics = context.constant(UINT, MemorySemantics.AcquireRelease | kind).id
    context.code.add(Op.ControlBarrier, scope, scope, semantics)
