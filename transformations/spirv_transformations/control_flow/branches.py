"""Reading and building the branches that several kinds need."""

from spirv_ir import Block, Instruction, Module, Op, Section
from spirv_ir.enums import ExecutionMode, SelectionControl
from spirv_transformations.preconditions import require


def sole_successor(module: Module, block: Block) -> Block:
    """The target of a block that must end in OpBranch."""
    require(block.terminator.opcode == Op.Branch, "the block does not end in OpBranch")
    return module.block(block.terminator.operands[0])


def require_equal_targets_allowed(module: Module) -> None:
    """Reject in a module whose conditional branches must have two different targets."""
    modes = (mode.operands[1] for mode in module.section(Section.EXECUTION_MODES))
    require(
        module.version < (1, 6) and ExecutionMode.MaximallyReconvergesKHR not in modes,
        "the module allows no conditional branch with equal targets",
    )


def add_forwarding_block(module: Module, label: int, index: int, target: Block) -> Block:
    """Add a block that only branches to `target`, at this index of the same function."""
    block = module.add_block(target.function, index, label)
    module.append(block, Instruction(Op.Branch, operands=[target.id]))
    return block


def open_selection(
    module: Module, block: Block, merge_label: int, condition: int, arms: tuple[int, int]
) -> None:
    """Turn a block that ends in OpBranch into a selection header."""
    branch = block.terminator
    merge = Instruction(Op.SelectionMerge, operands=(merge_label, SelectionControl.NONE))
    module.insert_before(branch, merge)
    module.update(branch, opcode=Op.BranchConditional, operands=(condition, *arms))
