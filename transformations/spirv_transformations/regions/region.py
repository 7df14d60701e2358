"""Parts of a function that control enters at one block and leaves at one block."""

from spirv_ir import Block, Instruction, Module
from spirv_ir.opcodes import BRANCHES, MERGES
from spirv_transformations import Inapplicable, require


class Region:
    """The blocks that `entry` dominates and `exit` post-dominates, in layout order.

    The exit's merge instruction and terminator lead away, so they count as outside.
    """

    def __init__(self, module: Module, entry_label: int, exit_label: int) -> None:
        self._module = module
        self.entry, self.exit = module.block(entry_label), module.block(exit_label)
        self.function = self.entry.function
        require(self.exit.function is self.function, "the blocks are in different functions")
        flow = self.function.flow
        require(flow.dominates(entry_label, exit_label), "the entry does not dominate the exit")
        require(flow.post_dominates(exit_label, entry_label), "some path avoids the exit")
        dominated = flow.dominators.subtree(entry_label)
        self.labels = {label for label in dominated if flow.post_dominates(exit_label, label)}
        self.blocks = [block for block in self.function.blocks if block.id in self.labels]
        self._members = set(self.blocks)

    def __contains__(self, block: Block | None) -> bool:
        return block in self._members

    def require_self_contained(self) -> None:
        """Require that no reachable branch, and no construct, crosses the region's boundary."""
        for block in self.blocks:
            if block is not self.exit:
                self._require_stays_inside(block)
            for user in self._module.users(block.id):
                if user.opcode in MERGES and not self._holds(user):
                    raise Inapplicable(
                        f"%{block.id} ends a construct that starts outside the region"
                    )
                if user.opcode in BRANCHES and user.home.is_reachable:
                    crosses = self._holds(user) == (block is self.entry)
                    require(not crosses, f"control can enter the region again at %{block.id}")

    def inputs(self) -> list[Instruction]:
        """The parameters and outside results of the function that it uses, in layout order."""
        users = [user for block in self.blocks for user in block.instructions]
        # spirv-fuzz counts a parameter even if only the exit's terminator uses it.
        mentioned = {used for user in users for used in user.operand_ids}
        needed = {self._module[i] for user in users if self._holds(user) for i in user.operand_ids}
        outside = [v for v in needed if v.type_id and v.block and v.block not in self]
        return [
            *(p for p in self.function.parameters if p.result_id in mentioned),
            *sorted(outside, key=lambda value: (value.home.position, value.position)),
        ]

    def results(self) -> list[Instruction]:
        return [i for block in self.blocks for i in block.instructions if i.result_id]

    def is_used_outside(self, value: Instruction) -> bool:
        users = self._module.users(value.result_id)
        return any(user.block and not self._holds(user) for user in users)

    def reaches_exit(self, value: Instruction) -> bool:
        """Whether every path through the region computes a value."""
        return self.function.flow.dominates(value.home.id, self.exit.id)

    def _holds(self, instruction: Instruction) -> bool:
        if instruction.block is self.exit:
            return instruction is not self.exit.terminator and instruction is not self.exit.merge
        return instruction.block in self

    def _require_stays_inside(self, block: Block) -> None:
        leaves = not self.labels.issuperset(block.successors)
        require(not leaves, f"%{block.id} branches out of the region")
        if merge := block.merge:
            ends_inside = self.labels.issuperset(merge.labels)
            require(ends_inside, f"%{block.id} starts a construct that ends outside the region")
