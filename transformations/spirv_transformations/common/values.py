"""Rules about using, copying and replacing values."""

from spirv_ir import Function, Instruction, Module, Op
from spirv_ir.analysis.availability import can_insert_before, is_available_before
from spirv_ir.analysis.declarations import decorations
from spirv_transformations.context import Context
from spirv_transformations.descriptors import InstructionDescriptor
from spirv_transformations.preconditions import Inapplicable, require


def insertion_point(module: Module, descriptor: InstructionDescriptor) -> Instruction:
    """The instruction described, which must allow an ordinary instruction before it."""
    point = descriptor.resolve(module)
    require(can_insert_before(point), "nothing can be inserted at that point")
    return point


def require_available(module: Module, point: Instruction, *value_ids: int) -> None:
    """Require that an instruction inserted before `point` could use these values."""
    for value_id in value_ids:
        if not is_available_before(module, value_id, point):
            raise Inapplicable(f"%{value_id} is not available at that point")


def require_value(value: Instruction, type_id: int) -> None:
    """Require that this is a value of this type. A function has a result type, but is none."""
    if value.type_id != type_id or value.opcode == Op.Function:
        raise Inapplicable(f"%{value.result_id} is not a value of type %{type_id}")


def require_usable(module: Module, point: Instruction, value_id: int, type_id: int) -> None:
    """Require that the id is a value of this type, and available before `point`."""
    require_value(module[value_id], type_id)
    require_available(module, point, value_id)


def returns_void(module: Module, function: Function) -> bool:
    return module[function.return_type].opcode == Op.TypeVoid


def can_have_synonym(module: Module, context: Context, value: Instruction) -> bool:
    """Whether a copy of a value is legal, and may replace it."""
    if not value.type_id or value.opcode == Op.SampledImage:  # whose uses must share its block
        return False
    type_opcode = module[value.type_id].opcode
    return not (
        type_opcode == Op.TypeVoid
        or (type_opcode == Op.TypePointer and value.opcode in (Op.ConstantNull, Op.Undef))
        or context.facts.is_irrelevant(value.result_id)
        or decorations(module, value.result_id)  # which a copy would lack
    )
