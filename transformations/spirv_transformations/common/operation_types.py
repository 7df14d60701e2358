"""The types that operations on scalars, vectors and matrices take and give."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from spirv_ir import Instruction, Op
from spirv_ir.grammar import EXTENDED_SETS, INSTRUCTIONS
from spirv_ir.literals import string_value
from spirv_ir.opcodes import PURE


class Definitions(Protocol):
    """A module, or a module with a function that is yet to join it."""

    def __getitem__(self, result_id: int, /) -> Instruction: ...


class _Shape(NamedTuple):
    """A type without its sign. Of one that is no scalar, vector or matrix, only `sort` is set."""

    sort: int
    width: int = 0
    rows: int = 1
    columns: int = 1

    @property
    def scalar(self) -> "_Shape":
        return _Shape(self.sort, self.width)

    def is_vector_of(self, sort: int) -> bool:
        """Whether this is a vector of that sort. A scalar counts as a vector of one."""
        return self.sort == sort and self.columns == 1


_INT, _FLOAT, _BOOL = Op.TypeInt, Op.TypeFloat, Op.TypeBool
_Rule = Callable[..., bool]  # takes the shapes of the result and of each operand


def _alike(sort: int) -> _Rule:
    return lambda result, *operands: result.is_vector_of(sort) and set(operands) == {result}


def _mapping(source: int, target: int) -> _Rule:
    """Returns the rule of an operation that maps each component to another sort of scalar."""
    return lambda result, first, *others: (
        result.is_vector_of(target)
        and first.is_vector_of(source)
        and first.rows == result.rows
        and all(other == first for other in others)
    )


def _resizing(sort: int) -> _Rule:
    return lambda result, value: _mapping(sort, sort)(result, value) and result.width != value.width


def _shift(result: _Shape, base: _Shape, amount: _Shape) -> bool:
    return base == result and _mapping(_INT, _INT)(result, amount)


def _bit_field(result: _Shape, *operands: _Shape) -> bool:
    *values, offset, count = operands
    are_scalars = all(i.is_vector_of(_INT) and i.rows == 1 for i in (offset, count))
    return are_scalars and _alike(_INT)(result, *values)


def _bitcast(result: _Shape, value: _Shape) -> bool:
    if Op.TypePointer in (result.sort, value.sort):
        return True
    are_numbers = all(i.is_vector_of(_INT) or i.is_vector_of(_FLOAT) for i in (result, value))
    return are_numbers and result.width * result.rows == value.width * value.rows


def _product(result: _Shape, left: _Shape, right: _Shape) -> bool:
    return (
        result.sort == _FLOAT
        and left.scalar == right.scalar == result.scalar
        and (left.rows, left.columns, right.columns) == (result.rows, right.rows, result.columns)
    )


def _turned(shape: _Shape) -> _Shape:
    return shape._replace(rows=shape.columns, columns=shape.rows)


def _scaling(result: _Shape, value: _Shape, factor: _Shape) -> bool:
    return result.sort == _FLOAT and result.rows > 1 and (value, factor) == (result, result.scalar)


def _is_index(shape: _Shape) -> bool:
    return shape.sort == _INT and shape.rows == 1


def _each(names: str, rule: _Rule) -> dict[int, _Rule]:
    return {INSTRUCTIONS.numbers[f"Op{name}"]: rule for name in names.split()}


_RULES: dict[int, _Rule] = {
    **_each("SNegate IAdd ISub IMul UDiv SDiv UMod SRem SMod", _alike(_INT)),
    **_each("Not BitwiseOr BitwiseXor BitwiseAnd BitReverse", _alike(_INT)),
    **_each("FNegate FAdd FSub FMul FDiv FRem FMod QuantizeToF16", _alike(_FLOAT)),
    **_each("LogicalNot LogicalOr LogicalAnd LogicalEqual LogicalNotEqual", _alike(_BOOL)),
    **_each("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic", _shift),
    **_each("BitFieldInsert BitFieldSExtract BitFieldUExtract", _bit_field),
    **dict.fromkeys(range(Op.IEqual, Op.SLessThanEqual + 1), _mapping(_INT, _BOOL)),
    **dict.fromkeys(range(Op.FOrdEqual, Op.FUnordGreaterThanEqual + 1), _mapping(_FLOAT, _BOOL)),
    **dict.fromkeys(range(Op.IsNan, Op.Unordered + 1), _mapping(_FLOAT, _BOOL)),
    **_each("ConvertFToS ConvertFToU", _mapping(_FLOAT, _INT)),
    **_each("ConvertSToF ConvertUToF", _mapping(_INT, _FLOAT)),
    **_each("SConvert UConvert", _resizing(_INT)),
    **_each("VectorTimesScalar MatrixTimesScalar", _scaling),
    **_each("MatrixTimesVector MatrixTimesMatrix", _product),
    **_each("Any All", lambda result, v: result == v.scalar == _Shape(_BOOL) and v.rows > 1),
    Op.FConvert: _resizing(_FLOAT),
    Op.BitCount: _mapping(_INT, _INT),
    Op.Bitcast: _bitcast,
    Op.Dot: lambda result, a, b: a.rows > 1 and _product(result, _turned(a), b),
    Op.OuterProduct: lambda result, a, b: _product(result, a, _turned(b)),
    Op.VectorTimesMatrix: lambda result, v, matrix: _product(_turned(result), _turned(v), matrix),
    Op.Transpose: lambda result, matrix: result.columns > 1 and result == _turned(matrix),
    Op.VectorExtractDynamic: lambda result, v, i: (
        v.rows > 1 and result == v.scalar and _is_index(i)
    ),
    Op.VectorInsertDynamic: lambda result, v, part, i: (
        result == v and v.rows > 1 and part == v.scalar and _is_index(i)
    ),
}
_UNSIGNED_RESULTS = (
    Op.UDiv,
    Op.UMod,
    Op.UConvert,
    Op.ConvertFToU,
    Op.IAddCarry,
    Op.ISubBorrow,
    Op.UMulExtended,
)
_EXACT_OPERANDS = frozenset({Op.UDiv, Op.UMod, Op.BitReverse})
_EXTENDED = frozenset({Op.IAddCarry, Op.ISubBorrow, Op.UMulExtended, Op.SMulExtended})
_GLSL_RULES: dict[int, _Rule] = {
    EXTENDED_SETS["GLSL.std.450"].numbers[name]: rule
    for rule, names in (
        (_alike(_INT), "SAbs SSign UMin SMin UMax SMax UClamp SClamp FindILsb FindSMsb FindUMsb"),
        (_alike(_FLOAT), "Round RoundEven Trunc FAbs FSign Floor Ceil Fract Radians Degrees"),
        (_alike(_FLOAT), "Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2"),
        (_alike(_FLOAT), "Pow Exp Log Exp2 Log2 Sqrt InverseSqrt FMin FMax FClamp FMix Step"),
        (_alike(_FLOAT), "SmoothStep Fma NMin NMax NClamp Cross Normalize FaceForward Reflect"),
    )
    for name in names.split()
}


def has_fitting_types(ids: Definitions, version: tuple[int, int], operation: Instruction) -> bool:
    """Whether an operation's types obey the specification. True for an opcode without a rule."""
    opcode, result = operation.opcode, operation.type_id
    if opcode == Op.ExtInst:
        is_glsl = string_value(ids[operation.operands[0]].operands[0]) == "GLSL.std.450"
        rule = _GLSL_RULES.get(operation.operands[1]) if is_glsl else None
        types = [ids[i].type_id for i in operation.operand_ids[1:]]
        return not rule or rule(*(_shape(ids, i) for i in (result, *types)))
    if opcode not in PURE or opcode == Op.Phi:
        return True
    types = [ids[i].type_id for i in operation.operand_ids]
    if opcode in _UNSIGNED_RESULTS and _is_signed(ids, types[0] if opcode in _EXTENDED else result):
        return False
    if opcode in _EXTENDED:
        is_pair = ids[result].opcode == Op.TypeStruct and ids[result].operands == tuple(types)
        return is_pair and types[0] == types[1] and _shape(ids, types[0]).is_vector_of(_INT)
    if opcode in _EXACT_OPERANDS and set(types) != {result}:
        return False
    if rule := _RULES.get(opcode):
        return rule(*(_shape(ids, i) for i in (result, *types)))
    if opcode == Op.Select:
        return types[1] == types[2] == result and _can_select(ids, version, types[0], result)
    if opcode in (Op.VectorShuffle, Op.CompositeConstruct) and ids[result].opcode == Op.TypeVector:
        return _makes_vector(ids, operation, types)
    return opcode != Op.VectorShuffle


def _can_select(ids: Definitions, version: tuple[int, int], condition: int, result: int) -> bool:
    chooser, chosen = _shape(ids, condition), _shape(ids, result)
    if version >= (1, 4) and chooser == _Shape(_BOOL):
        return True
    is_simple = chosen.sort in (_INT, _FLOAT, _BOOL, Op.TypePointer) and chosen.columns == 1
    return is_simple and chooser == _Shape(_BOOL, rows=chosen.rows)


def _makes_vector(ids: Definitions, operation: Instruction, types: list[int]) -> bool:
    scalar, size = ids[operation.type_id].operands
    parts = [ids[i].operands if ids[i].opcode == Op.TypeVector else (i, 1) for i in types]
    total = sum(count for _, count in parts)
    if any(part != scalar for part, _ in parts):
        return False
    if operation.opcode == Op.CompositeConstruct:
        return len(parts) > 1 and total == size
    components = operation.operands[2:]
    are_vectors = all(count > 1 for _, count in parts)
    return (
        are_vectors
        and len(components) == size
        and all(i < total or i == 0xFFFFFFFF for i in components)
    )


def _shape(ids: Definitions, type_id: int) -> _Shape:
    opcode, operands = ids[type_id].opcode, ids[type_id].operands
    if opcode == Op.TypeMatrix:
        return _shape(ids, operands[0])._replace(columns=operands[1])
    if opcode == Op.TypeVector:
        return _shape(ids, operands[0])._replace(rows=operands[1])
    return _Shape(opcode, operands[0] if opcode in (_INT, _FLOAT) else 0)


def _is_signed(ids: Definitions, type_id: int) -> bool:
    declaration = ids[type_id]
    scalar = ids[declaration.operands[0]] if declaration.opcode == Op.TypeVector else declaration
    return scalar.opcode == _INT and scalar.operands[1] == 1
