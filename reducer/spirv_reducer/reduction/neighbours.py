"""Choosing the refused edits that best show what a bug needs. They cost no check."""

import re
from collections.abc import Iterator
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
    """Edits of a line or two, after which the target worked. Those of the latest modules first.

    An edit is not tried again after a gain, so it may have been made to a slightly larger module.
    """
    found: dict[str, Neighbour] = {}
    lines_of, names_in = cache(_lines), cache(partial(_ids_in_result, result))
    for variant, base in reversed(problem.refused):
        outcome = problem.outcome(variant)
        if not outcome or outcome.signature or outcome.cause or outcome.timed_out:
            continue
        is_near = base.instructions <= min(_MOST_INSTRUCTIONS, 1.5 * result.instructions)
        if (
            not is_near
            or variant.steps is not None
            or variant.modules.keys() != base.modules.keys()
        ):
            continue
        names = names_in(base)
        diff = [_renamed(each, names) for each in _diff(lines_of(base), _lines(variant))]
        removed, added = ([each for each in diff if each[0] == sign] for sign in "-+")
        if removed and max(len(removed), len(added)) <= _MOST_LINES:
            found.setdefault(removed[0], Neighbour(diff, base.instructions))
    # A changed line says more than a deleted one.
    ranked = sorted(found.values(), key=lambda each: (each.instructions, each.diff[-1][0] == "-"))
    return ranked[:_MOST_NEIGHBOURS]


def _ids_in_result(result: Variant, base: Variant) -> dict[str, str]:
    """For each id of an earlier form of a module, that of the same instruction in the result."""
    if len(result.modules) > 1:
        return {}
    old, new = (
        [each for each in from_binary(*variant.modules.values()).walk() if each.result_id]
        for variant in (base, result)
    )
    matcher = SequenceMatcher(None, [i.opcode for i in old], [i.opcode for i in new], False)
    return {
        f"%{old[a + n].result_id}": f"%{new[b + n].result_id}"
        for a, b, length in matcher.get_matching_blocks()
        for n in range(length)
    }


def _renamed(line: str, names: dict[str, str]) -> str:
    """An id that the result lacks is marked, so that it is not taken for another."""
    return re.sub(r"%\d+", lambda m: names.get(m[0], f"%x{m[0][1:]}"), line) if names else line


def _diff(before: list[str], after: list[str]) -> Iterator[str]:
    for kind, *ends in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if kind != "equal":
            yield from (f"- {each}" for each in before[ends[0] : ends[1]])
            yield from (f"+ {each}" for each in after[ends[2] : ends[3]])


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
