"""Pointer parameters that overlap each other or a Private variable.

A compiler may assume that they do not, unless both are decorated Aliased. So a value that depends
on the order of accesses through the two is undefined.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from spirv_execution.interpreter.lanes import Value
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.pointer import Memory, Pointer
from spirv_execution.interpreter.memory.private import PrivateMemory
from spirv_execution.interpreter.memory.qualifiers import qualified, qualifiers_of
from spirv_execution.interpreter.memory.races import RestartError
from spirv_execution.interpreter.rules import Rule
from spirv_ir.enums import Decoration

_ALIASED = 0


class _Accesses:
    """What one call has done to each scalar of one variable, in any lane."""

    def __init__(self) -> None:
        self.writers: defaultdict[int, set[int]] = defaultdict(set)
        self.readers: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
        """Each with the position of its load."""


class _View:
    """A variable, as a call reaches it through one declaration. Aliased ones count as the same."""

    def __init__(self, memory: Memory, accesses: _Accesses, declaration: int) -> None:
        self.memory = memory
        self._accesses = accesses
        self._declaration = declaration

    def load(self, site: Site, pointer: Pointer) -> Value:
        value, cells = self.memory.load(site, pointer), _cells(site, pointer)
        for cell in cells:
            self._accesses.readers[cell].add((self._declaration, site.position))
        if site.position in site.machine.order_dependent or self._has_other_writer(cells):
            return _undefined(site, value)
        return value

    def store(self, site: Site, pointer: Pointer, value: Value) -> None:
        cells, known = _cells(site, pointer), site.machine.order_dependent
        readers = (each for cell in cells for each in self._accesses.readers[cell])
        if loads := {at for other, at in readers if other != self._declaration} - known:
            known |= loads
            raise RestartError
        for cell in cells:
            self._accesses.writers[cell].add(self._declaration)
        is_contended = self._has_other_writer(cells)
        self.memory.store(site, pointer, _undefined(site, value) if is_contended else value)

    def _has_other_writer(self, cells: list[int]) -> bool:
        return any(self._accesses.writers[cell] - {self._declaration} for cell in cells)


@contextmanager
def watching_overlaps(machine: Machine, parameters: list[int]) -> Iterator[None]:
    """Hold this during a call, once its parameters have their values."""
    _qualify(machine, parameters)
    variables = {each: found for each in parameters if (found := _variable_of(machine, each))}
    variables |= {each: each for each in variables.values() if not machine.module[each].function}
    counts, accesses = Counter(variables.values()), defaultdict[int, _Accesses](_Accesses)
    before = {each: machine.values[each] for each in variables if counts[variables[each]] > 1}
    for each, (pointer,) in before.items():
        declaration = _ALIASED if machine.is_decorated(each, Decoration.Aliased) else each
        view = _View(pointer.memory, accesses[variables[each]], declaration)
        machine.values[each] = [pointer._replace(memory=view)]
    try:
        yield
    finally:
        machine.values.update(before)


def _qualify(machine: Machine, parameters: list[int]) -> None:
    """Give pointer parameters their qualifiers."""
    for each in parameters:
        value = machine.values[each]
        if len(value) == 1 and isinstance(pointer := value[0], Pointer):
            layout = qualified(pointer.layout, qualifiers_of(machine.module, each))
            if layout is not pointer.layout:
                machine.values[each] = [pointer._replace(layout=layout)]


def unwatched(memory: Memory) -> Memory:
    """The memory itself, if a call reaches it in a way that is being watched."""
    while isinstance(memory, _View):
        memory = memory.memory
    return memory


def _variable_of(machine: Machine, parameter: int) -> int | None:
    """The Function or Private variable that a parameter points to, if it does."""
    value = machine.values[parameter]
    memory = unwatched(value[0].memory) if value and isinstance(value[0], Pointer) else None
    return memory.variable if isinstance(memory, PrivateMemory) else None


def _cells(site: Site, pointer: Pointer) -> list[int]:
    batch = site.machine.batch
    active = np.broadcast_to(batch.active, batch.size)
    starts = np.unique(np.broadcast_to(pointer.offset, batch.size)[active]).tolist()
    return [start + n for start in starts for n in range(pointer.layout.type.count)]


def _undefined(site: Site, value: Value) -> Value:
    return [scalar.tainted(site.undefined(Rule.ALIASING)) for scalar in value]
