"""Pointers, and what they point into."""

from typing import NamedTuple, Protocol

import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.lanes import CLEAN, Array, Value, tidy
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.types import Layout


class Memory(Protocol):
    def load(self, site: Site, pointer: "Pointer") -> Value: ...

    def store(self, site: Site, pointer: "Pointer", value: Value) -> None: ...


class Pointer(NamedTuple):
    """An address in each lane, all in the same memory. It is in bounds even in inactive lanes."""

    memory: Memory
    layout: Layout
    offset: int | Array = 0
    taint: Array = CLEAN
    """Marks the lanes in which the address is unknown."""

    def merged(self, mask: Array, other: object) -> "Pointer":
        """This in the lanes of `mask`, and `other` in the rest."""
        if self is other or not isinstance(other, Pointer):
            return self
        if self._is_like(other):
            taint = tidy(np.where(mask, self.taint, other.taint))
            return self._replace(offset=np.where(mask, self.offset, other.offset), taint=taint)
        options, chosen = other._options()
        own_options, own = self._options()
        for number, option in enumerate(own_options):
            lanes = mask & (own == number)
            place = next(
                (n for n, each in enumerate(options) if each._is_like(option)), len(options)
            )
            options[place : place + 1] = [option.merged(lanes, (*options, None)[place])]
            chosen = np.where(lanes, place, chosen)
        return Pointer(Choice(options), Layout(self.layout.type), chosen)

    def _is_like(self, other: "Pointer") -> bool:
        return self.memory is other.memory and self.layout.qualifiers == other.layout.qualifiers

    def _options(self) -> tuple[list["Pointer"], int | Array]:
        if isinstance(self.memory, Choice):
            return list(self.memory.options), self.offset
        return [self], 0


class Choice:
    """Pointers into different memories. The offset of a pointer to this picks one for each lane."""

    def __init__(self, options: list[Pointer]) -> None:
        self.options = options

    def load(self, site: Site, pointer: Pointer) -> Value:
        raise UnsupportedError("a pointer is into different variables by invocation")

    def store(self, site: Site, pointer: Pointer, value: Value) -> None:
        self.load(site, pointer)


class Descriptors:
    """An array of buffers or images. An access chain passes through it, to one of them."""

    def __init__(self, elements: list[Pointer]) -> None:
        self.elements = elements

    def load(self, site: Site, pointer: Pointer) -> Value:
        return [part for each in self.elements for part in each.memory.load(site, each)]

    def store(self, site: Site, pointer: Pointer, value: Value) -> None:
        raise UnsupportedError("it stores to a whole array of descriptors")
