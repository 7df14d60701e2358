"""Putting another value in the place of one operand."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import is_available_at_use
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.analysis.types import is_pointer
from spirv_ir.enums import Capability
from spirv_ir.opcodes import ACCESS_CHAINS, CONSTANTS
from spirv_transformations import Context, IdUseDescriptor, Inapplicable, require
from spirv_transformations.synonyms.constant_operands import (
    is_scope_or_semantics,
    leads_to_struct,
    must_be_constant,
)


def check_replacement(
    module: Module, context: Context, user: Instruction, index: int, replacement: Instruction
) -> None:
    """Require that an existing value of a suitable type can be operand `index` of `user`."""
    _check_replaceable(module, context, user, index)
    require(replacement.opcode != Op.Function, "the replacement is a function")
    if replacement.opcode == Op.SampledImage:
        require(
            replacement.block is user.block and user.opcode not in (Op.Phi, Op.Select),
            "a sampled image must be consumed in its own block",
        )
    if replacement.opcode not in CONSTANTS and module[user.operands[index]].block is None:
        require(not must_be_constant(module, user, index), "the operand must be a constant")
    if not is_available_at_use(module, replacement.result_id, user, index):
        raise Inapplicable(f"%{replacement.result_id} is not available at that point")


def _check_replaceable(module: Module, context: Context, user: Instruction, index: int) -> None:
    """Rejects the operands that spirv-fuzz leaves alone, whatever the replacement."""
    opcode, operands = user.opcode, user.operands
    if opcode in ACCESS_CHAINS and index > 0:
        require(not context.facts.is_irrelevant(operands[index]), "an index must stay in bounds")
        require(
            not leads_to_struct(module, operands[0], operands[1:index]),
            "the operand selects a member of a struct",
        )
    elif opcode == Op.FunctionCall:
        require(not is_pointer(module, operands[index]), "the operand is a pointer argument")
    elif opcode == Op.ImageTexelPointer:
        require(index != 2, "the operand is the sample of a texel pointer")
    elif Op.AtomicLoad <= opcode <= Op.AtomicXor and is_scope_or_semantics(opcode, index):
        require(
            not has_capability(module, Capability.Shader),
            "the operand is the scope or semantics of an atomic operation",
        )


def check_computed_use(module: Module, use: IdUseDescriptor) -> None:
    """Require that the use exists, and can take a value that is computed at run time."""
    user = use.resolve(module)
    require(
        not must_be_constant(module, user, use.in_operand_index), "the operand must be a constant"
    )


def compute_for_use(module: Module, use: IdUseDescriptor, *code: Instruction) -> None:
    """Insert code as late as possible, and make the result of its last instruction the operand."""
    user, index = use.resolve(module), use.in_operand_index
    if user.opcode == Op.Phi:
        point = module.block(user.operands[index + 1]).tail
    else:
        point = user.home.tail if user is user.home.terminator else user
    module.insert_before(point, *code)
    module.set_operand(user, index, code[-1].result_id)
