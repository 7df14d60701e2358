"""Forbidding a compiler to rearrange a module's floats."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section, from_binary, to_binary
from spirv_ir.analysis.declarations import decoration
from spirv_ir.binary import shared_module
from spirv_ir.building import extended_set_name
from spirv_ir.enums import Decoration, ExecutionMode
from spirv_ir.grammar import INSTRUCTIONS

_ARITHMETIC = INSTRUCTIONS.in_group("Arithmetic")
_HOLDERS = (Op.TypeVector, Op.TypeMatrix, Op.TypeCooperativeMatrixKHR, Op.TypeCooperativeMatrixNV)


class FastMath:
    """The bits of an FP Fast Math Mode."""

    NOT_NAN, NOT_INF, NSZ, ALLOW_RECIP, FAST = 0x1, 0x2, 0x4, 0x8, 0x10
    ALLOW_CONTRACT, ALLOW_REASSOC, ALLOW_TRANSFORM = 0x10000, 0x20000, 0x40000
    IGNORING = NOT_NAN | NOT_INF | NSZ
    REARRANGING = ALLOW_RECIP | FAST | ALLOW_CONTRACT | ALLOW_REASSOC | ALLOW_TRANSFORM


def without_contraction(module: bytes) -> bytes:
    """Returns the module with NoContraction on all float arithmetic, and with the same ids.

    NoContraction may not stand beside fast-math modes, so those lose their flags that allow
    rearranging instead. A module with nothing to change comes back as the same bytes.
    """
    if not can_contract(module):
        return module
    parsed = from_binary(module)
    for mode in _defaults(parsed):
        _restrict_default(parsed, mode)
    for found in fast_math_decorations(parsed):
        parsed.set_operand(found, 2, _restricted(found.operands[2]))
    for instruction in list(_unguarded(parsed)):
        operands = (instruction.result_id, Decoration.NoContraction)
        parsed.declare(Instruction(Op.Decorate, 0, 0, operands))
    return to_binary(parsed)


def can_contract(module: bytes) -> bool:
    """Whether `without_contraction` has anything to change."""
    parsed = shared_module(module)
    modes = [_default_flags(parsed, mode) for mode in _defaults(parsed)]
    modes += (each.operands[2] for each in fast_math_decorations(parsed))
    return any(_restricted(flags) != flags for flags in modes) or any(_unguarded(parsed))


def fast_math_decorations(module: Module) -> list[Instruction]:
    return [
        each
        for each in module.section(Section.ANNOTATIONS)
        if each.opcode == Op.Decorate and each.operands[1] == Decoration.FPFastMathMode
    ]


def _restricted(flags: int) -> int:
    return (flags | FastMath.IGNORING if flags & FastMath.FAST else flags) & ~FastMath.REARRANGING


def _defaults(module: Module) -> list[Instruction]:
    modes = module.section(Section.EXECUTION_MODES)
    return [mode for mode in modes if mode.operands[1] == ExecutionMode.FPFastMathDefault]


def _default_flags(module: Module, mode: Instruction) -> int:
    return (*module[mode.operands[3]].operands, 0)[0]


def _restrict_default(module: Module, mode: Instruction) -> None:
    """The flags get a constant of their own, since code may use the old one as a number."""
    flags, type_id = _default_flags(module, mode), module[mode.operands[3]].type_id
    if _restricted(flags) != flags:
        new = Instruction(Op.Constant, type_id, module.bound, (_restricted(flags),))
        module.set_operand(mode, 3, module.declare(new).result_id)


def _unguarded(module: Module) -> Iterator[Instruction]:
    return (i for i in (() if _defaults(module) else module.walk()) if _may_contract(module, i))


def _may_contract(module: Module, instruction: Instruction) -> bool:
    if instruction.opcode == Op.ExtInst:
        if extended_set_name(module, instruction.operands[0]) != "GLSL.std.450":
            return False
    elif instruction.opcode not in _ARITHMETIC:
        return False
    held = module[instruction.type_id]
    while held.opcode in _HOLDERS:
        held = module[held.operands[0]]
    kinds = (Decoration.NoContraction, Decoration.FPFastMathMode)
    is_plain = all(decoration(module, instruction.result_id, kind) is None for kind in kinds)
    return held.opcode == Op.TypeFloat and is_plain
