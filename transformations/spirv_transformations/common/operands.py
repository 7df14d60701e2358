"""Which ids a new instruction can take as operands."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import dominates, is_available_before
from spirv_transformations.common.type_parts import holds_storage_only_numbers
from spirv_transformations.preconditions import Inapplicable


def operand_type(module: Module, value_id: int) -> int:
    """The type of an ordinary value: not a function, nor an image that only sampling may use."""
    value = module[value_id]
    if not value.type_id or value.opcode in (Op.Function, Op.SampledImage):
        raise Inapplicable(f"%{value_id} is not an ordinary value")
    if holds_storage_only_numbers(module, value.type_id):
        raise Inapplicable(
            f"%{value_id} holds numbers that may only be copied, stored and converted"
        )
    return value.type_id


def vector_shape(module: Module, value_id: int) -> tuple[int, int]:
    """The component type and the size of a value that must be a vector."""
    declaration = module[operand_type(module, value_id)]
    if declaration.opcode != Op.TypeVector:
        raise Inapplicable(f"%{value_id} is not a vector")
    return declaration.operands[0], declaration.operands[1]


def require_defined_before(module: Module, point: Instruction, *value_ids: int) -> None:
    """Require that values are available, but let an unreachable block use its own."""
    for value_id in value_ids:
        value = module[value_id]
        if value is point or not (
            dominates(value, point) if value.block else is_available_before(module, value_id, point)
        ):
            raise Inapplicable(f"%{value_id} is not available at that point")
