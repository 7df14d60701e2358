"""Edits that keep a module consistent, made of the module's elementary ones."""

from collections.abc import Iterable

from spirv_ir.enums import Op
from spirv_ir.module import Module
from spirv_ir.opcodes import ANNOTATIONS, GROUP_DECORATIONS, NAMES
from spirv_ir.sections import Section
from spirv_ir.structure import Block, Instruction


def kill(module: Module, instruction: Instruction) -> None:
    """Remove an instruction with the names and decorations of its result. Other uses stay."""
    strip_annotations(module, instruction.result_id)
    module.remove(instruction)


def strip_annotations(module: Module, target: int) -> None:
    """Remove the names and decorations of an id."""
    for user in module.users(target):
        if user.opcode in GROUP_DECORATIONS and user.operands[0] != target:
            width = 1 if user.opcode == Op.GroupDecorate else 2
            entries = (user.operands[i : i + width] for i in range(1, len(user.operands), width))
            if kept := [word for entry in entries if entry[0] != target for word in entry]:
                module.update(user, operands=(user.operands[0], *kept))
            else:
                module.remove(user)
        elif (user.opcode in NAMES or user.opcode in ANNOTATIONS) and user.operands[0] == target:
            module.remove(user)


def replace_uses(module: Module, old: int, new: int) -> None:
    """Replace every use of an id: as an operand, as a result type, in names and decorations."""
    for user in module.users(old):
        type_id = new if user.type_id == old else user.type_id
        module.update(user, type_id=type_id, operands=user.renamed_operands({old: new}))


def phi_pairs(phi: Instruction) -> list[tuple[int, int]]:
    """A phi's operands as (value, predecessor)."""
    return list(zip(phi.operands[::2], phi.operands[1::2], strict=True))


def set_phi_pairs(module: Module, phi: Instruction, pairs: Iterable[tuple[int, int]]) -> None:
    module.update(phi, operands=[operand for pair in pairs for operand in pair])


def rename_predecessor(module: Module, block: Block, old: int, new: int) -> None:
    """Make the phis of a block expect from `new` what they expected from `old`."""
    for phi in block.phis:
        if old in phi.operands[1::2]:
            module.update(phi, operands=phi.renamed_operands({old: new}))


def forget_predecessor(module: Module, block: Block, label: int) -> None:
    """Drop what the phis of a block expect from an edge that is gone."""
    for phi in block.phis:
        set_phi_pairs(module, phi, (pair for pair in phi_pairs(phi) if pair[1] != label))


def split_block(module: Module, point: Instruction, label: int) -> Block:
    """Move `point` and all after it to a new next block. The caller ends the old block."""
    block = point.home
    rest = module.add_block(block.function, block.position + 1, label)
    module.move_tail(block, point.position, rest)
    for successor in dict.fromkeys(rest.successors):
        rename_predecessor(module, module.block(successor), block.id, label)
    return rest


def declare_global_variable(
    module: Module, result_id: int, pointer_type: int, initializer: int = 0
) -> None:
    """Declare a variable outside functions, in the storage class of its type."""
    storage = module[pointer_type].operands[0]
    operands = (storage, initializer) if initializer else (storage,)
    module.declare(Instruction(Op.Variable, pointer_type, result_id, operands))
    if module.version >= (1, 4):  # from here on, interfaces list all the globals that are used
        for entry_point in module.section(Section.ENTRY_POINTS):
            module.update(entry_point, operands=(*entry_point.operands, result_id))
