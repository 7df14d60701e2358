"""Deleting names, source text and debug information."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.enums import Decoration
from spirv_ir.literals import string_literal, string_value
from spirv_reducer.module.edit import Edit, Pass, View, with_total_risk
from spirv_reducer.module.rewrite.draft import Draft

_DEBUG_SETS = ("NonSemantic.", "DebugInfo", "OpenCL.DebugInfo")
_REFLECTION = (Decoration.UserSemantic, Decoration.UserTypeGOOGLE)
_TEXT_POSITIONS: dict[int, int] = {
    **dict.fromkeys((Op.String, Op.ModuleProcessed, Op.SourceContinued, Op.SourceExtension), 0),
    Op.Name: 1,
    Op.MemberName: 2,
    Op.Source: 3,
}
_BLANK = string_literal("x")
_MAIN = string_literal("main")


def _debug_sets(module: Module) -> set[int]:
    imports = module.section(Section.IMPORTS)
    return {i.result_id for i in imports if string_value(i.operands[0]).startswith(_DEBUG_SETS)}


def _edits(view: View) -> Iterator[Edit]:
    """Users come before what they use."""
    module = view.module
    sets = _debug_sets(module)
    everything = list(module.walk())
    for instruction in everything:
        if instruction.lines:
            yield Edit(_forget_lines, instruction, 1)
    for instruction in reversed(everything):
        if _is_debug(instruction, sets):
            yield Edit(Draft.delete, instruction, 1, deletes=True)
    for instruction in (each for each in everything if each.opcode in _TEXT_POSITIONS):
        if _without_text(instruction) != instruction.operands:
            yield Edit(_forget_text, instruction, 0.1)
    entry_points = module.section(Section.ENTRY_POINTS)
    if len(entry_points) == 1 and entry_points[0].operands[2] != _MAIN:
        yield Edit(_call_main, entry_points[0], 1)


def _is_debug(instruction: Instruction, sets: set[int]) -> bool:
    opcode, operands = instruction.opcode, instruction.operands
    if opcode in (Op.ExtInst, Op.ExtInstWithForwardRefsKHR):
        return operands[0] in sets
    if opcode in (Op.DecorateString, Op.MemberDecorateString):
        return operands[-2] in _REFLECTION
    return opcode in _TEXT_POSITIONS or instruction.result_id in sets


def _forget_lines(draft: Draft, instruction: Instruction) -> None:
    draft.module.update(instruction, lines=())


def _without_text(instruction: Instruction) -> tuple[int, ...]:
    """If the bug needs the instruction, it may still not need what that says."""
    position, operands = _TEXT_POSITIONS[instruction.opcode], instruction.operands
    return (*operands[:position], _BLANK) if len(operands) > position else operands


def _forget_text(draft: Draft, instruction: Instruction) -> None:
    draft.module.update(instruction, operands=_without_text(instruction))


def _call_main(draft: Draft, entry_point: Instruction) -> None:
    draft.module.set_operand(entry_point, 2, _MAIN)


DEBUG = Pass(
    "debug",
    "delete names, source text, strings, line information and non-semantic instructions",
    lambda view: with_total_risk(0.05, _edits(view)),
)
