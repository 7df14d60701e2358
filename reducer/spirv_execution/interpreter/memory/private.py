"""Variables of which each invocation has its own."""

from collections.abc import Iterator

import numpy as np

from spirv_execution.interface.views import writes_through
from spirv_execution.interpreter.lanes import CLEAN, Array, Value
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.access import require_allowed
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.qualifiers import qualified, qualifiers_of
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Module, Op
from spirv_ir.enums import Decoration


class Scope:
    """Counts the lanes that can still read the variables of a function call, or the globals."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes


class PrivateMemory:
    """A variable as a list of scalars, so that a load or a store copies no lanes."""

    def __init__(self, variable: int, cells: Value, scope: Scope) -> None:
        self.variable = variable
        self.cells = list(cells)
        self._scope = scope

    def load(self, site: Site, pointer: Pointer) -> Value:
        offset, count = pointer.offset, pointer.layout.type.count
        if pointer.layout.qualifiers:
            require_allowed(site, pointer.layout, reads=True, writes=False)
        site.machine.touch(self.variable, offset, count, writes=False)
        if isinstance(offset, int):
            value = self.cells[offset : offset + count]
        else:
            value = []
            for start, lanes in _by_offset(site, offset):
                found = self.cells[start : start + count]
                value = merged(found, lanes, value) if value else found
        if pointer.taint is not CLEAN:
            value = [scalar.tainted(pointer.taint) for scalar in value]
        return value

    def store(self, site: Site, pointer: Pointer, value: Value) -> None:
        batch, offset = site.machine.batch, pointer.offset
        if len(value) != pointer.layout.type.count:
            raise TypeError("a store does not match its pointer")
        if pointer.layout.qualifiers:
            require_allowed(site, pointer.layout, reads=False, writes=True)
        site.machine.touch(self.variable, offset, len(value), writes=True)
        batch.lose_track(pointer.taint)
        if not isinstance(offset, int):
            for start, lanes in _by_offset(site, offset):
                self._merge(start, value, lanes)
        elif batch.active_count == self._scope.lanes:
            self.cells[offset : offset + len(value)] = value
        else:
            self._merge(offset, value, batch.active)

    def _merge(self, start: int, value: Value, lanes: Array) -> None:
        span = slice(start, start + len(value))
        self.cells[span] = merged(value, lanes, self.cells[span])


def private_variable(site: Site, scope: Scope, initial: Value | None = None) -> Pointer:
    """The pointer to a new variable, for the OpVariable at `site`."""
    types, variable = site.machine.types, site.instruction.result_id
    held = types.pointee(variable)
    site.machine.touch(
        variable, 0, held.count * (site.instruction.function is not None), writes=True
    )
    cells = held.zeros(site.undefined(Rule.UNINITIALISED)) if initial is None else initial
    if site.memo is None:
        qualifiers = qualifiers_of(site.machine.module, variable)
        if (
            Decoration.NonWritable in qualifiers
            and initial
            and _is_table(site.machine.module, variable)
        ):
            qualifiers -= {Decoration.NonWritable}
        site.memo = qualified(types.packed(held, 1, site.is_relaxed), qualifiers)
    return Pointer(PrivateMemory(variable, cells, scope), site.memo)


def _is_table(module: Module, variable: int) -> bool:
    """Whether all that is ever written to a variable is its own initialiser.

    spirv-opt adds such a store when it inlines a function, and leaves NonWritable in place.
    """
    store = (variable, *module[variable].operands[1:])
    return all(
        (i.opcode, i.operands) == (Op.Store, store) for i in writes_through(module, variable)
    )


def merged(value: Value, mask: Array, other: Value) -> Value:
    """`value` in the lanes of `mask`, and `other` in the rest."""
    return [new.merged(mask, old) for new, old in zip(value, other, strict=True)]


def _by_offset(site: Site, offsets: Array) -> Iterator[tuple[int, Array]]:
    """Each offset in use, with the active lanes that use it."""
    active = site.machine.batch.active
    starts = np.flatnonzero(np.bincount(offsets[active])).tolist()
    site.machine.spend(len(starts) - 1)
    for start in starts:
        yield start, active & (offsets == start)
