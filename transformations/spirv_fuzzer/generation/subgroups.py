"""Subgroup operations, used so that no output depends on which invocations form a subgroup.

One way is to hand each subgroup's result to an atomic that commutes. The other is to compare two
operations that must agree, and to give a value only if they do. Subgroups need not be full.
"""

from typing import NamedTuple

from spirv_fuzzer.generation import arithmetic, atomics, branches, guards, stages
from spirv_fuzzer.generation.code import Operation
from spirv_fuzzer.generation.constants import constant
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.signedness import cast, emit_with_casts
from spirv_fuzzer.generation.values import BOOL, FLOAT, UINT, Type, Value, vector
from spirv_ir import Op
from spirv_ir.enums import BuiltIn, Capability, Scope
from spirv_ir.grammar import ENUMS, INSTRUCTIONS

_REDUCE, _INCLUSIVE, _EXCLUSIVE, _CLUSTERED = range(4)
_BALLOT = vector(UINT, 4)


class _Fold(NamedTuple):
    """What combines two values as the subgroup operation does, in registers and in memory."""

    plain: Operation
    atomic: int = 0


_INTEGER_FOLDS: dict[int, _Fold] = {
    Op.GroupNonUniformIAdd: _Fold(Op.IAdd, Op.AtomicIAdd),
    Op.GroupNonUniformIMul: _Fold(Op.IMul),
    Op.GroupNonUniformSMin: _Fold("SMin", Op.AtomicSMin),
    Op.GroupNonUniformSMax: _Fold("SMax", Op.AtomicSMax),
    Op.GroupNonUniformUMin: _Fold("UMin", Op.AtomicUMin),
    Op.GroupNonUniformUMax: _Fold("UMax", Op.AtomicUMax),
    Op.GroupNonUniformBitwiseAnd: _Fold(Op.BitwiseAnd, Op.AtomicAnd),
    Op.GroupNonUniformBitwiseOr: _Fold(Op.BitwiseOr, Op.AtomicOr),
    Op.GroupNonUniformBitwiseXor: _Fold(Op.BitwiseXor, Op.AtomicXor),
}
# A sum of whole floats is exact in any order.
_FLOAT_FOLDS: dict[int, _Fold] = {
    Op.GroupNonUniformFAdd: _Fold(Op.FAdd, Op.AtomicIAdd),
    Op.GroupNonUniformFMin: _Fold("FMin", Op.AtomicSMin),
    Op.GroupNonUniformFMax: _Fold("FMax", Op.AtomicSMax),
}
_LOGICAL_FOLDS: dict[int, _Fold] = {
    Op.GroupNonUniformLogicalAnd: _Fold(Op.LogicalAnd),
    Op.GroupNonUniformLogicalOr: _Fold(Op.LogicalOr),
    Op.GroupNonUniformLogicalXor: _Fold(Op.LogicalNotEqual),
}
_WITH_ATOMICS = {o: f.atomic for o, f in (_INTEGER_FOLDS | _FLOAT_FOLDS).items() if f.atomic}
_MOVES = (
    *(Op.GroupNonUniformShuffleXor, Op.GroupNonUniformShuffleUp, Op.GroupNonUniformShuffleDown),
    *(Op.GroupNonUniformBroadcast, Op.GroupNonUniformBroadcastFirst),
    *(Op.GroupNonUniformQuadSwap, Op.GroupNonUniformQuadBroadcast),
)
_VOTES = (Op.GroupNonUniformAny, Op.GroupNonUniformAll, Op.GroupNonUniformAllEqual)


def reduce_to_total(context: Context, size: int) -> None:
    """One invocation of each subgroup passes on a reduction, or the last one its scan."""
    opcode, emit = context.choices.from_subset(tuple(_WITH_ATOMICS)), context.code.emit
    atomic = _WITH_ATOMICS[opcode]
    if not _allows(context, opcode, atomic):
        return
    type_, is_scan = atomics.type_for(atomic), context.choices.chance(0.5)
    value = _operand(context, FLOAT if opcode in _FLOAT_FOLDS else type_, context.depth)
    result = _group(context, opcode, value.type, _INCLUSIVE if is_scan else _REDUCE, value)
    if value.type == FLOAT:
        result = cast(context, emit(Op.ConvertFToS, type_.with_sign(True), result), type_)
    if is_scan:
        last = _group(context, Op.GroupNonUniformBallotFindMSB, UINT, _active(context))
        is_chosen = emit(Op.IEqual, BOOL, _lane(context), last)
    else:
        is_chosen = _group(context, Op.GroupNonUniformElect, BOOL)
    with branches.only_if(context, is_chosen):
        atomics.apply(context, atomic, atomics.total(context, atomic), result)


def count_to_total(context: Context, size: int) -> None:
    if _allows(context, Op.GroupNonUniformBallotBitCount, Op.AtomicIAdd):
        ballot = _ballot(context, context.expression(BOOL, context.depth))
        count = _group(context, Op.GroupNonUniformBallotBitCount, UINT, _REDUCE, ballot)
        with branches.only_if(context, _group(context, Op.GroupNonUniformElect, BOOL)):
            atomics.apply(context, Op.AtomicIAdd, atomics.total(context, Op.AtomicIAdd), count)


def scans(context: Context, depth: int) -> Value | None:
    """An inclusive scan is the exclusive one, combined with the invocation's own value."""
    folds = _LOGICAL_FOLDS if context.choices.chance(0.15) else _INTEGER_FOLDS
    opcode = context.choices.from_subset(tuple(folds))
    if not _allows(context, opcode):
        return None
    type_ = BOOL if folds is _LOGICAL_FOLDS else _suiting(opcode, _integers(context))
    value = _operand(context, type_, depth)
    inclusive, exclusive = (
        _group(context, opcode, value.type, kind, value) for kind in (_INCLUSIVE, _EXCLUSIVE)
    )
    combined = emit_with_casts(context, folds[opcode].plain, value.type, exclusive, value)
    return _if_agreed(context, _equal(context, inclusive, combined), value)


def move(context: Context, depth: int) -> Value | None:
    """Each way to read another invocation's value gives what a shuffle does."""
    opcode, emit = context.choices.from_subset(_MOVES), context.code.emit
    if not _allows(context, opcode, Op.GroupNonUniformShuffle):
        return None
    value = _operand(
        context, context.choices.one_of((*[_integers(context)] * 3, FLOAT, BOOL)), depth
    )
    source, operands = _source_of(context, opcode)
    moved = _group(context, opcode, value.type, value, *operands)
    source, is_active = _active_source(context, source)
    shuffled = _group(context, Op.GroupNonUniformShuffle, value.type, value, source)
    # A value from an inactive invocation is undefined, so it is dropped before any use.
    splat = _splat(context, is_active, value.type)
    moved = emit(Op.Select, value.type, splat, moved, shuffled)
    return _if_agreed(context, _equal(context, moved, shuffled), value)


def shuffle(context: Context, depth: int) -> Value | None:
    """A shuffle of what each invocation makes of its number gives that of the one asked for."""
    if not _allows(context, Op.GroupNonUniformShuffle):
        return None
    emit, type_ = context.code.emit, _integers(context)
    keys, wanted = constant(context, type_), context.expression(UINT, depth)
    source, _ = _active_source(context, emit(Op.BitwiseAnd, UINT, wanted, _last_lane(context)))

    def made_from(lane: Value) -> Value:
        spread = _splat(context, arithmetic.convert(context, lane, type_.scalar), type_)
        return emit(Op.BitwiseXor, type_, emit(Op.IMul, type_, spread, factor), keys)

    factor = context.constant(type_, 0x9E3779B97F4A7C15)
    found = _group(context, Op.GroupNonUniformShuffle, type_, made_from(_lane(context)), source)
    agreed = _equal(context, found, made_from(source))
    return _if_agreed(context, agreed, context.expression(type_, 0))


def pairs(context: Context, depth: int) -> Value | None:
    """A reduction over clusters of two is what a shuffle and one operation give."""
    opcode, emit = context.choices.from_subset(tuple(_INTEGER_FOLDS)), context.code.emit
    if context.function.is_single_block or not _allows(context, opcode, Op.GroupNonUniformShuffle):
        return None
    if not context.choices.allows("GroupNonUniformClustered"):
        return None
    context.declarations.require(Capability.GroupNonUniformClustered)
    value = _operand(context, _suiting(opcode, context.integer_type()), depth)
    one = context.constant(UINT, 1)
    partner, is_active = _active_source(context, emit(Op.BitwiseXor, UINT, _lane(context), one))
    other = _group(context, Op.GroupNonUniformShuffle, value.type, value, partner)
    combined = emit_with_casts(context, _INTEGER_FOLDS[opcode].plain, value.type, value, other)
    expected = emit(Op.Select, value.type, is_active, combined, value)
    # A cluster may not be larger than the subgroup, which may be one invocation.
    before = context.code.block
    with branches.only_if(context, emit(Op.UGreaterThanEqual, BOOL, _last_lane(context), one)):
        found = _group(context, opcode, value.type, _CLUSTERED, value, context.constant(UINT, 2))
        inside = context.code.block
    found = emit(Op.Phi, value.type, found, inside, value, before)
    return _if_agreed(context, _equal(context, found, expected), value)


def vote(context: Context, depth: int) -> Value | None:
    """A vote says what the count of a ballot does."""
    opcode, emit = context.choices.from_subset(_VOTES), context.code.emit
    if not _allows(context, opcode):
        return None
    # In a large subgroup, a condition that often holds would nearly always give the same vote.
    value = guards.within(context, _operand(context, UINT, depth), 0, 15)
    comparison = Op.INotEqual if opcode == Op.GroupNonUniformAll else Op.IEqual
    holds = emit(comparison, BOOL, value, context.constant(UINT, context.choices.between(0, 15)))
    count, everyone = (
        _group(context, Op.GroupNonUniformBallotBitCount, UINT, _REDUCE, ballot)
        for ballot in (_ballot(context, holds), _active(context))
    )
    some = emit(Op.INotEqual, BOOL, count, context.constant(UINT, 0))
    expected = every = emit(Op.IEqual, BOOL, count, everyone)
    if opcode != Op.GroupNonUniformAll:
        expected = some if opcode == Op.GroupNonUniformAny else _equal(context, some, every)
    return _if_agreed(
        context, _equal(context, _group(context, opcode, BOOL, holds), expected), value
    )


def ballot_bits(context: Context, depth: int) -> Value | None:
    """A ballot holds the invocation's own condition, and its counts are sums of ones."""
    holds, emit = context.expression(BOOL, depth + 1), context.code.emit
    ballot = _ballot(context, holds)
    ones = emit(Op.Select, UINT, holds, context.constant(UINT, 1), context.constant(UINT, 0))
    if _allows(context, Op.GroupNonUniformIAdd) and context.choices.chance(0.6):
        kind = context.choices.one_of((_INCLUSIVE, _EXCLUSIVE))
        count = _group(context, Op.GroupNonUniformBallotBitCount, UINT, kind, ballot)
        agreed = _equal(context, count, _group(context, Op.GroupNonUniformIAdd, UINT, kind, ones))
    elif _allows(context, Op.GroupNonUniformInverseBallot) and context.choices.chance(0.5):
        own = _group(context, Op.GroupNonUniformInverseBallot, BOOL, ballot)
        agreed = _equal(context, holds, own)
    else:
        own = _group(context, Op.GroupNonUniformBallotBitExtract, BOOL, ballot, _lane(context))
        agreed = _equal(context, holds, own)
    return _if_agreed(context, agreed, ones)


def _source_of(context: Context, opcode: int) -> tuple[Value, tuple[Value, ...]]:
    """The invocation that an operation reads from, and its operands after the value."""
    emit, lane = context.code.emit, _lane(context)
    if opcode == Op.GroupNonUniformBroadcastFirst:
        return _group(context, Op.GroupNonUniformBallotFindLSB, UINT, _active(context)), ()
    number = context.choices.between(0, 2 if opcode == Op.GroupNonUniformQuadSwap else 3)
    operand = context.constant(UINT, number)
    match opcode:
        case Op.GroupNonUniformBroadcast:
            return operand, (operand,)
        case Op.GroupNonUniformQuadSwap:
            return emit(Op.BitwiseXor, UINT, lane, context.constant(UINT, number + 1)), (operand,)
        case Op.GroupNonUniformQuadBroadcast:
            first = emit(Op.BitwiseAnd, UINT, lane, context.constant(UINT, ~3))
            return emit(Op.BitwiseOr, UINT, first, operand), (operand,)
    operand = context.constant(UINT, context.choices.one_of((1, 1, 2, 3, 4, 5, 8, 16, 31, 32)))
    if context.choices.chance(0.3):
        with context.inside(is_only_uniform=True):
            operand = guards.within(context, context.expression(UINT, 0), 0, 7)
    combining: dict[int, int] = {
        Op.GroupNonUniformShuffleXor: Op.BitwiseXor,
        Op.GroupNonUniformShuffleUp: Op.ISub,
        Op.GroupNonUniformShuffleDown: Op.IAdd,
    }
    return emit(combining[opcode], UINT, lane, operand), (operand,)


def _active_source(context: Context, wanted: Value) -> tuple[Value, Value]:
    """The wanted invocation if it is active, or else this one; and which of the two it is."""
    emit, last = context.code.emit, _last_lane(context)
    bit = emit(Op.BitwiseAnd, UINT, wanted, last)
    is_set = _group(context, Op.GroupNonUniformBallotBitExtract, BOOL, _active(context), bit)
    is_active = emit(Op.LogicalAnd, BOOL, is_set, emit(Op.IEqual, BOOL, bit, wanted))
    return emit(Op.Select, UINT, is_active, wanted, _lane(context)), is_active


def _operand(context: Context, type_: Type, depth: int) -> Value:
    """Back ends have other code for a uniform operand, so one is drawn now and then."""
    with context.inside(is_only_uniform=context.choices.chance(0.15)):
        return context.expression(type_, depth)


def _integers(context: Context) -> Type:
    """Back ends split what is wider than a register."""
    scalar = context.integer_type()
    return vector(scalar, context.choices.between(2, 4)) if context.choices.chance(0.4) else scalar


def _suiting(opcode: int, type_: Type) -> Type:
    is_unsigned = opcode in (Op.GroupNonUniformUMin, Op.GroupNonUniformUMax)
    return type_.with_sign(False) if is_unsigned else type_


def _equal(context: Context, a: Value, b: Value) -> Value:
    opcodes: dict[int, int] = {Op.TypeBool: Op.LogicalEqual, Op.TypeFloat: Op.FOrdEqual}
    opcode = opcodes.get(a.type.scalar.opcode, Op.IEqual)
    return context.code.emit(opcode, a.type.with_scalar(BOOL), a, b)


def _if_agreed(context: Context, agreed: Value, value: Value) -> Value:
    emit = context.code.emit
    other = (
        emit(Op.LogicalNot, BOOL, value) if value.type == BOOL else constant(context, value.type)
    )
    return emit(Op.Select, value.type, agreed, value, other)


def _splat(context: Context, scalar: Value, shape: Type) -> Value:
    if not shape.members:
        return scalar
    parts = [scalar] * len(shape.members)
    return context.code.emit(Op.CompositeConstruct, shape.with_scalar(scalar.type), *parts)


def _lane(context: Context) -> Value:
    return stages.load_built_in(context, BuiltIn.SubgroupLocalInvocationId)


def _last_lane(context: Context) -> Value:
    size = stages.load_built_in(context, BuiltIn.SubgroupSize)
    return context.code.emit(Op.ISub, UINT, size, context.constant(UINT, 1))


def _ballot(context: Context, condition: Value) -> Value:
    return _group(context, Op.GroupNonUniformBallot, _BALLOT, condition)


def _active(context: Context) -> Value:
    return _ballot(context, context.constant(BOOL, True))


def _allows(context: Context, *opcodes: int) -> bool:
    needed = [name for opcode in opcodes for name in INSTRUCTIONS[opcode].capabilities[:1]]
    return context.choices.allows(*opcodes, *needed)


def _group(context: Context, opcode: int, type_: Type, *operands: Value | int) -> Value:
    context.declarations.require(Capability.GroupNonUniform)
    context.declarations.require(ENUMS["Capability"].numbers[INSTRUCTIONS[opcode].capabilities[0]])
    return context.code.emit(opcode, type_, context.constant(UINT, Scope.Subgroup), *operands)
