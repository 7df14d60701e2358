"""Assembly text: a diff with its context folded, or a whole module."""

import itertools
from collections.abc import Iterator, Sequence

from spirv_ir import Function, Instruction, Module, Op, to_text
from spirv_ir.disassembly import format_instruction
from spirv_ir.literals import string_value
from spirv_reducer.report.changes import Changes, Line
from spirv_reducer.report.escaping import html_text, markdown_fence, shortened, visible
from spirv_reducer.report.markup import Markup, blocks, code, paragraph
from spirv_reducer.report.steps import badge
from spirv_reducer.wording import counted

MOST_LINES = 600
_LONGEST_LINE = 300
_LONGEST_NAME = 60
_CONTEXT = 3
_MOST_UNFOLDABLE = 2000  # A longer diff leaves its folded lines out of the page.
_OPCODE_COLUMN = 9
_CLASSES = {" ": "line", "+": "line added", "-": "line removed"}


def module_listing(module: Module) -> Markup:
    text = "\n".join(shortened(row, _LONGEST_LINE) for row in to_text(module).split("\n")[:-1])
    escaped = html_text(text, keep="\n")
    html = f'<div class="listing"><div><pre>{escaped}</pre></div></div>'
    return Markup(html, markdown_fence(text, "text"))


def diff_listing(changes: Changes) -> Markup:
    rows: list[Markup] = []
    room, done = MOST_LINES, 0
    for is_folded, lines in _runs(changes.lines):
        if not room:
            break
        if is_folded:
            done += len(lines)
            rows.append(_fold(changes, lines, changes.lines[done : done + 1]))
        else:
            shown = lines[:room]
            rows += (_row(changes, line) for line in shown)
            room, done = room - len(shown), done + len(shown)
    html = f'<div class="listing"><div>{"".join(row.html for row in rows)}</div></div>'
    parts = [Markup(html, markdown_fence("\n".join(row.markdown for row in rows), "diff"))]
    if left := sum(line.sign != " " for line in changes.lines[done:]):
        files = code("original.spv"), " with ", code("variant.spv")
        parts.append(paragraph(f"Not shown: {counted(left, 'more change')}. Compare ", *files, "."))
    return blocks(parts)


def function_title(module: Module, function: Function) -> str:
    """Such as `%4 main`."""
    users = module.users(function.id)
    names = [user.operands[1] for user in users if user.opcode == Op.Name]
    names += [user.operands[2] for user in users if user.opcode == Op.EntryPoint]
    name = shortened(string_value(names[0]), _LONGEST_NAME) if names else ""
    return f"%{function.id} {name}".rstrip()


def _runs(lines: Sequence[Line]) -> Iterator[tuple[bool, list[Line]]]:
    """The lines in runs, each with whether it is far enough from every change to be folded."""
    groups = [list(run) for _, run in itertools.groupby(lines, lambda line: line.sign == " ")]
    for number, run in enumerate(groups):
        start = _CONTEXT if number else 0
        end = len(run) - (_CONTEXT if number < len(groups) - 1 else 0)
        if run[0].sign == " " and end - start > 1:
            yield from ((False, run[:start]), (True, run[start:end]), (False, run[end:]))
        else:
            yield False, run


def _fold(changes: Changes, lines: list[Line], following: list[Line]) -> Markup:
    label = counted(len(lines), "unchanged line")
    for line in following:
        if function := line.instruction.function:
            label += f"; next, in {function_title(changes.variant, function)}"
        if block := line.instruction.block:
            label += f", block %{block.id}"
    html = f'<div class="fold">{html_text(label)}</div>'
    if len(changes.lines) <= _MOST_UNFOLDABLE:
        texts = (_text(changes.variant, line.instruction) for line in lines)
        rows = "".join(_html_row(" ", "", html_text(text)) for text in texts)
        html = f'<details><summary class="fold">{html_text(label)}</summary>{rows}</details>'
    return Markup(html, f"@@ {visible(label)} @@")


def _row(changes: Changes, line: Line) -> Markup:
    own, other = changes.variant, changes.original
    if line.sign == "-":
        own, other = other, own
    text = _text(own, line.instruction)
    html = _marked(text, _text(other, line.counterpart)) if line.counterpart else html_text(text)
    notes = [f"step {index + 1}" for index in line.steps]
    if line.moved:
        html += "  <i>; moved</i>"
        notes.append("moved")
    markdown = f"{text:56} ; {', '.join(notes)}" if notes else text
    badges = "".join(map(badge, line.steps))
    return Markup(_html_row(line.sign, badges, html), line.sign + markdown)


def _html_row(sign: str, badges: str, html: str) -> str:
    return f'<div class="{_CLASSES[sign]}"><span class="by">{badges}</span>{sign}{html}</div>'


def _text(module: Module, instruction: Instruction) -> str:
    text = shortened(format_instruction(module, instruction), _LONGEST_LINE)
    return " " * (_OPCODE_COLUMN - text.index("Op")) + visible(text)


def _marked(text: str, other: str) -> str:
    """Mark the words that are not in the same place, counted from either end, in `other`."""
    words, others = text.split(" "), other.split(" ")

    def is_shared(index: int) -> bool:
        places = index, index + len(others) - len(words)
        return any(0 <= at < len(others) and others[at] == words[index] for at in places)

    return " ".join(
        html_text(word) if is_shared(index) or not word else f"<mark>{html_text(word)}</mark>"
        for index, word in enumerate(words)
    )
