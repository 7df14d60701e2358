"""Finding constants for a step to use. Each search gives the first that matches, or 0.

`irrelevant` must match: an irrelevant constant may change later, and a relevant one would
forbid that. Null and specialisation constants never match.
"""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import find_type, member_count
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_transformations.common.type_parts import part_types
from spirv_transformations.context import Context
from spirv_transformations.preconditions import require


def _first(context: Context, candidates: list[Instruction], irrelevant: bool) -> int:
    for candidate in candidates:
        if context.facts.is_irrelevant(candidate.result_id) == irrelevant:
            return candidate.result_id
    return 0


def bool_constant(
    module: Module, context: Context, value: bool, *, irrelevant: bool = False
) -> int:
    opcode = Op.ConstantTrue if value else Op.ConstantFalse
    candidates = module.def_use.declared(opcode, find_type(module, Op.TypeBool), ())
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
    return _first(context, module.def_use.declared(Op.Constant, type_id, (bits,)), irrelevant)


def composite_constant(
    module: Module, context: Context, type_id: int, parts: list[int], *, irrelevant: bool = False
) -> int:
    candidates = module.def_use.declared(Op.ConstantComposite, type_id, tuple(parts))
    return _first(context, candidates, irrelevant)


def zero_constant(
    module: Module, context: Context, type_id: int, *, irrelevant: bool = False
) -> int:
    """A zero of any plain type. A composite must be made of the very zeros that this finds."""
    return _zero(module, context, type_id, irrelevant, {})


def _zero(
    module: Module,
    context: Context,
    type_id: int,
    irrelevant: bool,
    known: dict[tuple[int, bool], int],  # types can share parts, which must not multiply the work
) -> int:
    declaration = module[type_id]
    if declaration.opcode in SCALAR_TYPES:
        return scalar_constant(module, context, type_id, 0, irrelevant=irrelevant)
    if (type_id, irrelevant) not in known:
        repeats = 1 if declaration.opcode == Op.TypeStruct else member_count(module, type_id)
        if not 0 < repeats < 2**16:  # an instruction's most words
            return 0
        parts = [
            _zero(module, context, part, irrelevant, known)
            or _zero(module, context, part, False, known)
            for part in part_types(declaration)
        ]
        known[type_id, irrelevant] = composite_constant(
            module, context, type_id, parts * repeats, irrelevant=irrelevant
        )
    return known[type_id, irrelevant]
