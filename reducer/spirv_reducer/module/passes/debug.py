"""Deleting names, source text and debug information, and blanking the text that has to stay."""

from collections.abc import Iterator
from itertools import count

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.enums import Decoration
from spirv_ir.grammar import EXTENDED_SETS
from spirv_ir.literals import string_literal, string_value
from spirv_reducer.case.measures import is_blank, texts_of
from spirv_reducer.module.edit import Edit, Pass, View, with_total_risk
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.search.guesses import HARMLESS, UNLIKELY

_DEBUG_SETS = ("NonSemantic.", "DebugInfo", "OpenCL.DebugInfo")
_DEBUG_OPCODES = {
    *(Op.String, Op.Name, Op.MemberName, Op.ModuleProcessed),
    *(Op.Source, Op.SourceContinued, Op.SourceExtension),
}
_REFLECTION = (Decoration.UserSemantic, Decoration.UserTypeGOOGLE)
_DEBUG_INSTRUCTIONS = EXTENDED_SETS["NonSemantic.Shader.DebugInfo.100"].numbers
# Where each of the debug instructions that hold source text has it.
_SOURCE_POSITIONS = {
    _DEBUG_INSTRUCTIONS["DebugSource"]: 3,
    _DEBUG_INSTRUCTIONS["DebugSourceContinued"]: 2,
}


def _imports(module: Module, *prefixes: str) -> set[int]:
    imports = module.section(Section.IMPORTS)
    return {i.result_id for i in imports if string_value(i.operands[0]).startswith(prefixes)}


def _edits(view: View) -> Iterator[Edit]:
    """Lists edits of debug data. Source text goes first, as spirv-val checks lines against it."""
    module = view.module
    sets, everything = _imports(module, *_DEBUG_SETS), list(module.walk())
    for source, strings in _sources(module).items():
        if any(texts_of(module[each]) for each in strings):
            yield Edit(_empty_source, source, 1, tuple(strings))
    for instruction in everything:
        if instruction.lines:
            yield Edit(_forget_lines, instruction, 1)
    for instruction in reversed(everything):  # users come before what they use
        if _is_debug(instruction, sets):
            yield Edit(Draft.delete, instruction, 1, deletes=True)
    for instruction in everything:
        for position in texts_of(instruction):
            yield from _blankings(view, instruction, position)
    entries = module.section(Section.ENTRY_POINTS)
    if len(entries) == 1 and entries[0].operands[2] != string_literal("main"):
        yield from [] if texts_of(entries[0]) else [Edit(_name_main, entries[0], 1)]


def _is_debug(instruction: Instruction, sets: set[int]) -> bool:
    opcode, operands = instruction.opcode, instruction.operands
    if opcode in (Op.ExtInst, Op.ExtInstWithForwardRefsKHR):
        return operands[0] in sets
    if opcode in (Op.DecorateString, Op.MemberDecorateString):
        return operands[-2] in _REFLECTION
    return opcode in _DEBUG_OPCODES or instruction.result_id in sets


def _forget_lines(draft: Draft, instruction: Instruction) -> None:
    draft.module.update(instruction, lines=())


def _sources(module: Module) -> dict[Instruction, list[int]]:
    """Each DebugSource, with the strings that hold its text and the continuations of that."""
    sets = _imports(module, "NonSemantic.Shader.DebugInfo", "OpenCL.DebugInfo")
    sources: dict[Instruction, list[int]] = {}
    strings: list[int] = []
    for i in module.section(Section.GLOBALS):
        if i.opcode == Op.ExtInst and i.operands[0] in sets and i.operands[1] in _SOURCE_POSITIONS:
            if i.operands[1] == _DEBUG_INSTRUCTIONS["DebugSource"]:
                strings = sources[i] = []
            strings += filter(module.get, i.operands[_SOURCE_POSITIONS[i.operands[1]] :])
    return sources


def _empty_source(draft: Draft, _: Instruction, *strings: int) -> None:
    """Empties a source's text. spirv-val would check lines against any other blank."""
    for string in filter(None, map(draft.module.get, strings)):
        _set_text(draft, string, 0, "")


def _blankings(view: View, instruction: Instruction, position: int) -> Iterator[Edit]:
    """Yields a short blank. After a refusal, it yields same-sized blanks of ever fewer lines."""
    if (blank := Edit(_blank, instruction, UNLIKELY, (position,))) not in view.refused:
        yield blank
        return
    lines = string_value(instruction.operands[position]).splitlines()
    spans = [(0, len(lines))]
    for start, end in spans:
        if is_blank("".join(lines[start:end])):
            continue
        if (mask := Edit(_mask, instruction, 1, (position, start, end))) not in view.refused:
            yield mask
        elif end - start > 1:
            spans += [(start, middle := (start + end) // 2), (middle, end)]


def _blank(draft: Draft, instruction: Instruction, position: int) -> None:
    if position in texts_of(instruction):
        _set_text(draft, instruction, position, _blank_for(draft.module, instruction))


def _blank_for(module: Module, instruction: Instruction) -> str:
    """Returns the blank for a string. Those of entry points and linked objects must differ."""
    opcode, operands = instruction.opcode, instruction.operands
    if opcode == Op.EntryPoint:
        taken = {string_value(entry.operands[2]) for entry in module.section(Section.ENTRY_POINTS)}
        return next(name for n in count() if (name := f"x{n}" if n else "main") not in taken)
    if opcode == Op.Decorate and operands[1] == Decoration.LinkageAttributes:
        return f"x{operands[0]}"
    if opcode == Op.ExtInstImport and string_value(operands[0]).startswith("NonSemantic."):
        return "NonSemantic.x"
    return "x"


def _name_main(draft: Draft, entry_point: Instruction) -> None:
    _set_text(draft, entry_point, 2, "main")


def _mask(draft: Draft, instruction: Instruction, position: int, start: int, end: int) -> None:
    """Overwrite some lines with as many bytes of `x`."""
    lines = string_value(instruction.operands[position]).splitlines(keepends=True)
    for number, line in enumerate(lines[start:end], start):
        (text,) = line.splitlines()
        lines[number] = "x" * len(text.encode(errors="surrogateescape")) + line[len(text) :]
    _set_text(draft, instruction, position, "".join(lines))


def _set_text(draft: Draft, instruction: Instruction, position: int, text: str) -> None:
    if text != string_value(instruction.operands[position]):
        draft.module.set_operand(instruction, position, string_literal(text))


DEBUG = Pass(
    "debug",
    "delete or blank names, source text, strings, line information and non-semantic instructions",
    lambda view: with_total_risk(HARMLESS, _edits(view)),
)
