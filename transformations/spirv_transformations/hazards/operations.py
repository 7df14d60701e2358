"""Which operations are defined for all operands, and which work in any shader.

Floating-point results are never trusted: their precision varies, and Vulkan need not keep a NaN,
an infinity or a denormal. That is harmless until one becomes an integer or a boolean.
"""

from collections.abc import Iterable, Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration
from spirv_ir.grammar import EXTENDED_SETS
from spirv_ir.literals import string_value
from spirv_ir.opcodes import ACCESS_CHAINS, BRANCHES, MERGES, PURE, RETURNS
from spirv_transformations.common.operation_types import Definitions
from spirv_transformations.facts import Facts
from spirv_transformations.hazards.bounds import has_safe_indices

_DIVISIONS = frozenset({Op.UDiv, Op.SDiv, Op.UMod, Op.SRem, Op.SMod})
SHIFTS = frozenset({Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic})
_BIT_FIELDS = frozenset({Op.BitFieldInsert, Op.BitFieldSExtract, Op.BitFieldUExtract})
_DYNAMIC = frozenset({Op.VectorExtractDynamic, Op.VectorInsertDynamic})
_FLOAT_TESTS = frozenset(
    {*range(Op.IsNan, Op.Unordered + 1), *range(Op.FOrdEqual, Op.FUnordGreaterThanEqual + 1)}
)
_UNDEFINED_COMPONENT = 0xFFFFFFFF
_WRAPPING_PROMISES = (Decoration.NoSignedWrap, Decoration.NoUnsignedWrap)
_SELF_CONTAINED = (
    (PURE - {Op.ArrayLength, Op.PtrEqual, Op.PtrNotEqual, Op.CopyLogical})
    | BRANCHES
    | RETURNS
    | MERGES
    | {Op.Function, Op.FunctionParameter, Op.FunctionEnd, Op.FunctionCall, Op.Label}
    | {Op.Variable, Op.Load, Op.Store, Op.CopyMemory}
)
_GLSL = "GLSL.std.450"
_GLSL_THROUGH_POINTERS = (
    "Modf",
    "Frexp",
    "InterpolateAtCentroid",
    "InterpolateAtSample",
    "InterpolateAtOffset",
)
_GLSL_ON_ALL_INTEGERS = (
    "SAbs",
    "SSign",
    "UMin",
    "SMin",
    "UMax",
    "SMax",
    "FindILsb",
    "FindSMsb",
    "FindUMsb",
)


def is_self_contained(ids: Definitions, instruction: Instruction) -> bool:
    """Whether it works in any stage, and involves neither images nor other invocations."""
    if instruction.opcode != Op.ExtInst:
        return instruction.opcode in _SELF_CONTAINED
    return _glsl_name(ids, instruction) not in ("", *_GLSL_THROUGH_POINTERS)


def may_be_undefined(ids: Definitions, operation: Instruction) -> bool:
    """Whether some operands give undefined behaviour, or an integer or boolean that is undefined.

    Of a self-contained instruction. Addresses and the contents of memory are not considered.
    """
    opcode, operands = operation.opcode, operation.operands
    if opcode in SHIFTS:
        amounts = _integers(ids, operands[1])
        return not amounts or max(amounts) >= _width(ids, operation.type_id)
    if opcode in _BIT_FIELDS:
        span = _integers(ids, operands[-2]) + _integers(ids, operands[-1])
        return len(span) != 2 or sum(span) > _width(ids, operation.type_id)
    if opcode in (Op.SRem, Op.SMod):  # which Vulkan defines for no negative operand
        return True
    if opcode == Op.Bitcast:
        return holds_only_floats(ids, ids[operands[0]].type_id)
    if opcode == Op.VectorShuffle:
        return _UNDEFINED_COMPONENT in operands[2:]
    if opcode == Op.ExtInst:
        is_total = _glsl_name(ids, operation) in _GLSL_ON_ALL_INTEGERS
        return not is_total and not holds_only_floats(ids, operation.type_id)
    return opcode == Op.Undef or opcode in _FLOAT_TESTS or may_misbehave(ids, operation)


def may_misbehave(ids: Definitions, operation: Instruction) -> bool:
    """Whether some operands give undefined behaviour, even if the result goes unused."""
    opcode, operands = operation.opcode, operation.operands
    if opcode in _DIVISIONS:
        divisors, modulus = _integers(ids, operands[1]), 2 ** _width(ids, operation.type_id)
        return not divisors or any(each % modulus in (0, modulus - 1) for each in divisors)
    if opcode in _DYNAMIC:
        index = _integers(ids, operands[-1])
        return not index or index[0] >= ids[ids[operands[0]].type_id].operands[1]
    return opcode in (Op.ConvertFToS, Op.ConvertFToU)


def speculation_hazards(
    module: Module, facts: Facts, operations: Iterable[Instruction]
) -> Iterator[str]:
    """Yields the hazards of running pure operations on paths where the shader did not."""
    if not all(facts.is_dead(i.home.id) or _may_run_anywhere(module, i) for i in operations):
        yield "an operation may be undefined on the paths that it is moved to"


def _may_run_anywhere(module: Module, operation: Instruction) -> bool:
    if operation.opcode in ACCESS_CHAINS:
        # Even a clamped index may be undefined on another path.
        is_fixed = all(module[index].opcode == Op.Constant for index in operation.operands[1:])
        return is_fixed and has_safe_indices(module, operation)
    return not may_misbehave(module, operation) and all(
        decoration(module, operation.result_id, promise) is None for promise in _WRAPPING_PROMISES
    )


def holds_only_floats(ids: Definitions, type_id: int) -> bool:
    declaration = ids[type_id]
    while declaration.opcode in (Op.TypeVector, Op.TypeMatrix, Op.TypeArray):
        declaration = ids[declaration.operands[0]]
    return declaration.opcode == Op.TypeFloat


def _glsl_name(ids: Definitions, instruction: Instruction) -> str:
    is_glsl = string_value(ids[instruction.operands[0]].operands[0]) == _GLSL
    entry = EXTENDED_SETS[_GLSL].get(instruction.operands[1]) if is_glsl else None
    return entry.name if entry else ""


def _integers(ids: Definitions, value_id: int) -> list[int]:
    """The components of a fixed constant; none for any other value."""
    value = ids[value_id]
    parts = [ids[i] for i in value.operands] if value.opcode == Op.ConstantComposite else [value]
    return [i.operands[0] for i in parts] if all(i.opcode == Op.Constant for i in parts) else []


def _width(ids: Definitions, type_id: int) -> int:
    declaration = ids[type_id]
    is_vector = declaration.opcode == Op.TypeVector
    return (ids[declaration.operands[0]] if is_vector else declaration).operands[0]
