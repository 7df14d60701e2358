"""Keeping code alive in the shortest way: by one store to an output.

An optimiser deletes code that has no effect before it can fail on it. So a module often ends with
a buffer, a call or an early return that the bug needs only as some effect. None can be deleted,
but each can go once an output does its job.
"""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.availability import dominates
from spirv_ir.analysis.types import scalar_type
from spirv_ir.enums import Decoration, ExecutionModel, StorageClass
from spirv_ir.opcodes import ABORTS, MERGES, RETURNS, SCALAR_TYPES
from spirv_reducer.module.edit import Edit, Pass, View
from spirv_reducer.module.passes.dead_code import deleting_unused_code
from spirv_reducer.module.passes.finishing import can_be_vertex_shader, make_vertex_shader
from spirv_reducer.module.passes.pieces import Pieces
from spirv_reducer.module.rewrite.branching import delete_construct
from spirv_reducer.module.rewrite.building import Builder
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.repair import repair
from spirv_reducer.module.rewrite.replacements import declare
from spirv_reducer.search.guesses import ALONE

_STORAGE = (
    *(StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PushConstant),
    StorageClass.Output,
)
_MOST_EFFECTS = 8  # A module with more needs them for more than keeping code alive.


def _edits(view: View) -> Iterator[Edit]:
    module = view.module
    if not _can_have_sink(module) or len(effects := _effects(view)) > _MOST_EFFECTS:
        return
    choices = [(effect, value) for effect in effects for value in _values(module, effect)]
    yield from (Edit(_replace_all, effect, ALONE, (value,)) for effect, value in choices)
    if len(effects) > 1 and not _outputs(module):
        yield from (Edit(_replace_one, effect, ALONE, (value,)) for effect, value in choices)


def _can_have_sink(module: Module) -> bool:
    """Whether it is a vertex shader or can become one, since a compute shader has no outputs."""
    stages = [entry.operands[0] for entry in module.section(Section.ENTRY_POINTS)]
    return stages == [ExecutionModel.Vertex] or can_be_vertex_shader(module, _STORAGE)


def _outputs(module: Module) -> list[Instruction]:
    variables = module.def_use.declared_with(Op.Variable)
    return [each for each in variables if each.operands[0] == StorageClass.Output]


def _effects(view: View) -> list[Instruction]:
    """The stores and calls, and the selections that hold an early exit, in order of execution."""
    found = []
    for piece, owner in Pieces(view).owners.items():
        if piece.opcode == Op.FunctionCall or _is_visible_store(view.module, piece):
            found.append(piece)
        elif piece.opcode in RETURNS | ABORTS and owner and owner.opcode == Op.SelectionMerge:
            found.append(owner)
    return list(dict.fromkeys(found))


def _is_visible_store(module: Module, piece: Instruction) -> bool:
    """Whether it is a store that may do more than give a local variable its value."""
    if piece.opcode != Op.Store:
        return False
    pointer = module[piece.operands[0]]
    return pointer.opcode != Op.Variable or not pointer.function


def _values(module: Module, effect: Instruction) -> list[int]:
    """What to keep alive in an effect's place: what it stores, and the nearest phi or value."""
    code = [i for i in effect.home.function.walk() if i.block and i is not effect]
    before = [i for i in reversed(code) if _fits_an_output(module, i) and dominates(i, effect)]
    nearest = [i for i in before if i.opcode == Op.Phi] or before
    stored = [i for i in before if effect.opcode == Op.Store and i.result_id == effect.operands[1]]
    constants = [i for i in module.section(Section.GLOBALS) if _fits_an_output(module, i)]
    return list(dict.fromkeys(i.result_id for i in stored + (nearest or constants)[:1]))


def _fits_an_output(module: Module, value: Instruction) -> bool:
    """Whether it is made of 32-bit numbers. Other outputs need a capability, or do not exist."""
    if not value.type_id or module[value.type_id].opcode not in (*SCALAR_TYPES, Op.TypeVector):
        return False
    return module[scalar_type(module, value.type_id)].operands[:1] == (32,)


def _replace_all(draft: Draft, effect: Instruction, value: int) -> None:
    others = _effects(View(draft.module, None, {}, ()))
    _replace(draft, effect, value, [each for each in others if each is not effect])


def _replace_one(draft: Draft, effect: Instruction, value: int) -> None:
    _replace(draft, effect, value, [])


def _replace(draft: Draft, effect: Instruction, value: int, others: list[Instruction]) -> None:
    module = draft.module
    if value not in _values(module, effect):
        return
    make_vertex_shader(draft, module.section(Section.ENTRY_POINTS)[0])
    with deleting_unused_code(draft):
        for old in _outputs(module):  # The new one takes their location.
            draft.delete(old)
        output = _new_output(module, module[value].type_id)
        if effect.opcode == Op.Store:  # It is still known to be needed.
            module.update(effect, operands=(output, value))
        else:
            Builder(module, effect).store(output, value)
            others = [effect, *others]
        for each in filter(draft.has, others):
            if each.opcode in MERGES:
                delete_construct(draft, each)
            else:
                draft.delete(each)
            repair(draft)


def _new_output(module: Module, type_id: int) -> int:
    pointer = declare(module, Op.TypePointer, 0, StorageClass.Output, type_id)
    output = module.declare(Instruction(Op.Variable, pointer, module.bound, (StorageClass.Output,)))
    module.declare(Instruction(Op.Decorate, operands=(output.result_id, Decoration.Location, 0)))
    entry_point = module.section(Section.ENTRY_POINTS)[0]
    module.update(entry_point, operands=(*entry_point.operands, output.result_id))
    return output.result_id


SINKS = Pass("sinks", "replace stores, calls and early exits by one store to an output", _edits)
