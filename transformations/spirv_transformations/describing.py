"""Steps in words, for people."""

from typing import Any, get_args, get_origin

import attrs

from spirv_ir.grammar import ENUMS, INSTRUCTIONS
from spirv_transformations.records import FreshId, Id, Record
from spirv_transformations.transformation import Transformation

_LONGEST_LIST = 8
# Fields that hold a number from one of the grammar's vocabularies.
_VOCABULARIES = {
    "opcode": INSTRUCTIONS,
    "storage_class": ENUMS["StorageClass"],
    "variable_storage_class": ENUMS["StorageClass"],
    "selection_control": ENUMS["SelectionControl"],
    "loop_control": ENUMS["LoopControl"],
    "function_control": ENUMS["FunctionControl"],
    "memory_operands_mask": ENUMS["MemoryAccess"],
}


def step_purpose(step: Transformation) -> str:
    """What steps of this kind do, in a sentence."""
    return (type(step).__doc__ or step.kind).splitlines()[0]


def step_arguments(record: Any) -> str:
    """A step's fields on one line, without unset ids and empty lists."""
    return ", ".join(
        f"{field.name}={_field(field.name, field.type, value)}"
        for field in attrs.fields(type(record))
        if (value := getattr(record, field.name)) or field.type in (int, bool)
    )


def _field(name: str, annotation: Any, value: Any) -> str:
    if name in _VOCABULARIES:
        entries = list(_VOCABULARIES[name].parts(value))
        if entries and all(entries):
            return "|".join(entry.name for entry in entries if entry)
    return _value(annotation, value)


def _value(annotation: Any, value: Any) -> str:
    if annotation in (Id, FreshId):
        return f"%{value}"
    if isinstance(value, Record):
        has_own_text = type(value).__str__ is not object.__str__
        return f"({value if has_own_text else step_arguments(value)})"
    if get_origin(annotation) is not tuple:
        return str(value).lower()
    first, second = get_args(annotation)
    if second is not ...:
        return f"{_value(first, value[0])}:{_value(second, value[1])}"
    if len(value) > _LONGEST_LIST or (len(value) > 1 and isinstance(value[0], Record)):
        return f"[{len(value)} entries]"
    return f"[{' '.join(_value(first, item) for item in value)}]"
