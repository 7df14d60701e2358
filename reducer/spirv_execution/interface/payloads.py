"""The variables through which task, mesh and ray-tracing shaders pass data to each other."""

from collections.abc import Iterator

from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.planning import Planned, reading_module
from spirv_execution.interface.slots import variables_in
from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import StorageClass

PAYLOADS = (
    StorageClass.RayPayloadKHR,
    StorageClass.IncomingRayPayloadKHR,
    StorageClass.CallableDataKHR,
    StorageClass.IncomingCallableDataKHR,
    StorageClass.HitAttributeKHR,
    StorageClass.TaskPayloadWorkgroupEXT,
)


def variables_used(planned: Planned, *storage_classes: int) -> list[Instruction]:
    variables = variables_in(planned.module, *storage_classes)
    return [each for each in variables if each.result_id in planned.interface.used]


def payload_types(planned: Planned) -> set[tuple[object, ...]]:
    """Each one's storage class and scalars. They have no offsets, so a scalar goes by its place."""
    module = planned.module
    with reading_module():
        return {
            (each.operands[0], *_scalars(module, pointee_type(module, each.type_id)))
            for each in variables_used(planned, *PAYLOADS)
        }


def _scalars(module: Module, type_id: int) -> Iterator[object]:
    opcode, operands = module[type_id].opcode, module[type_id].operands
    if opcode == Op.TypeStruct:
        for member in operands:
            yield from _scalars(module, member)
    elif opcode == Op.TypeArray:
        yield constant_value(module, operands[1]), *_scalars(module, operands[0])
    elif opcode in (Op.TypeVector, Op.TypeMatrix):
        yield from list(_scalars(module, operands[0])) * operands[1]
    else:
        yield opcode, *operands[:1]
