"""Last touches, which are tried together."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.enums import AddressingModel, ExecutionMode, ExecutionModel, MemoryModel, StorageClass
from spirv_ir.grammar import INSTRUCTIONS
from spirv_ir.opcodes import PURE
from spirv_reducer.module.edit import Edit, Pass, View
from spirv_reducer.module.rewrite.draft import Draft

_STAGES_WITH_MODES = (ExecutionModel.Fragment, ExecutionModel.GLCompute)
_MANDATORY_MODES = (ExecutionMode.OriginUpperLeft, ExecutionMode.LocalSize)
_STORAGE_OF_ANY_STAGE = (StorageClass.Function, StorageClass.Private)
_CODE_OF_ANY_STAGE = (
    PURE | INSTRUCTIONS.in_group("Function") | {Op.Load, Op.Store, Op.CopyMemory, Op.Variable}
) | {
    *(Op.Label, Op.Branch, Op.BranchConditional, Op.Switch, Op.SelectionMerge, Op.LoopMerge),
    *(Op.Return, Op.ReturnValue, Op.Unreachable),
}
# How many operands are left of each instruction without its optional hints.
_BARE_LENGTHS: dict[int, int] = {Op.BranchConditional: 3, Op.Load: 1, Op.Store: 2, Op.CopyMemory: 2}


def _stage(view: View) -> Iterator[Edit]:
    module = view.module
    entries, modes = module.section(Section.ENTRY_POINTS), module.section(Section.EXECUTION_MODES)
    if len(entries) != 1 or entries[0].operands[0] not in _STAGES_WITH_MODES:
        return
    variables = module.def_use.declared_with(Op.Variable)
    if (
        len(modes) == 1
        and modes[0].operands[1] in _MANDATORY_MODES
        and all(variable.operands[0] in _STORAGE_OF_ANY_STAGE for variable in variables)
        and all(i.opcode in _CODE_OF_ANY_STAGE for f in module.functions for i in f.walk())
    ):
        yield Edit(_make_vertex_shader, entries[0], 0.2)


def _make_vertex_shader(draft: Draft, entry_point: Instruction) -> None:
    draft.module.set_operand(entry_point, 0, ExecutionModel.Vertex)
    for mode in draft.module.section(Section.EXECUTION_MODES):
        draft.replaced.add(mode)
        draft.delete(mode)


def _whole(module: Module) -> Instruction:
    """The subject of an edit of everything."""
    return module.section(Section.MEMORY_MODEL)[0]


def _hints(view: View) -> Iterator[Edit]:
    if any(_hinted(view.module)):
        yield Edit(_drop_hints, view.module.functions[0].definition, 0.2)


def _hinted(module: Module) -> Iterator[tuple[Instruction, tuple[int, ...]]]:
    """Each instruction that has hints, and its operands without them."""
    addressing, memory_model = _whole(module).operands
    accesses_are_plain = (
        addressing == AddressingModel.Logical and memory_model != MemoryModel.Vulkan
    )
    for instruction in (i for function in module.functions for i in function.walk()):
        opcode, bare = instruction.opcode, instruction.operands
        if opcode == Op.Function:
            bare = (0, bare[1])
        elif opcode in (Op.SelectionMerge, Op.LoopMerge):
            bare = (*instruction.labels, 0)
        elif opcode == Op.BranchConditional or (opcode in _BARE_LENGTHS and accesses_are_plain):
            bare = bare[: _BARE_LENGTHS[opcode]]
        if bare != instruction.operands:
            yield instruction, bare


def _drop_hints(draft: Draft, _: Instruction) -> None:
    for instruction, bare in list(_hinted(draft.module)):
        draft.module.update(instruction, operands=bare)


def _numbering(view: View) -> Iterator[Edit]:
    if view.module.bound > len(view.module.def_use.definitions) + 1:
        yield Edit(_renumber, _whole(view.module), 0.21)


def _renumber(draft: Draft, _: Instruction) -> None:
    module = draft.module
    everything = list(module.walk())
    defined = [i.result_id for i in everything if i.result_id]
    # An invalid module may use ids that it does not define.
    order = dict.fromkeys((*defined, *(used for i in everything for used in i.used_ids)))
    # Going by way of ids past the bound keeps each id defined only once.
    past = max(module.bound, *order) + 1
    _rename(module, everything, {old: past + n for n, old in enumerate(order)})
    _rename(module, everything, {past + n: n + 1 for n in range(len(order))})
    module.journal.assign(module, "bound", len(order) + 1)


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
