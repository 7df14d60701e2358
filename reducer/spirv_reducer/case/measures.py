"""Finds what makes a module a worse report: text, undefined values, endless loops and hints."""

import re
from typing import NamedTuple

from spirv_ir import Block, Function, Instruction, Module, Op, Section
from spirv_ir.analysis.graphs import closure
from spirv_ir.binary import shared_module
from spirv_ir.grammar import EXTENDED_SETS, INSTRUCTIONS, STRING, OperandCursor
from spirv_ir.literals import string_value
from spirv_ir.opcodes import ANNOTATIONS

_MAY_HOLD_TEXT = ANNOTATIONS | {
    opcode
    for opcode in INSTRUCTIONS.numbers.values()
    if any(kind.startswith(STRING) for kind in INSTRUCTIONS[opcode].operands)
}
_BLANK = re.compile(r"[x\s]*|x\d+|main|NonSemantic\.x")
_STANDARD_NAME = re.compile(
    r"SPV_[A-Z][A-Za-z]*_\w+|TOSA[.\d]*"
    r"|NonSemantic\.(AuxData|(Clspv|Vksp)Reflection|Shader\.DebugInfo)[.\d]*"
)
_NAMING_STANDARDS = (Op.Extension, Op.ConditionalExtensionINTEL, Op.ExtInstImport)
TRUTH_VALUES: dict[int, bool] = {
    **dict.fromkeys((Op.ConstantTrue, Op.SpecConstantTrue), True),
    **dict.fromkeys((Op.ConstantFalse, Op.SpecConstantFalse, Op.ConstantNull), False),
}
_CONTROL_POSITIONS: dict[int, int] = {Op.Function: 0, Op.SelectionMerge: 1, Op.LoopMerge: 2}


class Measures(NamedTuple):
    """Ranks modules that have equally many instructions. Earlier fields count first."""

    text: int
    """The characters that are not blanked, and the entry points that are not called "main"."""
    code: int
    """The instructions in blocks, apart from variables. So a constant beats a computation."""
    undefs: int
    length: int
    """In bytes. It comes before endless loops, since cutting a loop's exit lets its test go."""
    endless_blocks: int
    hints: int
    """The bits that are set in the controls of functions, selections and loops."""


def measure(binary: bytes) -> Measures:
    module = shared_module(binary)
    everything = list(module.walk())
    text = "".join(text for i in everything for text in texts_of(i).values())
    names = [string_value(i.operands[2]) for i in module.section(Section.ENTRY_POINTS)]
    controls = (
        i.operands[_CONTROL_POSITIONS[i.opcode]]
        for i in everything
        if i.opcode in _CONTROL_POSITIONS
    )
    return Measures(
        text=len(re.sub(r"[x\s]", "", text)) + len(names) - names.count("main"),
        code=sum(i.block is not None and i.opcode != Op.Variable for i in everything),
        undefs=sum(i.opcode == Op.Undef for i in everything),
        length=len(binary),
        endless_blocks=sum(len(endless_blocks(module, f)) for f in module.functions if f.blocks),
        hints=sum(control.bit_count() for control in controls),
    )


def remaining_text(module: Module) -> list[str]:
    """Each text and name in a module, once, except blanks, "main" and the names of standards."""
    return list(dict.fromkeys(text for i in module.walk() for text in texts_of(i).values()))


def has_undef(module: Module) -> bool:
    return any(instruction.opcode == Op.Undef for instruction in module.walk())


def has_endless_loop(module: Module) -> bool:
    """Whether a function can enter a loop that has no exit, or only exits behind a constant.

    Conditions that are computed are not evaluated, so other loops may be endless too.
    """
    return any(endless_blocks(module, f) for f in module.functions if f.blocks)


def texts_of(instruction: Instruction) -> dict[int, str]:
    """The strings of an instruction that `remaining_text` lists, by their operands' positions."""
    if instruction.opcode not in _MAY_HOLD_TEXT:
        return {}
    cursor, texts = OperandCursor(instruction.opcode), {}
    for position, operand in enumerate(instruction.operands):
        kind = cursor.next_kind() or ""
        cursor.saw(kind, operand)
        if kind == STRING and not is_blank(text := string_value(operand)):
            is_standard = text in EXTENDED_SETS or _STANDARD_NAME.fullmatch(text)
            if not (is_standard and instruction.opcode in _NAMING_STANDARDS):
                texts[position] = text
    return texts


def is_blank(text: str) -> bool:
    return _BLANK.fullmatch(text) is not None


def endless_blocks(module: Module, function: Function) -> set[int]:
    """The labels of the blocks that can run, but from which the function cannot be left."""
    targets = {block.id: possible_successors(module, block) for block in function.blocks}
    running = closure([function.entry.id], lambda label: targets.get(label, ()))
    sources: dict[int, list[int]] = {label: [] for label in running}
    for label in running:
        for target in targets.get(label, ()):
            sources[target].append(label)
    # A branch to a block that an invalid module lacks counts as a way out.
    exits = (label for label in running if not targets.get(label))
    return running.keys() - closure(exits, sources.__getitem__)


def possible_successors(module: Module, block: Block) -> tuple[int, ...]:
    """A block's successors, without those that a constant condition or selector rules out."""
    branch = block.terminator
    value = module.get(branch.operands[0]) if len(branch.labels) > 1 else None
    if value and branch.opcode == Op.BranchConditional and value.opcode in TRUTH_VALUES:
        return (branch.labels[0 if TRUTH_VALUES[value.opcode] else 1],)
    if value and value.opcode in (Op.Constant, Op.SpecConstant, Op.ConstantNull):
        cases = dict(zip(branch.operands[2::2], branch.operands[3::2], strict=False))
        return (cases.get((*value.operands, 0)[0], branch.operands[1]),)
    return branch.labels
