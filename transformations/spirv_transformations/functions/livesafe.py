"""The edits that make a new function safe to call from code that runs.

Its loops get a limit, its indices are clamped, and it returns where it would have aborted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import attrs

from spirv_ir import Block, Instruction, Op
from spirv_ir.analysis.availability import dominates
from spirv_ir.analysis.types import find_constants, find_type, last_equal_type, member_count
from spirv_ir.enums import StorageClass
from spirv_ir.grammar import INSTRUCTIONS, op_name
from spirv_ir.opcodes import ABORTS
from spirv_transformations.common.values import require_value, returns_void
from spirv_transformations.facts import Facts
from spirv_transformations.functions.body import Body
from spirv_transformations.functions.body_types import TypedBody
from spirv_transformations.preconditions import Inapplicable, require
from spirv_transformations.records import FreshId, Id, Record

# spirv-fuzz chooses at most 20. An edited step must not turn a limit into a hang.
MAX_LOOP_LIMIT = 1000

_NEVER_SAFE = INSTRUCTIONS.in_group("Primitive") | {
    Op.DemoteToHelperInvocation,
    Op.PtrAccessChain,
    Op.InBoundsPtrAccessChain,
}


@attrs.frozen
class LoopLimiterInfo(Record):
    loop_header_id: Id
    load_id: FreshId
    increment_id: FreshId
    compare_id: FreshId
    logical_op_id: FreshId
    phi_id: tuple[Id, ...] = ()
    """A value for each phi of the merge block, in case the limit needs a new edge to it."""


@attrs.frozen
class AccessChainClampingInfo(Record):
    access_chain_id: Id
    compare_and_select_ids: tuple[tuple[FreshId, FreshId], ...] = ()


class Rewrite(NamedTuple):
    target: Instruction
    opcode: int
    operands: Sequence[int]


def check_limited_loops(body: Body) -> None:
    """Checks what limiting its loops asks of a function, whatever the module."""
    flow = body.function.flow
    for header, latch in body.back_edges.items():
        require(
            flow.dominates(header.id, header.merge_target),
            f"the merge block of the loop %{header.id} is unreachable",
        )
        require(
            latch.terminator.opcode == Op.Branch
            or (latch.terminator.opcode != Op.Switch and header.merge_target in latch.successors),
            f"the back edge of the loop %{header.id} cannot be made to leave it",
        )
    exits = ((latch.id, header.merge_target) for header, latch in body.back_edges.items())
    if (limited := flow.dominators_with_edges(exits)) is not flow.dominators:
        body.check_dominance(limited)


class Safeguards:
    """Plans the edits that make a body safe to run, or raises `Inapplicable`."""

    def __init__(self, typed: TypedBody) -> None:
        self.insertions: list[tuple[Instruction, list[Instruction]]] = []  # before the first
        self.rewrites: list[Rewrite] = []
        self.highest_id = 0  # which the bound must pass, though it may be unused
        self._typed = typed
        self._module = typed.module
        self._body = typed.body

    def forbid_effects(self, facts: Facts) -> None:
        for value_id in self._body.values:
            is_shared = value_id in self._module and self._module[value_id].opcode == Op.Variable
            if is_shared and not facts.has_irrelevant_pointee(value_id):
                raise Inapplicable(f"the function uses %{value_id}, whose contents matter")
        for instruction in self._body.instructions:
            if instruction.opcode in _NEVER_SAFE:
                raise Inapplicable(f"an {op_name(instruction.opcode)} cannot be made safe to run")
            if instruction.opcode == Op.FunctionCall:
                callee = instruction.operands[0]
                require(facts.is_livesafe(callee), f"the callee %{callee} is not safe to run")

    def limit_loops(self, counter: int, limit: int, infos: Sequence[LoopLimiterInfo]) -> None:
        """Plans one counter for all loops. Once it reaches the limit, no back edge is taken."""
        module, function = self._module, self._body.function
        headers = [block for block in function.blocks if block.is_loop_header]
        if not headers:
            return
        constant = module.expect(limit, Op.Constant)
        require(
            module.expect(constant.type_id, Op.TypeInt).operands[0] == 32
            and constant.operands[0] <= MAX_LOOP_LIMIT,
            "the loop limit is not a small 32-bit integer",
        )
        unsigned = self._type(Op.TypeInt, 32, 0)
        zero, one = self._constant(unsigned, 0), self._constant(unsigned, 1)
        pointer = self._type(Op.TypePointer, StorageClass.Function, unsigned)
        boolean = self._type(Op.TypeBool)
        variable = Instruction(Op.Variable, pointer, counter, (StorageClass.Function, zero))
        self.insertions.append((function.entry.instructions[0], [variable]))

        by_header = {info.loop_header_id: info for info in reversed(infos)}
        for header in filter(self._body.back_edges.__contains__, headers):
            info = require(by_header.get(header.id), f"the loop %{header.id} has no fresh ids")
            counting = [
                Instruction(Op.Load, unsigned, info.load_id, (counter,)),
                Instruction(Op.IAdd, unsigned, info.increment_id, (info.load_id, one)),
                Instruction(Op.Store, operands=(counter, info.increment_id)),
            ]
            testing = self._leave_at_limit(header, info, boolean, limit)
            self.insertions.append((self._body.back_edges[header].tail, counting + testing))
            self.highest_id = max(self.highest_id, info.logical_op_id)

    def clamp_indices(self, infos: Sequence[AccessChainClampingInfo]) -> None:
        by_chain = {info.access_chain_id: info.compare_and_select_ids for info in reversed(infos)}
        for chain in self._body.instructions:
            if chain.opcode in (Op.AccessChain, Op.InBoundsAccessChain):
                fresh_ids = by_chain.get(chain.result_id)
                if fresh_ids is None or len(fresh_ids) != len(chain.operands) - 1:
                    raise Inapplicable(f"%{chain.result_id} does not have fresh ids for each index")
                self._clamp(chain, fresh_ids)

    def return_instead_of_aborting(self, value_id: int) -> None:
        function = self._body.function
        for block in function.blocks:
            if block.terminator.opcode not in ABORTS:
                continue
            if returns_void(self._module, function):
                self.rewrites.append(Rewrite(block.terminator, Op.Return, ()))
            else:
                self._require_at_end(block, value_id, function.return_type)
                self.rewrites.append(Rewrite(block.terminator, Op.ReturnValue, (value_id,)))

    def _leave_at_limit(
        self, header: Block, info: LoopLimiterInfo, boolean: int, limit: int
    ) -> list[Instruction]:
        """Rewrite a loop's back edge. Returns what computes its new condition."""
        latch, merge = self._body.back_edges[header], header.merge_target
        branch = latch.terminator
        leaves_if_true = branch.opcode == Op.Branch or branch.operands[1] == merge
        comparison = Op.UGreaterThanEqual if leaves_if_true else Op.ULessThan
        compare = Instruction(comparison, boolean, info.compare_id, (info.load_id, limit))
        if branch.opcode == Op.BranchConditional:
            condition, *rest = branch.operands
            self.rewrites.append(Rewrite(branch, branch.opcode, (info.logical_op_id, *rest)))
            join = Op.LogicalOr if leaves_if_true else Op.LogicalAnd
            operands = (condition, info.compare_id)
            return [compare, Instruction(join, boolean, info.logical_op_id, operands)]

        phis = header.flow.blocks[merge].phis
        require(len(info.phi_id) >= len(phis), "a phi has no value for the loop's new exit")
        for phi, value_id in zip(phis, info.phi_id, strict=False):
            self._require_at_end(latch, value_id, phi.type_id)
            self.rewrites.append(Rewrite(phi, Op.Phi, (*phi.operands, value_id, latch.id)))
        self.rewrites.append(
            Rewrite(branch, Op.BranchConditional, (info.compare_id, merge, header.id))
        )
        return [compare]

    def _clamp(self, chain: Instruction, fresh_ids: Sequence[tuple[int, int]]) -> None:
        operands, added = list(chain.operands), []
        composites = self._typed.indexed_types(chain)
        for position, ((compare, select), composite) in enumerate(
            zip(fresh_ids, composites, strict=False), 1
        ):
            index, count = self._typed[operands[position]], member_count(self._module, composite)
            if index.opcode == Op.Constant and index.operands[0] < count:
                continue
            require(count, f"the length of %{composite} is unknown")
            last, boolean = self._constant(index.type_id, count - 1), self._type(Op.TypeBool)
            added += [
                Instruction(Op.ULessThanEqual, boolean, compare, (index.result_id, last)),
                Instruction(Op.Select, index.type_id, select, (compare, index.result_id, last)),
            ]
            operands[position] = select
        if added:
            self.insertions.append((chain, added))
            self.rewrites.append(Rewrite(chain, chain.opcode, operands))

    def _require_at_end(self, block: Block, value_id: int, type_id: int) -> None:
        value = self._typed[value_id]
        require_value(value, type_id)
        require(
            value.function in (None, block.function)
            and (value.block is None or dominates(value, block.terminator)),
            f"%{value_id} is not available at the end of block %{block.id}",
        )

    def _type(self, opcode: int, *operands: int) -> int:
        found = find_type(self._module, opcode, *operands)
        require(found, f"a safeguard lacks its {op_name(opcode)}")
        return last_equal_type(self._module, found)

    def _constant(self, type_id: int, value: int) -> int:
        found = find_constants(self._module, Op.Constant, type_id, value)
        return require(found, f"a safeguard lacks the constant {value} of type %{type_id}")[0]
