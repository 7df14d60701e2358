"""Values that take the place of deleted ones."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import find_constants, is_plain_data
from spirv_ir.literals import Literal
from spirv_transformations.common.type_parts import holds_storage_only_numbers

FLOAT_ONES: dict[tuple[int, ...], int] = {(16,): 0x3C00, (32,): 0x3F80 << 16, (64,): 0x3FF0 << 48}
"""The bits of 1.0, by the operands of its type."""

_CONSTANTS = (Op.ConstantNull, Op.Constant, Op.ConstantFalse, Op.ConstantTrue, Op.ConstantComposite)


def has_replacement(module: Module, type_id: int) -> bool:
    """Whether a value of this type can be made up. Pointers and images cannot."""
    is_plain = type_id in module and is_plain_data(module, type_id)
    return is_plain and not holds_storage_only_numbers(module, type_id)


def undefined(module: Module, type_id: int) -> int:
    """A global OpUndef, declared if there is none."""
    found = find_constants(module, Op.Undef, type_id)
    return found[0] if found else declare(module, Op.Undef, type_id)


def declared_value(module: Module, type_id: int) -> int:
    """Any constant or OpUndef that the module has of this type, else 0."""
    undefs = find_constants(module, Op.Undef, type_id)
    return undefs[0] if undefs else declared_constant(module, type_id)


def declared_constant(module: Module, type_id: int) -> int:
    for opcode in _CONSTANTS:
        for declaration in module.def_use.declared_with(opcode):
            if declaration.type_id == type_id:
                return declaration.result_id
    return 0


def number_literal(scalar_type: Instruction, bits: int) -> int:
    """The operand of a constant of this integer or floating-point type."""
    return Literal(bits, 2) if scalar_type.operands[0] > 32 else bits


def declare(module: Module, opcode: int, type_id: int, *operands: int) -> int:
    """The id of a declaration like this one, which is added if the module lacks it."""
    found = module.def_use.declared(opcode, type_id, operands)
    declaration = found[0] if found else None
    return (
        declaration or module.declare(Instruction(opcode, type_id, module.bound, operands))
    ).result_id


def declare_before(module: Module, declaration: Instruction, user: Instruction) -> None:
    """Moves a declaration up, if it comes after one that is to use it."""
    if declaration.position > user.position:
        module.remove(declaration)
        module.insert_before(user, declaration)
