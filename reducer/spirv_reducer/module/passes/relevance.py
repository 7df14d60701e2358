"""How likely each piece of code is to be needed, given the pieces known to be."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.opcodes import ACCESS_CHAINS, MERGES, TERMINATORS
from spirv_reducer.module.passes.pieces import Pieces

_LEAST_RELEVANCE = 1e-4
Link = tuple[Instruction, float]


def spread(
    sources: Iterable[Link], links: Callable[[Instruction], Iterable[Link]]
) -> dict[Instruction, float]:
    """For each instruction, the greatest product of shares along a path from a source."""
    pending = [(-strength, piece.serial, piece) for piece, strength in sources]
    heapq.heapify(pending)
    found: dict[Instruction, float] = {}
    while pending:
        negated, _, piece = heapq.heappop(pending)
        if piece in found:
            continue
        found[piece] = -negated
        for linked, share in links(piece):
            if linked not in found and -negated * share > _LEAST_RELEVANCE:
                heapq.heappush(pending, (negated * share, linked.serial, linked))
    return found


class Relevance:
    """Relevance spreads from a piece to what feeds it, and fades with each link."""

    def __init__(self, module: Module, pieces: Pieces) -> None:
        self._module = module
        self._owners = pieces.owners
        self._children: defaultdict[Instruction | None, list[Instruction]] = defaultdict(list)
        for piece, owner in pieces.owners.items():
            self._children[owner].append(piece)

    def spread(self, sources: Iterable[Link]) -> dict[Instruction, float]:
        return spread(sources, self._links)

    def _links(self, piece: Instruction) -> Iterator[Link]:
        module, opcode = self._module, piece.opcode
        if owner := self._owners.get(piece):
            yield owner, 0.999  # a piece cannot stay without it
        if opcode in MERGES:
            yield piece.home.terminator, 0.5
            inner = self._children[piece]
            yield from _shared(0.4, [i for i in inner if i.opcode in TERMINATORS | MERGES])
            yield from _shared(0.2, inner)
        elif opcode == Op.Variable:
            yield from _shared(0.9, list(self._writers(piece)))
        elif opcode == Op.FunctionParameter and piece.function:
            call = self._owners.get(piece.function.definition)
            arguments = call.operands[1 + piece.position :][:1] if call else ()
            yield from _shared(0.9, self._local(arguments))
        elif opcode == Op.FunctionCall and (callee := module.get(piece.operands[0])):
            endings = [b.terminator for b in callee.function.blocks] if callee.function else []
            yield callee, 0.9
            yield from _shared(0.7, [i for i in endings if i.opcode == Op.ReturnValue])
        elif opcode == Op.Function:
            yield from _shared(0.2, self._children[piece])
        operands = self._local(piece.operand_ids)
        if opcode == Op.Store:
            yield from ((i, 0.8) for i in self._local(piece.operands[1:2]))
            yield from ((i, 0.2) for i in self._local(piece.operands[:1]))
        else:
            yield from _shared(0.8, operands)

    def _local(self, ids: Iterable[int]) -> list[Instruction]:
        """The definitions that code computes or can write to."""
        found = (self._module.get(each) for each in ids)
        return [
            i
            for i in found
            if i
            and i.type_id
            and i.opcode != Op.Function
            and (i.function or i.opcode == Op.Variable)
        ]

    def _writers(self, variable: Instruction) -> Iterator[Instruction]:
        pointers = {variable.result_id}
        pending = [variable.result_id]
        while pending:
            for user in self._module.users(pending.pop()):
                if user.opcode in ACCESS_CHAINS or user.opcode == Op.CopyObject:
                    if user.result_id not in pointers:
                        pointers.add(user.result_id)
                        pending.append(user.result_id)
                elif user.block and user.opcode != Op.Load:
                    yield user


def _shared(strength: float, pieces: list[Instruction]) -> Iterator[Link]:
    return ((piece, strength / len(pieces) ** 0.7) for piece in pieces)
