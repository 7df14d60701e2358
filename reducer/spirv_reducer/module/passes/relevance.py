"""How likely each piece of code is to be needed, given the pieces known to be."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from operator import attrgetter

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.analysis.graphs import closure
from spirv_ir.literals import string_value
from spirv_ir.opcodes import ACCESS_CHAINS, MERGES, TERMINATORS
from spirv_reducer.module.edit import View
from spirv_reducer.module.passes.pieces import Pieces
from spirv_reducer.module.rewrite.draft import code_users
from spirv_reducer.search.guesses import DOUBTFUL, SHARING, STRONG_LINK, UNLIKELY, WEAK_LINK

_DERIVING = ACCESS_CHAINS | {Op.CopyObject}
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
            if linked not in found:
                heapq.heappush(pending, (negated * share, linked.serial, linked))
    return found


def mentioned_pieces(view: View, pieces: Pieces) -> list[Instruction]:
    """The pieces that the failure's message names, or whose variables or blocks it names."""
    module, ids = view.module, set(view.mentions.ids)
    for name in module.section(Section.NAMES):
        if name.opcode == Op.Name and string_value(name.operands[1]) in view.mentions.names:
            ids.add(name.operands[0])
    found: list[Instruction] = []
    for named in filter(None, map(module.get, sorted(ids))):
        if named.opcode == Op.Label:
            found += (user for user in module.users(named.result_id) if user.opcode in MERGES)
        elif named in pieces.owners:
            found.append(named)
        elif named.function:
            found += module.users(named.result_id)
    return [piece for piece in dict.fromkeys(found) if piece in pieces.owners]


class Relevance:
    """Spreads relevance from needed pieces to what feeds them. It fades with each link."""

    def __init__(self, module: Module, pieces: Pieces) -> None:
        self._module = module
        self._owners = pieces.owners
        self._children: defaultdict[Instruction | None, list[Instruction]] = defaultdict(list)
        for piece, owner in pieces.owners.items():
            self._children[owner].append(piece)

    def risks(
        self,
        deletable: Collection[Instruction],
        needed: Collection[Instruction],
        likely: Collection[Instruction],
    ) -> dict[Instruction, float]:
        """The risk that each deletable piece has from what is known of others."""
        sources = [(piece, 1.0) for piece in needed] + [(piece, WEAK_LINK) for piece in likely]
        relevance = spread(sources, self._links)
        risks = {piece: UNLIKELY * relevance.get(piece, 0) for piece in deletable}
        # A bug that needs several pieces of one opcode, or in one block, may well need more.
        for trait in (attrgetter("opcode"), attrgetter("block")):
            found, left = Counter(map(trait, needed)), Counter(map(trait, deletable))
            for piece in deletable:
                if found[kind := trait(piece)] > 1:
                    risks[piece] += DOUBTFUL * (found[kind] - 1) / left[kind]
        return risks

    def roles(self, needed: Collection[Instruction]) -> dict[str, Collection[Instruction]]:
        """The pieces that let needed ones run or have an effect, by the name of that role."""
        around = closure(needed, lambda piece: filter(None, [self._owners.get(piece)]))
        loops = [piece for piece in around if piece.opcode == Op.LoopMerge]
        return {
            "controls a needed loop": closure(loops, lambda p: (i for i, _ in self._inputs(p))),
            "uses a needed value": closure(needed, self._outputs),
        }

    def between(self, needed: Collection[Instruction]) -> set[Instruction]:
        """The pieces on the shortest ways by which one needed piece feeds another."""
        ends, fed = set(needed), dict[Instruction, Instruction]()
        for piece in (pending := list(needed) if len(needed) > 1 else []):
            for source, _ in self._inputs(piece):
                if source not in fed:
                    fed[source] = piece
                    pending += [] if source in ends else [source]
        found = set()
        for piece in ends & fed.keys():
            while (piece := fed[piece]) not in ends:
                found.add(piece)
        return found

    def _links(self, piece: Instruction) -> Iterator[Link]:
        if owner := self._owners.get(piece):
            yield owner, 1  # a piece cannot stay without it
        inner = self._children[piece]
        yield from _shared(WEAK_LINK, [i for i in inner if i.opcode in TERMINATORS | MERGES])
        yield from _shared(WEAK_LINK, inner)
        yield from self._inputs(piece)
        if piece.type_id and piece.opcode != Op.Function:
            yield from _shared(WEAK_LINK, code_users(self._module, piece))

    def _inputs(self, piece: Instruction) -> Iterator[Link]:
        module, opcode = self._module, piece.opcode
        if opcode == Op.LoopMerge:
            yield from _shared(
                STRONG_LINK, [b.terminator for b in predecessors(module, piece.operands[0])]
            )
        elif opcode == Op.SelectionMerge:
            yield piece.home.terminator, WEAK_LINK
        elif opcode == Op.Variable:
            yield from _shared(
                STRONG_LINK, [i for i in self._accesses(piece) if i.opcode != Op.Load]
            )
        elif opcode == Op.FunctionParameter and piece.function:
            call = self._owners.get(piece.function.definition)
            arguments = call.operands[1 + piece.position :][:1] if call else ()
            yield from _shared(1, self._local(arguments))
        elif opcode == Op.FunctionCall and (callee := module.get(piece.operands[0])):
            endings = [b.terminator for b in callee.function.blocks] if callee.function else []
            yield from _shared(1, [i for i in endings if i.opcode == Op.ReturnValue])
        operands = self._local(piece.operand_ids)
        yield from _shared(STRONG_LINK, operands)

    def _outputs(self, piece: Instruction) -> Iterable[Instruction]:
        """Where a value flows: to its users, and through a store and its variable to loads."""
        if piece.opcode == Op.Store:
            pointers = closure([piece], self._pointers_of)
            return [each for each in pointers if each.opcode == Op.Variable]
        if piece.opcode == Op.Variable:
            return [each for each in self._accesses(piece) if each.opcode != Op.Store]
        return code_users(self._module, piece) if piece.type_id and piece.block else ()

    def _pointers_of(self, piece: Instruction) -> list[Instruction]:
        is_derived = piece.opcode == Op.Store or piece.opcode in _DERIVING
        return self._local(piece.operands[:1]) if is_derived else []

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

    def _accesses(self, variable: Instruction) -> Iterator[Instruction]:
        users = partial(code_users, self._module)
        pointers = closure([variable], lambda p: (u for u in users(p) if u.opcode in _DERIVING))
        return (user for pointer in pointers for user in users(pointer) if user not in pointers)


def _shared(strength: float, pieces: list[Instruction]) -> Iterator[Link]:
    return ((piece, strength / len(pieces) ** SHARING) for piece in pieces)
