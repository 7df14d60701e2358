"""An if-else whose arms are straight runs of blocks."""

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.blocks import is_merge_or_continue, predecessors
from spirv_transformations import require


class Conditional:
    """Describes two arms, from the header to where they meet, which may be before the merge.

    `arms` holds the blocks that run only if the condition is true, and only if it is false.
    """

    def __init__(self, module: Module, header_label: int) -> None:
        self._module = module
        self.header = header = module.block(header_label)
        is_if = header.is_selection_header and header.terminator.opcode == Op.BranchConditional
        require(is_if, "the block does not head an if-else")
        flow, merge = header.flow, header.merge_target
        require(flow.dominates(header.id, merge), "the header does not dominate its merge block")
        require(flow.post_dominates(merge, header.id), "some path avoids the merge block")
        self.condition, if_true, if_false = header.terminator.operands[:3]
        self.arms = {True: self._arm(if_true), False: self._arm(if_false)}
        true_arm = self.arms[True]
        self.convergence = module.block(true_arm[-1].successors[0] if true_arm else if_true)

    @property
    def blocks(self) -> list[Block]:
        return self.arms[True] + self.arms[False]

    @property
    def joining_phis(self) -> list[Instruction]:
        """The phis that choose between the arms."""
        return self.convergence.phis if self.blocks else []

    def last_label(self, outcome: bool) -> int:
        """The block from which the convergence block is entered, given the condition's value."""
        arm = self.arms[outcome]
        return arm[-1].id if arm else self.header.id

    def has_conditional_break(self) -> bool:
        """Whether a branch after the arms is only legal because it can go to the merge block."""
        header, merge = self.header, self.header.merge_target
        other_targets = (
            target
            for source in predecessors(self._module, merge)
            if header.flow.nesting(source.id).construct == header.id
            for target in source.successors
            if target != merge
        )
        return not all(is_merge_or_continue(self._module, target) for target in other_targets)

    def _arm(self, label: int) -> list[Block]:
        header, flow = self.header, self.header.flow
        arm: list[Block] = []
        while True:
            inside = label == header.merge_target or flow.nesting(label).construct == header.id
            require(inside, "an arm leaves the construct")
            if flow.post_dominates(label, header.id):
                return arm
            block = flow.blocks[label]
            is_straight = block.merge is None and block.terminator.opcode == Op.Branch
            require(is_straight and block not in arm, f"%{label} has control flow of its own")
            arm.append(block)
            (label,) = block.successors
