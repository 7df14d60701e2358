"""Shrinking the inputs, and leaving no value undefined."""

from collections.abc import Iterator

import attrs

from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.shapes import runtime_array
from spirv_ir import Instruction, Op
from spirv_reducer.module.defined.draft import Analysis, DefinedDraft, trace_pass
from spirv_reducer.module.defined.memory import Cell
from spirv_reducer.module.defined.repairs import initialise
from spirv_reducer.module.edit import Edit, View, first_allowed, with_total_risk
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.passes.finishing import whole
from spirv_reducer.module.rewrite.replacements import has_replacement
from spirv_reducer.search.guesses import HARMLESS, UNLIKELY


def _edits(view: View, analysis: Analysis) -> Iterator[Edit]:
    """Yields an edit that zeroes unread inputs or, once that is refused, one that only trims."""
    if analysis.may_change_inputs:
        edits = (Edit(_shrink, whole(view.module), HARMLESS, (zeroes,)) for zeroes in (True, False))
        for edit in first_allowed(view, edits):
            if inputs_json(_shrunk(analysis, *edit.details)) != analysis.run.candidate.inputs:
                yield edit


def _shrink(draft: DefinedDraft, _: Instruction, zeroes: int) -> None:
    draft.inputs = _shrunk(draft.analysis, zeroes)
    draft.escapes.add(Escape.ZERO_INPUTS)


def _shrunk(analysis: Analysis, zeroes: int) -> Inputs:
    """Returns inputs whose lists end with the last needed value. `zeroes` clears unread ones."""
    contents, inputs, memory = analysis.contents, analysis.run.inputs, analysis.run.memory
    if not memory.is_complete:
        return inputs
    read = {cell for cells in memory.initial_reads.values() for cell in cells}
    for name in contents.names():
        values, shape = contents.values(inputs, name), analysis.run.planned.shapes.get(name)
        if not values:
            continue
        cells = [Cell(name, offset) for offset in analysis.run.offsets(name)[: len(values)]]
        # The number of values sets the length of a runtime array.
        needed = memory.touched() if not zeroes or (shape and runtime_array(shape)) else read
        length = max((n for n, cell in enumerate(cells, 1) if cell in needed), default=0)
        kept = [
            0 if zeroes and cell not in read else v for cell, v in zip(cells, values, strict=True)
        ]
        inputs = contents.with_values(inputs, name, tuple(kept[:length]))
    is_listed = all(
        contents.get(cell) is not None for cell in read if cell.memory in contents.names()
    )
    return attrs.evolve(inputs, fill=0, seed=0) if zeroes and is_listed else inputs


def _definitions(view: View, analysis: Analysis) -> Iterator[Edit]:
    for variable in analysis.uninitialised:
        yield Edit(_initialise, variable, 1)
    for value in analysis.run.instructions:
        if value.opcode == Op.Undef and has_replacement(view.module, value.type_id):
            yield Edit(_make_zero, value, 1)


def _initialise(draft: DefinedDraft, variable: Instruction) -> None:
    if initialise(draft, variable, None):
        draft.escapes.add(Escape.INITIALISER)


def _make_zero(draft: DefinedDraft, value: Instruction) -> None:
    if value.block:
        draft.replace(value, draft.replacement(value.type_id))
    else:
        draft.module.update(value, opcode=Op.ConstantNull)


INPUTS = trace_pass("inputs", "make the inputs that are not read zero, and leave them out", _edits)
INITIALISE = trace_pass(
    "initialise",
    "put zero in each variable that is read before it is set, and in place of each OpUndef",
    lambda view, analysis: with_total_risk(UNLIKELY, _definitions(view, analysis)),
)
