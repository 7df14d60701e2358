"""Shrinking the inputs, and leaving no value undefined."""

from collections.abc import Iterator

import attrs

from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.inputs import Inputs, Source
from spirv_execution.interface.shapes import runtime_array, size_of
from spirv_execution.interface.specialisation import settings_for, specialise
from spirv_ir import Instruction, Op
from spirv_reducer.module.defined.draft import Analysis, DefinedDraft, trace_pass
from spirv_reducer.module.defined.memory import Cell
from spirv_reducer.module.defined.repairs import initialise
from spirv_reducer.module.edit import Edit, View, first_allowed, with_total_risk
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.passes.finishing import whole
from spirv_reducer.module.rewrite.replacements import has_replacement
from spirv_reducer.search.guesses import HARMLESS, UNLIKELY

_SETTINGS = (
    "filter",
    "mipmaps",
    "attachments",
    "varyings",
    "subgroup_size",
    "robust",
    "robust_image_reads",
    "front_facing",
    "length",
    "entry_point",
)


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
    inputs = _with_short_dumps(inputs, analysis)
    if not (zeroes and is_listed):
        return inputs
    sources = {
        s: Source(size=own.size, length=own.length)
        for s, own in inputs.sources.items()
        if own.size or own.length
    }
    return attrs.evolve(inputs, fill=0, seed=0, sources=sources)


def _with_short_dumps(inputs: Inputs, analysis: Analysis) -> Inputs:
    """A buffer's dump ends soon after the last byte that the run touches."""
    planned, touched = analysis.run.planned, analysis.run.memory.touched()
    for binding, resource in zip(planned.interface.bindings, planned.plan.resources, strict=True):
        if binding.block and (array := runtime_array(binding.block)):
            for element in range(len(resource.contents)):
                slot, name = (binding.set, binding.binding, element), resource.name(element)
                last = max((cell.address for cell in touched if cell.memory == name), default=0)
                source, end = inputs.source(slot), max(last, size_of(binding.block)) + array.stride
                inputs = inputs.with_source(slot, attrs.evolve(source, data=source.data[:end]))
    return inputs


def _settings(view: View, analysis: Analysis) -> Iterator[Edit]:
    inputs, anchor = analysis.run.inputs, whole(view.module)
    if not analysis.may_change_inputs:
        return
    for number, key in enumerate(_SETTINGS):
        if getattr(inputs, key) != getattr(Inputs(), key):
            yield Edit(_reset, anchor, UNLIKELY, (number,))
    for number in inputs.specialization:
        yield Edit(_make_default, anchor, HARMLESS, (number,))


def _reset(draft: DefinedDraft, _: Instruction, number: int) -> None:
    key = _SETTINGS[number]
    draft.inputs = attrs.evolve(draft.current_inputs, **{key: getattr(Inputs(), key)})


def _make_default(draft: DefinedDraft, _: Instruction, number: int) -> None:
    """The other passes can then fold the constant."""
    inputs = draft.current_inputs
    settings = settings_for(draft.module, inputs.specialization)
    specialise(draft.module, tuple(each for each in settings if each[0] == number))
    others = {n: value for n, value in inputs.specialization.items() if n != number}
    draft.inputs = attrs.evolve(inputs, specialization=others)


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
SETTINGS = trace_pass(
    "settings",
    "make specialisation values the module's defaults, and reset other keys of the inputs",
    _settings,
)
INITIALISE = trace_pass(
    "initialise",
    "put zero in each variable that is read before it is set, and in place of each OpUndef",
    lambda view, analysis: with_total_risk(UNLIKELY, _definitions(view, analysis)),
)
