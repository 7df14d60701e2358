"""What the memory model needs to know about an instruction's access to shared memory."""

from enum import IntEnum
from typing import NamedTuple

from spirv_execution.interpreter.lanes import EVERYWHERE
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.ordering import Level, level_of
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.types import Layout
from spirv_ir import Op
from spirv_ir.enums import Decoration, ImageOperands, MemoryAccess, MemorySemantics
from spirv_ir.grammar import ENUMS
from spirv_ir.opcodes import ATOMICS


class Privacy(IntEnum):
    """Barriers order only accesses that are not private."""

    NON_PRIVATE = 0
    UNCLEAR = 1
    """Volatile without Coherent: GLSL says that it implies that, and SPIR-V does not."""
    PRIVATE = 2


class Access(NamedTuple):
    reads: bool
    writes: bool
    is_atomic: bool
    privacy: Privacy
    level: Level
    """The scope of an atomic, or that at which the access itself is made available or visible."""
    draw: int = 0
    """The position of the atomic whose ticket decides which invocation makes the access, or 0."""

    def __str__(self) -> str:
        return ("written" if self.writes else "read") + " atomically" * self.is_atomic


class _Mask(NamedTuple):
    """The bits of an instruction's optional operands."""

    enum: str
    non_private: int
    available: int
    visible: int


_POINTER = _Mask(
    "MemoryAccess",
    MemoryAccess.NonPrivatePointer,
    MemoryAccess.MakePointerAvailable,
    MemoryAccess.MakePointerVisible,
)
_TEXEL = _Mask(
    "ImageOperands",
    ImageOperands.NonPrivateTexel,
    ImageOperands.MakeTexelAvailable,
    ImageOperands.MakeTexelVisible,
)
# With the number of operands that come before the mask.
_MASKS: dict[int, tuple[_Mask, int]] = {
    Op.Load: (_POINTER, 1),
    Op.Store: (_POINTER, 2),
    Op.CopyMemory: (_POINTER, 2),
    Op.CooperativeMatrixLoadKHR: (_POINTER, 3),
    Op.CooperativeMatrixStoreKHR: (_POINTER, 4),
    Op.ImageRead: (_TEXEL, 2),
    Op.ImageWrite: (_TEXEL, 3),
}


def access_at(site: Site, layout: Layout, memory_class: int | None, writes: bool) -> Access:
    """How an instruction accesses a scalar. Ends the run if the qualifiers forbid that."""
    machine, opcode = site.machine, site.instruction.opcode
    is_atomic = opcode in ATOMICS
    reads = opcode != Op.AtomicStore if is_atomic else not writes
    require_allowed(site, layout, reads, writes)
    if is_atomic:
        privacy, level = Privacy.NON_PRIVATE, _level(site, site.operand_ids[1])
    elif machine.has_vulkan_memory_model:
        privacy, level = _by_operands(site, writes)
    elif (
        memory_class == MemorySemantics.WorkgroupMemory or Decoration.Coherent in layout.qualifiers
    ):
        privacy, level = Privacy.NON_PRIVATE, Level.DEVICE
    else:
        is_volatile = Decoration.Volatile in layout.qualifiers
        privacy, level = Privacy.UNCLEAR if is_volatile else Privacy.PRIVATE, Level.DEVICE
    proofs = filter(None, machine.tickets.values())
    draw = next((each.draw for each in proofs if site.position in each.accesses), 0)
    return Access(reads, writes, is_atomic, privacy, level, draw)


def require_allowed(site: Site, layout: Layout, reads: bool, writes: bool) -> None:
    """End the run if the qualifiers forbid an access. A probing one is never made."""
    if site.machine.batch.is_probing:
        return
    if writes and Decoration.NonWritable in layout.qualifiers:
        site.forbid(Rule.NON_WRITABLE, EVERYWHERE)
    if reads and Decoration.NonReadable in layout.qualifiers:
        site.forbid(Rule.NON_READABLE, EVERYWHERE)


def memory_operands(site: Site, of_target: bool) -> dict[int, list[int]]:
    """The operands of each bit. A copy may have two masks: its target's, and then its source's."""
    mask, fixed = _MASKS.get(site.instruction.opcode, (_POINTER, len(site.instruction.operands)))
    rest, given = list(site.instruction.operands[fixed:]), list[dict[int, list[int]]]()
    while rest:
        bits = rest.pop(0)
        given.append({})
        for bit in (1 << n for n in range(bits.bit_length()) if bits >> n & 1):
            given[-1][bit] = [rest.pop(0) for _ in ENUMS[mask.enum][bit].operands]
    return given[0 if of_target else -1] if given else {}


def _by_operands(site: Site, writes: bool) -> tuple[Privacy, Level]:
    mask, _ = _MASKS.get(site.instruction.opcode, (_POINTER, 0))
    own = memory_operands(site, writes)
    scope = own.get(mask.available if writes else mask.visible)
    privacy = Privacy.NON_PRIVATE if mask.non_private in own else Privacy.PRIVATE
    return privacy, _level(site, scope[0]) if scope else Level.INVOCATION


def _level(site: Site, scope: int) -> Level:
    return level_of(site.constant(site.machine.values[scope]))
