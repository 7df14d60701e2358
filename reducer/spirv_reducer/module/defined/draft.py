"""A module being edited, in which a deleted value leaves behind what it held."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from spirv_execution.interface.inputs import Inputs, Value
from spirv_ir import Instruction, Module
from spirv_reducer.module.defined.buffers import Contents, Place, places
from spirv_reducer.module.defined.building import constant
from spirv_reducer.module.defined.guesses import Guesses
from spirv_reducer.module.defined.memory import Cell
from spirv_reducer.module.defined.slices import Slice
from spirv_reducer.module.defined.uninitialised import uninitialised
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.module.rewrite.draft import Draft


class Facts:
    """What is known of the best module without a check."""

    def __init__(self, module: Module, sliced: Slice, may_change_inputs: bool) -> None:
        self.slice = sliced
        self.run = sliced.run
        self.may_change_inputs = may_change_inputs
        self.places = list(places(module, self.run))
        self.uninitialised = uninitialised(module, self.run)
        touched = self.run.memory.touched()
        self.free_places = [place for place in self.places if place.cell not in touched]
        """The scalars of buffers that the run neither read nor wrote."""
        self._guesses = lru_cache(1)(partial(Guesses, sliced))

    def guesses(self, view: View) -> Guesses:
        return self._guesses(tuple(view.needed))

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.run)

    @cached_property
    def places_for_inputs(self) -> list[Place]:
        usable = (p for p in self.free_places if self.may_change_inputs and p.is_readable)
        return [place for place in usable if self.contents.get(place.cell) is not None]


class TracePass(NamedTuple):
    name: str
    description: str
    edits: Callable[[View, Facts], Iterable[Edit]]


class DefinedDraft(Draft):
    """Edits may also change the inputs, and which code has to stay.

    The code that has to stay is the slice of `roots`, and what `held` depends on. The editor
    deletes the rest after the edits.
    """

    def __init__(self, module: Module, facts: Facts) -> None:
        super().__init__(module)
        self.facts = facts
        self.run = facts.run
        """The latest run, which gives the values that replace deleted ones."""
        self.roots = list(facts.slice.roots)
        self.held = dict.fromkeys(facts.slice.outside)
        self.inputs: Inputs | None = None
        """None while they are those of the best module."""
        self.to_load: dict[Instruction, None] = {}
        """The values to replace by loads from the inputs, if any user is left after all edits."""
        self.taken_cells: set[Cell] = set()

    @property
    def current_inputs(self) -> Inputs:
        return self.inputs or self.facts.run.inputs

    def set_inputs(self, changes: dict[Cell, Value]) -> None:
        self.inputs = self.facts.contents.changed(self.current_inputs, changes)

    def take_place(self, choices: Iterable[Place]) -> Place | None:
        """The first of these that no other edit has taken."""
        free = (p for p in choices if p.cell not in self.taken_cells and self.has(p.variable))
        if place := next(free, None):
            self.taken_cells.add(place.cell)
        return place

    def replacement(self, type_id: int, of: Instruction | None = None) -> int:
        if not self.can_replace(type_id):
            return 0
        bits = of and (self.run.bits(of) or self.facts.run.bits(of))
        return self.constant(type_id, bits or ())

    def constant(self, type_id: int, bits: Iterable[int]) -> int:
        value = constant(self.module, type_id, bits)
        pending = [value]
        while pending:  # An equal constant may have been on its way out.
            self._deleted.pop(declaration := self.module[pending.pop()], None)
            pending += declaration.operand_ids
        return value
