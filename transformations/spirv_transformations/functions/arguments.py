"""What may be passed to a function."""

from collections.abc import Iterator, Sequence

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.analysis.types import is_pointer
from spirv_ir.enums import Capability, StorageClass
from spirv_transformations.common.values import require_available, require_value
from spirv_transformations.facts import Facts
from spirv_transformations.hazards.accesses import access_hazards
from spirv_transformations.hazards.definedness import value_hazards
from spirv_transformations.preconditions import require

MEMORY_OBJECTS = (Op.Variable, Op.FunctionParameter)

_ALWAYS_PASSABLE = (StorageClass.UniformConstant, StorageClass.PhysicalStorageBuffer)
_PASSABLE_WHOLE = (
    StorageClass.Function,
    StorageClass.Private,
    StorageClass.Workgroup,
    StorageClass.AtomicCounter,
)
_PASSABLE_WITH = {
    StorageClass.Workgroup: Capability.VariablePointers,
    StorageClass.StorageBuffer: Capability.VariablePointersStorageBuffer,
}


def require_argument(module: Module, value: Instruction, type_id: int) -> None:
    """Require that a call that can see `value` may pass it for a parameter of this type."""
    require_value(value, type_id)
    require(value.opcode != Op.SampledImage, "the result of OpSampledImage cannot be passed")
    declaration = module[type_id]
    if declaration.opcode != Op.TypePointer:
        return
    storage = declaration.operands[0]
    require(
        storage in _ALWAYS_PASSABLE
        or (storage in _PASSABLE_WHOLE and value.opcode in MEMORY_OBJECTS)
        or (storage in _PASSABLE_WITH and has_capability(module, _PASSABLE_WITH[storage])),
        f"the pointer %{value.result_id} cannot be passed to a function",
    )


def require_passable(module: Module, point: Instruction, value_id: int, type_id: int) -> None:
    """Require that a call at `point` may pass the id for a parameter of this type."""
    require_argument(module, module[value_id], type_id)
    require_available(module, point, value_id)


def argument_hazards(
    module: Module, facts: Facts, point: Instruction, new: Sequence[int], old: Sequence[int] = ()
) -> Iterator[str]:
    """Yields the hazards of new arguments of a call at `point`, which may have old ones too."""
    for argument in new:
        if not is_pointer(module, argument):
            yield from value_hazards(module, facts, point, argument)
            continue
        yield from access_hazards(module, facts, argument, point, writes=True)
        # A compiler may assume that a parameter aliases no other, and no global variable.
        is_alone = module[argument].function and [*old, *new].count(argument) == 1
        if not (
            facts.is_dead(point.home.id) or (is_alone and facts.has_irrelevant_pointee(argument))
        ):
            yield "the function could reach the same memory in another way"
