"""Repairing what a run shows that edits have broken."""

from spirv_execution.interface.inputs import Value
from spirv_ir import Instruction, Section
from spirv_ir.analysis.types import pointee_type
from spirv_reducer.module.defined.buffers import Contents
from spirv_reducer.module.defined.draft import DefinedDraft
from spirv_reducer.module.defined.local_size import set_size_modes
from spirv_reducer.module.defined.memory import Cell
from spirv_reducer.module.defined.uninitialised import lacks_initialiser, uninitialised


def keep_input_values(draft: DefinedDraft) -> bool:
    """Move an input to where its load now reads. Returns whether any moved."""
    analysis, run = draft.analysis, draft.run
    before = analysis.run.memory.initial_reads
    has_moved = any(before.get(i, cells) != cells for i, cells in run.memory.initial_reads.items())
    if not analysis.may_change_inputs or not (has_moved or analysis.has_other_layout()):
        return False
    contents, wanted = Contents(run), dict[Cell, list[str | None]]()
    for reader, cells in run.memory.initial_reads.items():
        is_alike = len(before.get(reader, ())) == len(cells)
        olds = map(analysis.contents.get, before[reader]) if is_alike else map(contents.get, cells)
        for cell, old in zip(cells, olds, strict=True):
            wanted.setdefault(cell, []).append(old)
    changes: dict[Cell, Value] = {
        cell: value
        for cell, values in wanted.items()
        if cell not in draft.taken_cells and contents.get(cell) not in (None, *values)
        if (value := values[0]) is not None
    }
    if changes:
        draft.inputs = contents.changed(run.inputs, changes)
    return bool(changes)


def keep_local_size(draft: DefinedDraft) -> None:
    """Once the constant that overrode it is gone, the execution mode must give the size."""
    if not all(map(draft.has, draft.analysis.size_constants)):
        set_size_modes(draft.module, draft.local_size)


def initialise_new_reads(draft: DefinedDraft) -> bool:
    """Initialises the variables that edits left unset. Returns whether there were any."""
    found, old = uninitialised(draft.module, draft.run), draft.analysis.uninitialised
    position = draft.run.execution.position
    to_blame = None if position is None else draft.run.instructions[position]
    new = [variable for variable in found if variable not in old or variable is to_blame]
    return any([initialise(draft, variable, found[variable]) for variable in new])  # noqa: C419


def initialise(draft: DefinedDraft, variable: Instruction, reader: Instruction | None) -> bool:
    """Give a variable the value that the reader had in the best module, or else zero."""
    module = draft.module
    type_id = pointee_type(module, variable.type_id)
    if not lacks_initialiser(variable) or not draft.can_replace(type_id):
        return False
    bits = draft.analysis.run.bits(reader) if reader and reader.type_id == type_id else None
    value = draft.constant(type_id, bits or ())
    if variable.function is None and module[value].position > variable.position:
        module.remove(variable)
        module.append(module.sections[Section.GLOBALS], variable)
    module.update(variable, operands=(variable.operands[0], value))
    return True
