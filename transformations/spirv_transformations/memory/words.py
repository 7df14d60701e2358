"""Scopes, semantics and indices are 32-bit integers."""

from spirv_ir import Module, Op
from spirv_transformations import Inapplicable


def require_word(module: Module, value_id: int) -> None:
    declaration = module.type_of(value_id)
    if declaration.opcode != Op.TypeInt or declaration.operands[0] != 32:
        raise Inapplicable(f"%{value_id} is not a 32-bit integer")


def constant_word(module: Module, constant_id: int) -> int:
    require_word(module, constant_id)
    return module.expect(constant_id, Op.Constant).operands[0]
