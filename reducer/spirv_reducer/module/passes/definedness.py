"""Removing undefined values and endless loops, for which a maintainer would dismiss a result."""

from collections.abc import Callable, Iterator

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.analysis.types import find_constants
from spirv_ir.grammar import INSTRUCTIONS
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_reducer.case.measures import TRUTH_VALUES, endless_blocks
from spirv_reducer.module.edit import Edit, Pass, View, first_allowed, with_total_risk
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.rewrite import branching
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.repair import reshape
from spirv_reducer.module.rewrite.replacements import (
    FLOAT_ONES,
    declare,
    declared_constant,
    has_replacement,
    number_literal,
)
from spirv_reducer.search.guesses import DOUBTFUL, UNLIKELY

_ARITHMETIC = INSTRUCTIONS.in_group("Arithmetic")


def _definitions(view: View) -> Iterator[Edit]:
    module = view.module
    for value in module.walk():
        if value.opcode == Op.Undef and has_replacement(module, value.type_id):
            edits = (Edit(way, value, 1) for way in _ways_to_define(module, value))
            yield from first_allowed(view, edits)


def _ways_to_define(module: Module, value: Instruction) -> list[Callable[..., None]]:
    """Lists the actions that define an OpUndef. Zero comes last if arithmetic would fold it."""
    shared = module.get(_shared_constant(module, value))
    ways: list[Callable[..., None]] = [_share] if shared else []
    if module[value.type_id].opcode not in SCALAR_TYPES:
        return [*ways, make_null]
    if any(user.opcode in _ARITHMETIC for user in module.users(value.result_id)):
        if shared and not any(shared.operands):
            return [make_specialisable, _share]
        return [*ways, make_specialisable, make_null]
    return [*ways, make_null, make_specialisable]


def _shared_constant(module: Module, value: Instruction) -> int:
    """A constant that the module has anyway, and that can serve for an OpUndef. Else 0."""
    if all(user.block for user in module.users(value.result_id)):
        return declared_constant(module, value.type_id)
    return 0


def _share(draft: Draft, value: Instruction) -> None:
    if constant := _shared_constant(draft.module, value):
        draft.replace(value, constant)


def make_null(draft: Draft, value: Instruction) -> None:
    nulls = find_constants(draft.module, Op.ConstantNull, value.type_id)
    if nulls and all(user.block for user in draft.module.users(value.result_id)):
        draft.replace(value, nulls[0])
    else:
        _define(draft, value, Op.ConstantNull)


def make_specialisable(draft: Draft, value: Instruction) -> None:
    """Replaces a value by a specialisation constant, false or one, which no optimiser can fold."""
    scalar = draft.module[value.type_id]
    if scalar.opcode == Op.TypeBool:
        _define(draft, value, Op.SpecConstantFalse)
    else:
        number = 1 if scalar.opcode == Op.TypeInt else FLOAT_ONES.get(scalar.operands, 0)
        _define(draft, value, Op.SpecConstant, number_literal(scalar, number))


def _define(draft: Draft, value: Instruction, opcode: int, *operands: int) -> None:
    if value.block:
        draft.replace(value, declare(draft.module, opcode, value.type_id, *operands))
    else:
        draft.module.update(value, opcode=opcode, operands=operands)


def _exits(view: View) -> Iterator[Edit]:
    """Lists exits for endless loops. Inner ones come first, as they make outer ones endless."""
    for function in view.functions:
        endless = endless_blocks(view.module, function)
        for header in reversed(function.blocks):
            if header.merge and header.is_loop_header and _has_no_exit(header, endless):
                # The first needs no constant, and the last keeps the body from running.
                ways = [_exit_for_continue] if _continues(view.module, header) else []
                ways += [_exit_at_back_edge, _exit_at_header]
                edits = (Edit(way, header.merge, 1) for way in ways)
                yield from first_allowed(view, edits)


def _continues(module: Module, header: Block) -> list[Block]:
    """The blocks of a loop's body that branch unconditionally to its continue target."""
    latch = header.continue_target
    sources = predecessors(module, latch) if latch != header.id else []
    return [b for b in sources if b.terminator.opcode == Op.Branch and b is not header]


def _has_no_exit(header: Block, endless: set[int]) -> bool:
    return header.id in endless and header.merge_target not in endless


def _exit_at_back_edge(draft: Draft, merge: Instruction) -> None:
    if _is_endless(draft.module, merge) and (last := branching.back_edge_block(draft, merge.home)):
        _exit_at(draft, merge, last, merge.home.id)


def _exit_for_continue(draft: Draft, merge: Instruction) -> None:
    """Turns each `continue` of an endless loop into a `break`, which needs no boolean."""
    if _is_endless(draft.module, merge):
        for block in _continues(draft.module, merge.home):
            _exit(draft, merge, block, Op.Branch, merge.operands[0])


def _exit_at_header(draft: Draft, merge: Instruction) -> None:
    header, end = merge.home, merge.operands[0]
    if _is_endless(draft.module, merge):
        inner = [label for label in header.successors if label != end]
        if len(set(inner)) == 1:
            _exit_at(draft, merge, header, inner[0])


def _is_endless(module: Module, merge: Instruction) -> bool:
    return _has_no_exit(merge.home, endless_blocks(module, merge.home.function))


def _exit_at(draft: Draft, merge: Instruction, block: Block, not_taken: int) -> None:
    """Branch on a constant, which is one that the module has if there is any."""
    module, end = draft.module, merge.operands[0]
    boolean = declare(module, Op.TypeBool, 0)
    found = (opcode for opcode in TRUTH_VALUES if find_constants(module, opcode, boolean))
    opcode = next(found, Op.ConstantTrue)
    targets = (end, not_taken) if TRUTH_VALUES[opcode] else (not_taken, end)
    _exit(draft, merge, block, Op.BranchConditional, declare(module, opcode, boolean), *targets)


def _exit(draft: Draft, merge: Instruction, block: Block, opcode: int, *operands: int) -> None:
    """End a block in a branch that leaves the loop."""
    module, end = draft.module, draft.module.block(merge.operands[0])
    reshape(draft, block.function)
    module.update(block.terminator, opcode=opcode, operands=operands)
    if end.terminator.opcode == Op.Unreachable:
        branching.return_from(draft, end)
    if not _is_endless(module, merge):
        draft.escapes.add(Escape.LOOP_EXIT)


UNDEFS = Pass(
    "undefs",
    "replace each OpUndef by a constant",
    lambda view: with_total_risk(DOUBTFUL, _definitions(view)),
)
LOOPS = Pass(
    "loops", "give each endless loop an exit", lambda view: with_total_risk(UNLIKELY, _exits(view))
)
