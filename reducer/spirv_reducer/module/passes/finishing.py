"""Last touches, which are tried together."""

from collections.abc import Collection, Iterator
from itertools import count

from spirv_ir import Function, Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import calls_to
from spirv_ir.enums import (
    AddressingModel,
    ExecutionMode,
    ExecutionModel,
    FunctionControl,
    MemoryModel,
    StorageClass,
)
from spirv_ir.grammar import INSTRUCTIONS
from spirv_ir.opaque import opaque_instructions, pinned_ids
from spirv_ir.opcodes import MERGES, PURE
from spirv_reducer.module.edit import Edit, Pass, View, discounted, with_total_risk
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.search.guesses import ALONE, HARMLESS, UNLIKELY

_STAGES_WITH_MODES = (ExecutionModel.Fragment, ExecutionModel.GLCompute)
_MANDATORY_MODES = (
    ExecutionMode.OriginUpperLeft,
    ExecutionMode.LocalSize,
    ExecutionMode.LocalSizeId,
)
_STORAGE_OF_ANY_STAGE = (StorageClass.Function, StorageClass.Private)
_CODE_OF_ANY_STAGE = (
    PURE | INSTRUCTIONS.in_group("Function") | {Op.Load, Op.Store, Op.CopyMemory, Op.Variable}
) | {
    *(Op.Label, Op.Branch, Op.BranchConditional, Op.Switch, Op.SelectionMerge, Op.LoopMerge),
    *(Op.Return, Op.ReturnValue, Op.Unreachable),
}
# How many operands are left of each instruction without its optional hints.
_BARE_LENGTHS: dict[int, int] = {Op.BranchConditional: 3, Op.Load: 1, Op.Store: 2, Op.CopyMemory: 2}


def suits_any_stage(function: Function) -> bool:
    return all(instruction.opcode in _CODE_OF_ANY_STAGE for instruction in function.walk())


def can_be_vertex_shader(module: Module, more_storage: Collection[int] = ()) -> bool:
    """Whether nothing ties a module to its stage. It may have variables in `more_storage`."""
    entries, modes = module.section(Section.ENTRY_POINTS), module.section(Section.EXECUTION_MODES)
    if len(entries) != 1 or entries[0].operands[0] not in _STAGES_WITH_MODES:
        return False
    storage = {variable.operands[0] for variable in module.def_use.declared_with(Op.Variable)}
    return (
        len(modes) == 1
        and not opaque_instructions(module)
        and modes[0].operands[1] in _MANDATORY_MODES
        and storage <= {*_STORAGE_OF_ANY_STAGE, *more_storage}
        and all(map(suits_any_stage, module.functions))
    )


def _stage(view: View) -> Iterator[Edit]:
    if can_be_vertex_shader(view.module):
        yield Edit(make_vertex_shader, view.module.section(Section.ENTRY_POINTS)[0], HARMLESS)


def make_vertex_shader(draft: Draft, entry_point: Instruction) -> None:
    draft.module.set_operand(entry_point, 0, ExecutionModel.Vertex)
    for mode in draft.module.section(Section.EXECUTION_MODES):
        draft.replaced.add(mode)
        draft.delete(mode)


def whole(module: Module) -> Instruction:
    """Returns the instruction that stands for the whole module as the subject of an edit."""
    return module.section(Section.MEMORY_MODEL)[0]


def _hints(view: View) -> list[Edit]:
    """Lists edits that drop hints. `DontInline` on a function that is called is likely needed."""
    plain: list[Edit] = []
    likely_needed: list[Edit] = []
    for instruction, bare in _hinted(view.module):
        if instruction.opcode != Op.Function:
            plain.append(Edit(_drop_hints, instruction, 1, (len(bare),)))
            continue
        is_called = bool(calls_to(view.module, instruction.result_id))
        for bit in (1 << n for n in range(32) if instruction.operands[0] >> n & 1):
            edit = Edit(_drop_function_hint, instruction, ALONE, (bit,))
            is_likely_needed = is_called and bit == FunctionControl.DontInline
            (likely_needed if is_likely_needed else plain).append(edit)
    return with_total_risk(UNLIKELY, plain) + discounted(likely_needed)


def _hinted(module: Module) -> Iterator[tuple[Instruction, tuple[int, ...]]]:
    """Each instruction that has hints, and its operands without them."""
    addressing, memory_model = whole(module).operands
    accesses_are_plain = (
        addressing == AddressingModel.Logical and memory_model != MemoryModel.Vulkan
    )
    for instruction in (i for function in module.functions for i in function.walk()):
        opcode, bare = instruction.opcode, instruction.operands
        if opcode == Op.Function:
            bare = (0, bare[1])
        elif opcode in MERGES:
            bare = (*instruction.labels, 0)
        elif opcode == Op.BranchConditional or (opcode in _BARE_LENGTHS and accesses_are_plain):
            bare = bare[: _BARE_LENGTHS[opcode]]
        if bare != instruction.operands:
            yield instruction, bare


def _drop_hints(draft: Draft, instruction: Instruction, length: int) -> None:
    is_merge = instruction.opcode in MERGES
    bare = (*instruction.labels, 0) if is_merge else instruction.operands[:length]
    draft.module.update(instruction, operands=bare)


def _drop_function_hint(draft: Draft, definition: Instruction, bit: int) -> None:
    draft.module.set_operand(definition, 0, definition.operands[0] & ~bit)


def _numbering(view: View) -> Iterator[Edit]:
    if view.module.bound > len(view.module.def_use.definitions) + 1:
        yield Edit(_renumber_at_end, whole(view.module), HARMLESS)


def _renumber_at_end(draft: Draft, _: Instruction) -> None:
    draft.last_edit = _renumber


def _renumber(module: Module) -> None:
    everything = list(module.walk())
    defined = [i.result_id for i in everything if i.result_id]
    # An invalid module may use ids that it does not define.
    order = dict.fromkeys((*defined, *(used for i in everything for used in i.used_ids)))
    # Opaque instructions cannot be rewritten, so the ids that they may use keep their numbers.
    pinned = pinned_ids(module)
    free = (number for number in count(1) if number not in pinned)
    numbers = {old: next(free) for old in order if old not in pinned}
    # Going by way of ids past the bound keeps each id defined only once.
    past = max(module.bound, *order)
    _rename(module, everything, {old: past + new for old, new in numbers.items()})
    _rename(module, everything, {past + new: new for new in numbers.values()})
    module.journal.assign(module, "bound", max((*numbers.values(), *pinned)) + 1)


def _rename(module: Module, instructions: list[Instruction], ids: dict[int, int]) -> None:
    def renamed(lines: tuple[tuple[int, ...], ...]) -> tuple[tuple[int, ...], ...]:
        return tuple((ids.get(line[0], line[0]), *line[1:]) if line else () for line in lines)

    for i in instructions:
        module.update(
            i,
            type_id=ids.get(i.type_id),
            result_id=ids.get(i.result_id),
            operands=i.renamed_operands(ids),
            lines=renamed(i.lines),
        )
    module.journal.assign(module, "trailing_lines", renamed(module.trailing_lines))


STAGE = Pass("stage", "make a vertex shader, which needs no execution mode, of any other", _stage)
HINTS = Pass("hints", "drop hints on functions, loops, branches and memory accesses", _hints)
RENUMBER = Pass("renumber", "number the ids from 1, in order", _numbering)
