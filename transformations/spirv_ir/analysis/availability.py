"""Whether an id may be used at a point in a function."""

from spirv_ir.enums import Op
from spirv_ir.module import Module
from spirv_ir.structure import Instruction


def dominates(first: Instruction, second: Instruction) -> bool:
    """Dominance of two instructions in blocks. In one block only their order counts."""
    above, below = first.home, second.home
    if above is not below:
        return below.flow.dominates(above.id, below.id)
    if first.opcode == Op.Label or second.opcode == Op.Label:
        return first.opcode == Op.Label
    return first.position <= second.position


def is_available_before(module: Module, value_id: int, point: Instruction) -> bool:
    """Whether an instruction inserted before `point` could use the id."""
    definition = module[value_id]
    if definition.opcode == Op.Variable and definition.function is point.function:
        # A function's variables serve its unreachable blocks too.
        return definition is not point
    return _reaches(definition, point, None)


def is_available_at_use(module: Module, value_id: int, user: Instruction, index: int) -> bool:
    """Whether the id could be operand `index` of `user`. A phi uses it in the paired block."""
    paired_block = user.operands[index + 1] if user.opcode == Op.Phi else None
    return _reaches(module[value_id], user, paired_block)


def _reaches(definition: Instruction, point: Instruction, paired_block: int | None) -> bool:
    block = definition.block
    if block is None:
        return definition.opcode != Op.FunctionParameter or definition.function is point.function
    if definition is point or not point.home.is_reachable:
        return False
    if paired_block is not None:
        return point.home.flow.dominates(block.id, paired_block)
    return dominates(definition, point)


def can_insert_before(point: Instruction, opcode: int = Op.Nop) -> bool:
    """Whether a block's layout rules allow an instruction before `point`.

    The opcode only matters for OpPhi and OpVariable.
    """
    if point.opcode in (Op.Variable, Op.Phi):
        return point.opcode == opcode
    block = point.home
    return point is not block.terminator or block.merge is None


def first_insertion_point(instructions: list[Instruction]) -> Instruction:
    """The first instruction of a block that follows all its variables and phis."""
    start = 0
    for position, instruction in enumerate(instructions):
        if instruction.opcode in (Op.Variable, Op.Phi):
            start = position + 1
        elif instruction.opcode != Op.ExtInst:  # debug information may come between them
            break
    return instructions[start]


def splits_sampled_image(point: Instruction) -> bool:
    """Whether ending the block before `point` would part an OpSampledImage from a use of it."""
    instructions, split = point.home.instructions, point.position
    images = {i.result_id for i in instructions[:split] if i.opcode == Op.SampledImage}
    return bool(images) and any(images.intersection(i.operand_ids) for i in instructions[split:])
