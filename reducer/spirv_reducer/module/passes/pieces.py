"""A module's code as a list of pieces that can be deleted, and what holds each in place."""

from collections.abc import Iterator

from spirv_ir import Block, Function, Instruction, Op, Section
from spirv_ir.analysis import graphs
from spirv_ir.opcodes import BRANCHES, MERGES, RETURNS
from spirv_reducer.module.edit import View


class Pieces:
    """The pieces in order of execution, with a function's after its first call.

    A piece is a function (its OpFunction), a construct (its merge instruction), an unreachable
    block (its label), a terminator that does more than go on, or a plain instruction. Any first
    few pieces make a module that lacks nothing they need.
    """

    def __init__(self, view: View) -> None:
        self.owners: dict[Instruction, Instruction | None] = {}
        """For each piece the construct or function around it; for a function, its first call."""
        module = view.module
        functions = {function.id: function for function in module.functions}
        entries = (entry.operands[1] for entry in module.section(Section.ENTRY_POINTS))
        roots = [functions[each] for each in entries if each in functions] + module.functions
        for root in [view.only] if view.only else roots:
            pending = [] if root.definition in self.owners else [_pieces(root, None)]
            while pending:
                piece, owner = next(pending[-1], (None, None))
                if piece is None:
                    pending.pop()
                    continue
                self.owners[piece] = owner
                if piece.opcode == Op.FunctionCall and not view.only:
                    callee = functions.get(piece.operands[0])
                    if callee and callee.definition not in self.owners:
                        pending.append(_pieces(callee, piece))


def _pieces(
    function: Function, call: Instruction | None
) -> Iterator[tuple[Instruction, Instruction | None]]:
    yield function.definition, call
    ordered = _structured_order(function)
    around: list[Instruction] = [function.definition]
    for block in ordered:
        if around[-1].opcode in MERGES and around[-1].operands[0] == block.id:
            around.pop()
        merge = block.merge
        for instruction in block.instructions:
            if _is_piece(instruction, block, is_outermost=len(around) == 1):
                yield instruction, around[-1]
            if instruction is merge:
                around.append(instruction)
    placed = set(ordered)
    for block in function.blocks:
        if block not in placed:
            yield block.label, function.definition
            yield from ((i, block.label) for i in block.instructions[:-1] if i is not block.merge)


def _is_piece(instruction: Instruction, block: Block, is_outermost: bool) -> bool:
    opcode = instruction.opcode
    if not instruction.is_terminator:
        return opcode != Op.Variable
    if opcode in BRANCHES:
        return opcode != Op.Branch and not block.is_selection_header
    return opcode != Op.Unreachable and not (is_outermost and opcode in RETURNS)


def _structured_order(function: Function) -> list[Block]:
    """Orders the blocks as `ControlFlow.structured_order` does, but with true arms first."""
    blocks = {block.id: block for block in function.blocks}
    edges = tuple((n, (*b.merge_labels, *reversed(b.successors))) for n, b in blocks.items())
    return [blocks[n] for n in graphs.reverse_postorder(edges) if n in blocks] if blocks else []
