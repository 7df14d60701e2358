"""What an instruction does besides computing its result, as far as spirv-fuzz knows."""

from typing import NamedTuple

from spirv_ir import Instruction, Module, Op
from spirv_ir.building import extended_set_name
from spirv_ir.grammar import EXTENDED_SETS
from spirv_ir.opcodes import PURE


class Effects(NamedTuple):
    """Says what an instruction does to memory. The ids are of a pointer or an image, or 0."""

    reads: int = 0
    writes: int = 0
    is_barrier: bool = False


NO_EFFECTS = Effects()

_INERT = PURE - {Op.Phi, Op.ArrayLength, Op.PtrEqual, Op.PtrNotEqual} | {Op.Nop}
_BARRIERS = frozenset({Op.MemoryBarrier, Op.ControlBarrier, Op.MemoryNamedBarrier})
# These name their memory in their first operand.
_UPDATES = frozenset({*range(Op.AtomicExchange, Op.AtomicXor + 1), Op.AtomicFlagTestAndSet})
_WRITES = _UPDATES | {Op.Store, Op.ImageWrite, Op.AtomicStore, Op.AtomicFlagClear}
_READS = _UPDATES | {
    Op.Load,
    Op.AtomicLoad,
    *range(Op.ImageSampleImplicitLod, Op.ImageRead + 1),
    *range(Op.ImageSparseSampleImplicitLod, Op.ImageSparseDrefGather + 1),
    Op.ImageSparseRead,
}
_GLSL = "GLSL.std.450"


def effects_of(module: Module, instruction: Instruction) -> Effects | None:
    """Returns an instruction's effects, or None if they are unknown."""
    opcode, operands = instruction.opcode, instruction.operands
    if opcode in _INERT:
        return NO_EFFECTS
    if opcode in _READS or opcode in _WRITES:
        memory = operands[0]
        return Effects(memory if opcode in _READS else 0, memory if opcode in _WRITES else 0)
    if opcode == Op.CopyMemory:
        return Effects(reads=operands[1], writes=operands[0])
    if opcode == Op.ExtInst and extended_set_name(module, operands[0]) == _GLSL:
        return _glsl_effects(*operands[1:])
    return Effects(is_barrier=True) if opcode in _BARRIERS else None


def _glsl_effects(number: int, *arguments: int) -> Effects | None:
    entry = EXTENDED_SETS[_GLSL].get(number)
    if entry is None:
        return None
    if entry.name in ("Modf", "Frexp"):
        return Effects(writes=arguments[1])
    return Effects(reads=arguments[0]) if entry.name.startswith("InterpolateAt") else NO_EFFECTS
