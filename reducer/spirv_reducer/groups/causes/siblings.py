"""Putting another operation in the place of one instruction, on the same operands."""

import re
from collections.abc import Iterator
from functools import reduce

from spirv_ir import Instruction, Module, Op, from_binary, to_binary
from spirv_ir.analysis.types import scalar_type, vector_size
from spirv_ir.grammar import ENUMS, EXTENDED_SETS, INSTRUCTIONS
from spirv_reducer.groups.causes.converting import (
    are_floats,
    as_float,
    as_word,
    can_be_word,
    from_word,
    is_number,
    splat,
    typed_operands,
    width_of,
    with_scalar,
)
from spirv_reducer.module.rewrite.building import Builder, point_after
from spirv_reducer.module.rewrite.replacements import FLOAT_ONES, declare

# Each result of these depends on every bit of both operands, so they hide no wrong value.
_FOR_INTEGERS = (Op.BitwiseXor, Op.IAdd, Op.ISub)
_FOR_ATOMICS = (Op.AtomicXor, Op.AtomicIAdd, Op.AtomicISub)
_FOR_FLOATS = (Op.FAdd, Op.FSub, Op.FMul)
_FOR_BOOLEANS = (Op.LogicalNotEqual, Op.LogicalEqual, Op.LogicalOr)
_SECOND_OPERAND = 5
_RARE_BITS = 0x5DB7_9E37_79B9_7F4A  # Its leading bits are a finite float at any width.


def _named(prefix: str, names: str) -> tuple[str, ...]:
    return tuple(prefix + name for name in names.split())


BOUNDING = "minimum and maximum"
_BETWEEN_TWINS = r"((?<=OpF)(Add|Sub|Mul)|Min|Max|Fine|Coarse|\dx\d+)$"
_SHUFFLE = "OpGroupNonUniformShuffle"
_ORDERS = "LessThan GreaterThanEqual GreaterThan LessThanEqual"
FAMILIES = {
    "integer division": _named("Op", "SDiv SRem SMod UDiv UMod"),
    "shift": _named("OpShift", "LeftLogical RightLogical RightArithmetic"),
    "signed comparison": _named("OpS", _ORDERS),
    "unsigned comparison": _named("OpU", _ORDERS),
    "ordered comparison": _named("OpFOrd", f"{_ORDERS} Equal NotEqual"),
    "unordered comparison": _named("OpFUnord", f"{_ORDERS} Equal NotEqual"),
    BOUNDING: ("SMin", "UMax", "SMax", "UMin"),
    "float arithmetic": _named("OpF", "Add Mul Sub"),
    "rounding": ("Floor", "Ceil", "Trunc", "RoundEven", "Round"),
    "subgroup arithmetic": _named(
        "OpGroupNonUniform", "IAdd BitwiseXor UMax BitwiseOr SMin IMul SMax UMin BitwiseAnd"
    ),
    "subgroup arithmetic on floats": _named("OpGroupNonUniformF", "Add Max Min Mul"),
    "subgroup logic": _named("OpGroupNonUniformLogical", "Xor Or And"),
    "subgroup shuffle": (_SHUFFLE, *_named(_SHUFFLE, "Xor Up Down")),
    "subgroup vote": _named("OpGroupNonUniform", "All Any AllEqual"),
    "atomic arithmetic": _named("OpAtomic", "IAdd Xor UMax Or SMin ISub SMax UMin And"),
    "derivative in x": ("OpDPdx", "OpDPdxFine", "OpDPdxCoarse"),
    "derivative in y": ("OpDPdy", "OpDPdyFine", "OpDPdyCoarse"),
    "width of a derivative": ("OpFwidth", "OpFwidthFine", "OpFwidthCoarse"),
    "signed packing": _named("PackSnorm", "4x8 2x16"),
    "unsigned packing": _named("PackUnorm", "4x8 2x16"),
}
"""Operations that take the same operands, and that a compiler tends to handle in one place."""
DERIVATIVE, DERIVATIVES = (
    "derivative",
    ("derivative in x", "derivative in y", "width of a derivative"),
)
ATOMIC_ARITHMETIC = frozenset(map(INSTRUCTIONS.numbers.__getitem__, FAMILIES["atomic arithmetic"]))
SCANS = ("Reduce", "InclusiveScan", "ExclusiveScan")


def harmless(binary: bytes, value_id: int) -> Iterator[bytes]:
    """Up to two modules in which the simplest arithmetic on its operands gives this value."""
    for choice in range(2):
        module = from_binary(binary)
        value = module[value_id]
        if value.opcode in ATOMIC_ARITHMETIC:
            module.update(value, opcode=[op for op in _FOR_ATOMICS if op != value.opcode][choice])
            yield to_binary(module)
            continue
        # `c - x` would undo itself on every second trip of a loop, so `x` comes first.
        operands = typed_operands(module, value)
        operands.sort(key=lambda n: (module[n].opcode != Op.Phi, module[n].function is None))
        operands = [n for n in operands if can_be_word(module, module[n].type_id)]
        if not (operands and is_number(module, value.type_id)):
            return
        builder = Builder(module, value)
        if all(_is_alike(module, module[each].type_id, value.type_id) for each in operands):
            result = _combined(builder, value, operands, value.type_id, choice)
        elif are_floats(module, [value.type_id, *(module[each].type_id for each in operands)]):
            floats = [as_float(builder, each, value.type_id) for each in operands]
            result = _combined(builder, value, floats, value.type_id, choice)
        else:
            words = [as_word(builder, each) for each in operands]
            word = _combined(builder, value, words, module[words[0]].type_id, choice)
            result = from_word(builder, word, value.type_id)
        put_in_place(module, value, result)
        yield to_binary(module)


def renamed(binary: bytes, value_id: int, name: str) -> bytes:
    """With another member of its family in the place of an instruction."""
    module = from_binary(binary)
    value = module[value_id]
    if value.opcode == Op.ExtInst:
        module.set_operand(value, 1, EXTENDED_SETS["GLSL.std.450"].numbers[name])
        if packed := re.fullmatch(r"Pack.norm(\d)x\d+", name):
            module.set_operand(value, 2, _with_components(module, value, int(packed[1])))
    else:
        module.update(value, opcode=INSTRUCTIONS.numbers[name])
    return to_binary(module)


def hidden(binary: bytes, value_id: int) -> bytes | None:
    """With a selection after this value that leaves it as it is, which no compiler can know."""
    module = from_binary(binary)
    value = module[value_id]
    scalar = module[scalar_type(module, value.type_id)] if value.type_id else value
    if scalar.opcode not in (Op.TypeInt, Op.TypeFloat):
        return None
    users = [each for each in module.users(value_id) if each.block]
    builder, type_id = Builder(module, point_after(value)), value.type_id
    is_float = scalar.opcode == Op.TypeFloat
    rare = splat(module, type_id, _RARE_BITS >> 64 - scalar.operands[0])
    booleans = with_scalar(module, type_id, declare(module, Op.TypeBool, 0))
    is_rare = builder.value(Op.FOrdEqual if is_float else Op.IEqual, booleans, value_id, rare)
    same = builder.value(Op.Select, type_id, is_rare, splat(module, type_id, 0), value_id)
    for each in users:
        module.update(each, operands=each.renamed_operands({value_id: same}))
    return to_binary(module)


def family_of(name: str) -> tuple[str, list[str]]:
    """The name of an operation's family and the other members, if it has one."""
    for family, members in FAMILIES.items():
        if name in members:
            return family, [each for each in members if each != name]
    return name, []


def are_twins(one: str, other: str) -> bool:
    """Whether two relatives differ so little that one piece of code is sure to handle both."""
    return re.sub(_BETWEEN_TWINS, "*", one) == re.sub(_BETWEEN_TWINS, "*", other)


def with_other_group_operations(binary: bytes, value_id: int) -> Iterator[bytes]:
    module = from_binary(binary)
    value = module[value_id]
    own = value.operands[1]
    for other in map(ENUMS["GroupOperation"].numbers.__getitem__, SCANS):
        if other != own:
            module.update(value, operands=(value.operands[0], other, value.operands[2]))
            yield to_binary(module)


def put_in_place(module: Module, old: Instruction, new_id: int) -> None:
    """Have an instruction give a value that was just built before it. Its own id stays."""
    new = module[new_id]
    module.update(old, opcode=new.opcode, operands=new.operands)
    module.remove(new)


def _with_components(module: Module, packing: Instruction, size: int) -> int:
    """Its vector, cut or repeated to so many components."""
    vector = module[packing.operands[2]]
    type_id = declare(module, Op.TypeVector, 0, scalar_type(module, vector.type_id), size)
    both, components = [vector.result_id] * 2, range(size)
    return Builder(module, packing).value(Op.VectorShuffle, type_id, *both, *components)


def _is_alike(module: Module, one: int, other: int) -> bool:
    """Whether two types differ at most in their signedness."""
    forms = (
        (module[scalar_type(module, t)].opcode, width_of(module, t), vector_size(module, t))
        for t in (one, other)
    )
    return len(set(forms)) == 1


def _combined(
    builder: Builder, value: Instruction, operands: list[int], type_id: int, choice: int
) -> int:
    module = builder.module
    scalar = module[scalar_type(module, type_id)]
    opcodes, second = {
        Op.TypeInt: (_FOR_INTEGERS, _SECOND_OPERAND),
        Op.TypeFloat: (_FOR_FLOATS, FLOAT_ONES.get(scalar.operands[:1], 0)),
    }.get(scalar.opcode, (_FOR_BOOLEANS, 1))
    opcode = [each for each in opcodes if each != value.opcode][choice]
    if len(operands) == 1:
        operands = [*operands, splat(module, type_id, second)]
    return reduce(lambda left, right: builder.value(opcode, type_id, left, right), operands)
