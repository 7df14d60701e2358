"""A module being edited, in which a deleted value leaves behind what it held."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache, partial
from typing import cast

from spirv_execution.interface.inputs import Inputs, Value
from spirv_ir import Instruction, Module, Section
from spirv_ir.analysis.graphs import closure
from spirv_ir.opcodes import COMPOSITE_TYPES
from spirv_reducer.module.defined.buffers import Contents, Place, places
from spirv_reducer.module.defined.guesses import Guesses
from spirv_reducer.module.defined.local_size import size_constants
from spirv_reducer.module.defined.memory import Cell
from spirv_reducer.module.defined.slices import ModuleSlice
from spirv_reducer.module.defined.uninitialised import uninitialised
from spirv_reducer.module.edit import Edit, Pass, View
from spirv_reducer.module.rewrite.building import constant
from spirv_reducer.module.rewrite.draft import Draft


class Analysis:
    """Holds what is known of the best module without a check: its run, slice and free places."""

    def __init__(
        self,
        module: Module,
        sliced: ModuleSlice,
        may_change_inputs: bool,
        shown: Instruction | None,
        seen_right: Collection[Instruction],
        mentioned: Collection[Instruction],
    ) -> None:
        self.shown = shown if shown in sliced.inside else None
        """The value that an edit has written to the wrong output, perhaps by way of conversions."""
        self.seen_right = seen_right
        """The values that were written to an output, when only another one was wrong."""
        self.mentioned = mentioned
        """The code that the failure's message names, if it has no wrong value."""
        self.slice = sliced
        self.run = sliced.run
        self.may_change_inputs = may_change_inputs
        self.size_constants = size_constants(module)
        self.uninitialised = uninitialised(module, self.run)
        touched = self.run.memory.touched()
        known = places(module, self.run) if self.run.memory.is_complete else ()
        self.free_places = [place for place in known if place.cell not in touched]
        """The scalars of buffers that the run neither read nor wrote."""
        declared = module.section(Section.GLOBALS)
        self._layouts = {i: i.operands for i in declared if i.opcode in COMPOSITE_TYPES}
        self._guesses = lru_cache(1)(partial(Guesses, sliced))

    def has_other_layout(self) -> bool:
        """Whether an edit has changed a composite type, which renumbers the scalars of inputs."""
        return any(i.parent and i.operands != operands for i, operands in self._layouts.items())

    def guesses(self, view: View) -> Guesses:
        return self._guesses(tuple(view.needed))

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.run)

    @cached_property
    def places_for_inputs(self) -> list[Place]:
        usable = (p for p in self.free_places if self.may_change_inputs and p.is_readable)
        return [place for place in usable if self.contents.get(place.cell) is not None]


def trace_pass(
    name: str, description: str, edits: Callable[[View, Analysis], Iterable[Edit]]
) -> Pass:
    """Makes a pass that lists its edits with the help of a `DefinedEditor`'s analysis."""
    return Pass(name, description, lambda view: edits(view, cast(Analysis, view.analysis)))


class DefinedDraft(Draft):
    """Edits a module together with its inputs, and with the choice of the code that stays.

    The code that has to stay is the slice of `roots`, and what `held` depends on. The editor
    deletes the rest after the edits.
    """

    keeps_meaning = True

    def __init__(self, module: Module, analysis: Analysis) -> None:
        super().__init__(module)
        self.analysis = analysis
        self.run = analysis.run
        """The latest run, which gives the values that replace deleted ones."""
        self.slice = analysis.slice
        """The latest slice."""
        self.roots = list(analysis.slice.roots)
        self.shown = analysis.shown
        self.held = dict.fromkeys([*analysis.slice.outside, *analysis.mentioned])
        self.inputs: Inputs | None = None
        """None while they are those of the best module."""
        self.to_load: dict[Instruction, None] = {}
        """The values to replace by loads from the inputs, if any user is left after all edits."""
        self.taken_cells: set[Cell] = set()
        self.local_size = analysis.run.trace.local_size

    @property
    def current_inputs(self) -> Inputs:
        return self.inputs or self.analysis.run.inputs

    def set_inputs(self, changes: dict[Cell, Value]) -> None:
        self.inputs = self.analysis.contents.changed(self.current_inputs, changes)

    def take_place(self, choices: Iterable[Place]) -> Place | None:
        """The first of these that no other edit has taken."""
        free = (p for p in choices if p.cell not in self.taken_cells and self.has(p.variable))
        if place := next(free, None):
            self.taken_cells.add(place.cell)
        return place

    def replacement(self, type_id: int, of: Instruction | None = None) -> int:
        if not self.can_replace(type_id):
            return 0
        bits = of and (self.run.bits(of) or self.analysis.run.bits(of))
        return self.constant(type_id, bits or ())

    def constant(self, type_id: int, bits: Iterable[int]) -> int:
        value = constant(self.module, type_id, bits)
        for part in closure([value], lambda each: self.module[each].operand_ids):
            self._deleted.pop(self.module[part], None)  # It may have been on its way out.
        return value
