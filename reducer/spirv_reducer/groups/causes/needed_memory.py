"""Which traits of the memory that a wrong value passes through its failure needs."""

from collections.abc import Callable
from typing import NamedTuple

from spirv_ir import Op
from spirv_ir.enums import StorageClass
from spirv_reducer.groups.causes import layouts, retyping, traits
from spirv_reducer.groups.causes.probing import Answer, Prober
from spirv_reducer.groups.causes.subject import Subject

_POINTERS = {Op.Load: 1, Op.Store: 1, Op.CopyMemory: 2}
_REMOVALS: dict[str, Callable[[bytes], bytes]] = {
    traits.ROW_MAJOR: layouts.column_major,
    traits.PADDED_ARRAY: layouts.without_padding,
    traits.UNIFORM: lambda binary: layouts.in_storage_buffers(binary, StorageClass.Uniform),
    traits.PUSHED: lambda binary: layouts.in_storage_buffers(binary, StorageClass.PushConstant),
    **dict.fromkeys(traits.WIDTHS, retyping.all_at_32_bits),
}
_OF_ANY_DATA = {traits.MATRIX, traits.PADDED_ARRAY, *traits.WIDTHS}


class Memory(NamedTuple):
    needed: set[str]
    """The failure goes away without each of these."""
    storage: set[str]
    """Storage classes and decorations that could not be tested."""
    untested: set[str]
    """The same for the forms of data, which any value may have by chance."""


def needed_memory(subject: Subject, probe: Prober) -> Memory:
    pointers = [
        n for i in subject.dependence.data for n in i.operands[: _POINTERS.get(i.opcode, 0)]
    ]
    found = Memory(set(), set(), set())
    for name in sorted({n for each in pointers for n in traits.of_access(subject.module, each)}):
        answer = probe(_REMOVALS[name](subject.binary)) if name in _REMOVALS else Answer.UNKNOWN
        if answer is Answer.PASSES:
            found.needed.add(name)
        elif answer is not Answer.FAILS:
            (found.untested if name in _OF_ANY_DATA else found.storage).add(name)
    if traits.UNIFORM in found.needed:  # The padding goes only in a storage buffer.
        found.needed.discard(traits.PADDED_ARRAY)
    return found
