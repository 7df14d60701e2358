"""Turning variables into plain values, with phis where paths meet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from spirv_ir import Block, Instruction, Module, Op, Section
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.analysis.types import member_type, pointee_type
from spirv_ir.editing import set_phi_pairs
from spirv_ir.enums import StorageClass
from spirv_reducer.module.edit import Edit, Pass, View, discounted
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.passes.forwarding import member_of, whole_of
from spirv_reducer.module.rewrite.building import Builder, index_of, member_types, scalar_count
from spirv_reducer.module.rewrite.draft import Draft, code_users
from spirv_reducer.module.rewrite.replacements import has_replacement
from spirv_reducer.search.guesses import UNLIKELY

_MOST_SCALARS = 16
_Path = tuple[int, ...]


class _Uses(NamedTuple):
    paths: dict[Instruction, _Path]
    """For each load and store, the part of the variable that it accesses."""
    chains: list[Instruction]


def _edits(view: View) -> list[Edit]:
    module = view.module
    variables = [i for i in module.walk() if i.opcode == Op.Variable and _uses(module, i)]
    return discounted(Edit(_promote, variable, UNLIKELY) for variable in variables)


def _uses(module: Module, variable: Instruction) -> _Uses | None:
    """Returns a variable's accesses, if one function only loads and stores it at fixed indices."""
    type_id, functions = pointee_type(module, variable.type_id), set()
    if variable.operands[0] not in (StorageClass.Function, StorageClass.Private):
        return None
    paths: dict[Instruction, _Path] = {}
    chains: list[tuple[Instruction, _Path]] = [(variable, ())]
    for pointer, path in chains:
        for user in code_users(module, pointer):
            functions.add(user.home.function)
            indices = [index_of(module, each) for each in user.operand_ids[1:]]
            if user.opcode in (Op.AccessChain, Op.InBoundsAccessChain) and None not in indices:
                chains.append((user, (*path, *(n for n in indices if n is not None))))
            elif user.opcode in (Op.Load, Op.Store) and user.operands[0] == pointer.result_id:
                paths[user] = path
            else:
                return None
    if len(functions) != 1 or not has_replacement(module, type_id):
        return None
    function = functions.pop()
    entries = module.section(Section.ENTRY_POINTS)
    if variable.function is None and all(entry.operands[1] != function.id for entry in entries):
        return None
    if any(paths.values()) and scalar_count(module, type_id) > _MOST_SCALARS:
        return None
    is_in_bounds = all(member_type(module, type_id, path) for path in paths.values())
    return _Uses(paths, [chain for chain, _ in chains[1:]]) if is_in_bounds else None


def _promote(draft: Draft, variable: Instruction) -> None:
    if uses := _uses(draft.module, variable):
        _Promotion(draft, variable, uses).run()


class _Promotion:
    """Promotes one variable. If it is accessed in parts, each scalar becomes a value."""

    def __init__(self, draft: Draft, variable: Instruction, uses: _Uses) -> None:
        self._draft, self._module, self._variable, self._uses = draft, draft.module, variable, uses
        self._type = pointee_type(draft.module, variable.type_id)
        self._is_split = any(uses.paths.values())
        self._phis: list[tuple[Instruction, _Path]] = []

    def run(self) -> None:
        draft, module = self._draft, self._module
        initial = self._initial_values()
        at_end: dict[Block, dict[_Path, int]] = {}
        accesses: defaultdict[Block, list[Instruction]] = defaultdict(list)
        for access in sorted(self._uses.paths, key=attrgetter("position")):
            accesses[access.home].append(access)
        live = self._live_blocks(accesses)
        blocks = {*accesses, *live, *(source for sources in live.values() for source in sources)}
        for block in sorted(blocks, key=attrgetter("position")):  # It comes after its dominators.
            sources = live.get(block, [])
            if len(sources) > 1 and block.is_reachable:
                values = {path: self._new_phi(block, path) for path in initial}
            else:
                values = dict(at_end.get(sources[0], initial) if sources else initial)
            for access in accesses[block]:
                self._rewrite(access, values)
            at_end[block] = values
        for phi, path in self._phis:
            set_phi_pairs(module, phi, [(at_end[each][path], each.id) for each in live[phi.home]])
        for gone in (*self._uses.paths, *self._uses.chains, self._variable):
            draft.replaced.add(gone)
            draft.delete(gone)
        draft.flush()
        self._delete_idle_phis()
        if draft.keeps_meaning:
            draft.escapes.add(Escape.PROMOTION)

    def _live_blocks(self, accesses: Mapping[Block, list[Instruction]]) -> dict[Block, list[Block]]:
        """The blocks at whose start the variable may yet be read, each with its predecessors."""
        pending, overwriting = [], set()
        for block, own in accesses.items():
            first = next((i for i in own if i.opcode == Op.Load or not self._uses.paths[i]), None)
            if first and first.opcode == Op.Load:
                pending.append(block)
            elif first:
                overwriting.add(block)
        is_read = any(each.opcode == Op.Load for each in self._uses.paths)
        if not (is_read or self._draft.keeps_meaning):
            # A crash may need a store that nothing reads. Without phis, this would only delete it.
            pending, overwriting = list(next(iter(accesses)).function.blocks), set()
        live: dict[Block, list[Block]] = {}
        for block in pending:
            if block not in live and block not in overwriting:
                live[block] = list(dict.fromkeys(predecessors(self._module, block.id)))
                pending += live[block]
        return live

    def _initial_values(self) -> dict[_Path, int]:
        given, values = self._variable.operands[1:], {}
        for path in self._parts(()):
            known = member_of(self._module, given[0], path) if given else 0
            values[path] = known or self._draft.replacement(self._type_at(path))
        return values

    def _type_at(self, path: _Path) -> int:
        return member_type(self._module, self._type, path)

    def _members(self, path: _Path) -> list[_Path]:
        count = len(member_types(self._module, self._type_at(path))) if self._is_split else 0
        return [(*path, n) for n in range(count)]

    def _parts(self, path: _Path) -> Iterator[_Path]:
        members = self._members(path)
        yield from (part for each in members for part in self._parts(each)) if members else [path]

    def _new_phi(self, block: Block, path: _Path) -> int:
        phi = Instruction(Op.Phi, self._type_at(path), self._module.bound)
        self._module.insert(block, 0, phi)
        self._phis.append((phi, path))
        return phi.result_id

    def _rewrite(self, access: Instruction, values: dict[_Path, int]) -> None:
        path, builder = self._uses.paths[access], Builder(self._module, access)
        if access.opcode == Op.Load:
            self._draft.redirect(access.result_id, self._assembled(builder, path, values))
            return
        for part in self._parts(path):
            stored, inner = access.operands[1], part[len(path) :]
            values[part] = member_of(self._module, stored, inner) or builder.value(
                Op.CompositeExtract, self._type_at(part), stored, *inner
            )

    def _assembled(self, builder: Builder, path: _Path, values: dict[_Path, int]) -> int:
        if path in values:
            return values[path]
        members = tuple(self._assembled(builder, each, values) for each in self._members(path))
        return whole_of(self._module, self._type_at(path), members) or builder.value(
            Op.CompositeConstruct, self._type_at(path), *members
        )

    def _delete_idle_phis(self) -> None:
        """Delete the new phis that merge only one value."""
        draft, own = self._draft, {phi for phi, _ in self._phis}
        pending = [phi for phi, _ in reversed(self._phis)]
        while pending:
            phi = pending.pop()
            others = set(phi.operands[::2]) - {phi.result_id}
            if draft.has(phi) and len(others) == 1:
                pending += (user for user in self._module.users(phi.result_id) if user in own)
                draft.replace(phi, others.pop())
        draft.flush()


PROMOTE = Pass("promote", "turn a variable into plain values and phis", _edits)
