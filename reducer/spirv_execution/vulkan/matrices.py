"""The sizes and types of cooperative matrices, named alike for a module and for a device."""

from collections.abc import Iterator

from spirv_execution.interface.constants import constant_value
from spirv_ir import Instruction, Module, Op
from spirv_ir.enums import CooperativeMatrixOperands
from spirv_ir.grammar import ENUMS

_USES = ("A", "B", "accumulator")
_SIGNED = (
    CooperativeMatrixOperands.MatrixASignedComponentsKHR,
    CooperativeMatrixOperands.MatrixBSignedComponentsKHR,
    CooperativeMatrixOperands.MatrixCSignedComponentsKHR,
    CooperativeMatrixOperands.MatrixResultSignedComponentsKHR,
)


def matrix_offers(
    scope: int, m: int, n: int, k: int, types: list[str], saturates: bool
) -> Iterator[str]:
    """What one `VkCooperativeMatrixPropertiesKHR` allows. The types are of A, B, C and result."""
    shapes = ((m, k, 0), (k, n, 1), (m, n, 2), (m, n, 2))
    for component, shape in zip(types, shapes, strict=True):
        yield _matrix(component, scope, *shape)
    yield _product(scope, m, n, k, types, saturates)


def matrix_need(module: Module, instruction: Instruction) -> str:
    """The offer that an OpTypeCooperativeMatrixKHR or an OpCooperativeMatrixMulAddKHR needs."""
    if instruction.opcode == Op.TypeCooperativeMatrixKHR:
        return _matrix(_component(module, instruction), *_parameters(module, instruction))
    *matrices, flags = (*instruction.operands, 0)[:4]
    declared = [module.type_of(each) for each in (*matrices, instruction.result_id)]
    types = [
        _component(module, d, bool(flags & bit)) for d, bit in zip(declared, _SIGNED, strict=True)
    ]
    (scope, m, k, _), (_, _, n, _) = (_parameters(module, each) for each in declared[:2])
    saturates = bool(flags & CooperativeMatrixOperands.SaturatingAccumulationKHR)
    return _product(scope, m, n, k, types, saturates)


def _parameters(module: Module, declared: Instruction) -> list[int]:
    return [constant_value(module, each) for each in declared.operands[1:]]


def _component(module: Module, declared: Instruction, is_signed: bool | None = None) -> str:
    scalar = module[declared.operands[0]]
    width, *rest = scalar.operands
    if scalar.opcode == Op.TypeFloat:
        return ENUMS["FPEncoding"][rest[0]].name if rest else f"float{width}"
    return f"{'s' if (rest[0] if is_signed is None else is_signed) else 'u'}int{width}"


def _matrix(component: str, scope: int, rows: int, columns: int, use: int) -> str:
    return f"{rows}x{columns} {_USES[use]} matrices of {component} in a {_scope(scope)}"


def _product(scope: int, m: int, n: int, k: int, types: list[str], saturates: bool) -> str:
    formula = "{} * {} + {} = {}".format(*types)
    return f"{'saturating ' * saturates}{m}x{n}x{k} products {formula} in a {_scope(scope)}"


def _scope(scope: int) -> str:
    """Vulkan and SPIR-V number scopes alike."""
    return ENUMS["Scope"][scope].name.lower()
