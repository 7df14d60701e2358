"""Finding constants for a step to use. Each search gives the first that matches, or 0.

`irrelevant` must match: an irrelevant constant may change later, and a relevant one would
forbid that. Null and specialisation constants never match.
"""

from spirv_ir import Module, Op
from spirv_ir.analysis.types import find_constants, find_type, member_count
from spirv_transformations.context import Context
from spirv_transformations.preconditions import require


def _first(context: Context, candidates: list[int], irrelevant: bool) -> int:
    return next((i for i in candidates if context.facts.is_irrelevant(i) == irrelevant), 0)


def bool_constant(
    module: Module, context: Context, value: bool, *, irrelevant: bool = False
) -> int:
    opcode = Op.ConstantTrue if value else Op.ConstantFalse
    candidates = find_constants(module, opcode, find_type(module, Op.TypeBool))
    return _first(context, candidates, irrelevant)


def require_bool_constant(
    module: Module, context: Context, value: bool, *, irrelevant: bool = False
) -> int:
    found = bool_constant(module, context, value, irrelevant=irrelevant)
    return require(found, f"there is no suitable constant {str(value).lower()}")


def scalar_constant(
    module: Module, context: Context, type_id: int, bits: int, *, irrelevant: bool = False
) -> int:
    """A boolean, integer or floating-point constant with this bit pattern."""
    if module[type_id].opcode == Op.TypeBool:
        return bool_constant(module, context, bool(bits), irrelevant=irrelevant)
    return _first(context, find_constants(module, Op.Constant, type_id, bits), irrelevant)


def composite_constant(
    module: Module, context: Context, type_id: int, parts: list[int], *, irrelevant: bool = False
) -> int:
    candidates = find_constants(module, Op.ConstantComposite, type_id, *parts)
    return _first(context, candidates, irrelevant)


def zero_constant(
    module: Module, context: Context, type_id: int, *, irrelevant: bool = False
) -> int:
    """A zero of any plain type. A composite must be made of the very zeros that this finds."""
    zeros: dict[tuple[int, bool], int] = {}

    def find(type_id: int, irrelevant: bool) -> int:
        if (type_id, irrelevant) not in zeros:
            zeros[type_id, irrelevant] = search(type_id, irrelevant)
        return zeros[type_id, irrelevant]

    def search(type_id: int, irrelevant: bool) -> int:
        declaration = module[type_id]
        if declaration.opcode in (Op.TypeBool, Op.TypeInt, Op.TypeFloat):
            return scalar_constant(module, context, type_id, 0, irrelevant=irrelevant)
        if declaration.opcode == Op.TypeStruct:
            part_types = declaration.operands
        elif 0 < (count := member_count(module, type_id)) < 2**16:  # an instruction's most words
            part_types = declaration.operands[:1] * count
        else:
            return 0
        parts = [find(part, irrelevant) or find(part, False) for part in part_types]
        return composite_constant(module, context, type_id, parts, irrelevant=irrelevant)

    return find(type_id, irrelevant)
