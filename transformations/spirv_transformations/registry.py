"""Finds the class of a kind: the one step in the file of that name, in any family.

Files are imported on demand, since most recordings use only some of the kinds.
"""

import importlib
from functools import cache
from pathlib import Path

from spirv_ir import FormatError
from spirv_protos import pb
from spirv_transformations.transformation import Transformation

KINDS = tuple(field.name for field in pb.Transformation.DESCRIPTOR.fields)


@cache
def _families() -> dict[str, str]:
    return {file.stem: file.parent.name for file in Path(__file__).parent.glob("*/*.py")}


@cache
def kind_class(kind: str) -> type[Transformation]:
    if kind not in _families():
        raise FormatError(f"steps of the kind {kind} are not implemented")
    module = importlib.import_module(f"{__package__}.{_families()[kind]}.{kind}")
    (found,) = (
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Transformation)
        and value.__module__ == module.__name__
    )
    return found


def from_message(message: pb.Transformation) -> Transformation:
    kind = message.WhichOneof("transformation")
    if kind is None:
        raise FormatError("a step is of no known kind")
    return kind_class(kind).from_message(getattr(message, kind))
