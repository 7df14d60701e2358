"""Values that take the place of deleted ones."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.analysis.types import find_constants, is_plain_data
from spirv_ir.enums import Capability
from spirv_ir.literals import Literal

FLOAT_ONES: dict[tuple[int, ...], int] = {(16,): 0x3C00, (32,): 0x3F80 << 16, (64,): 0x3FF0 << 48}
"""The bits of 1.0, by the operands of its type."""

# Without its capability, a narrow number can be loaded and stored but not made up.
_NARROW = {
    (Op.TypeInt, 8): Capability.Int8,
    (Op.TypeInt, 16): Capability.Int16,
    (Op.TypeFloat, 16): Capability.Float16,
}
_CONSTANTS = (Op.ConstantNull, Op.Constant, Op.ConstantFalse, Op.ConstantTrue, Op.ConstantComposite)


def has_replacement(module: Module, type_id: int) -> bool:
    """Whether a value of this type can be made up. Pointers and images cannot."""
    if type_id not in module or not is_plain_data(module, type_id):
        return False
    pending, seen = [type_id], {type_id}
    while pending:
        declaration = module[pending.pop()]
        if declaration.opcode in (Op.TypeInt, Op.TypeFloat):
            capability = _NARROW.get((declaration.opcode, declaration.operands[0]))
            if capability is not None and not has_capability(module, capability):
                return False
        parts = set(declaration.operand_ids) - seen
        seen |= parts
        pending += parts
    return True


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
