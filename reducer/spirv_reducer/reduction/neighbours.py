"""Choosing the refused edits that best show what a bug needs. They cost no check."""

import re
from collections import Counter
from difflib import SequenceMatcher
from functools import cache, partial

from spirv_ir import Instruction, Module, from_binary
from spirv_ir.disassembly import format_instruction
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.results.summary import Neighbour

_MOST_NEIGHBOURS = 3
_MOST_LINES = 2
_MOST_INSTRUCTIONS = 400


def neighbours_of(result: Variant, problem: ReductionProblem) -> list[Neighbour]:
    """Edits of a line or two of the result, after which the target worked.

    An edit is not tried again after a gain, so it may have been made to a larger module, and have
    changed lines there that are gone since. Those that changed the fewest such lines come first.
    """
    found: list[Neighbour] = []
    earlier = cache(partial(_Earlier, result))
    for variant, base in reversed(problem.refused):
        outcome = problem.outcome(variant)
        if not outcome or outcome.signature or outcome.cause or outcome.timed_out:
            continue
        is_alike = variant.steps is None and variant.modules.keys() == base.modules.keys()
        if is_alike and base.instructions <= _MOST_INSTRUCTIONS:
            found += filter(None, [earlier(base).neighbour(variant)])
    # A changed line says more than a deleted one.
    found.sort(key=lambda each: (each.other_lines, each.instructions, each.diff[-1][0] == "-"))
    by_line: dict[str, Neighbour] = {}
    for each in found:
        by_line.setdefault(each.diff[0], each)
    return list(by_line.values())[:_MOST_NEIGHBOURS]


class _Earlier:
    """An earlier form of the result, in which instructions are matched by their opcodes."""

    def __init__(self, result: Variant, base: Variant) -> None:
        self._instructions, self._lines = base.instructions, _lines(base)
        old, new = _instructions(base), _instructions(result)
        matcher = SequenceMatcher(None, [i.opcode for i in old], [i.opcode for i in new], False)
        pairs = {a + n: b + n for a, b, size in matcher.get_matching_blocks() for n in range(size)}
        self._is_left = [n in pairs for n, each in enumerate(old) if each.block]
        self._names = {f"%{old[a].result_id}": f"%{new[b].result_id}" for a, b in pairs.items()}
        self._renames = len(result.modules) == 1

    def neighbour(self, edited: Variant) -> Neighbour | None:
        before, after = self._lines, _lines(edited)
        diff, other_lines = [], 0
        for kind, start, end, *new in SequenceMatcher(None, before, after, False).get_opcodes():
            if kind != "equal":
                removed = [f"- {before[n]}" for n in range(start, end) if self._is_left[n]]
                added = [f"+ {each}" for each in after[slice(*new)]]
                shown = removed + added * bool(removed)
                diff += shown
                other_lines += end - start + len(added) - len(shown)
        if not diff or max(Counter(each[0] for each in diff).values()) > _MOST_LINES:
            return None
        return Neighbour(list(map(self._renamed, diff)), self._instructions, other_lines)

    def _renamed(self, line: str) -> str:
        """An id that the result lacks is marked, so that it is not taken for another."""
        if not self._renames:
            return line
        return re.sub(r"%\d+", lambda m: self._names.get(m[0], f"%x{m[0][1:]}"), line)


def _instructions(variant: Variant) -> list[Instruction]:
    return [each for module in variant.modules.values() for each in from_binary(module).walk()]


def _lines(variant: Variant) -> list[str]:
    """Its code alone. Declarations follow from that, and would only lengthen a diff."""
    modules = map(from_binary, variant.modules.values())
    return [_line(module, each) for module in modules for each in module.walk() if each.block]


def _line(module: Module, instruction: Instruction) -> str:
    """A constant shows its value, since the result may lack it."""
    words = format_instruction(module, instruction).split(" ")
    values = {}
    for used in filter(None, map(module.get, instruction.operand_ids)):
        text = format_instruction(module, used).split(" ")
        if text[2:3] and text[2].startswith(("OpConstant", "OpUndef")) and not used.operand_ids:
            values[text[0]] = " ".join(text[4:]) or text[2].removeprefix("Op")
    return " ".join(f"{each}({values[each]})" if each in values else each for each in words)
