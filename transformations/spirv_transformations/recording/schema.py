"""What both forms of recording need to know about the schema and its past."""

from functools import cache

from spirv_ir import FormatError
from spirv_protos import pb


def too_old(cause: str) -> FormatError:
    return FormatError(f"{cause}; recordings can be read from spirv-fuzz of 2020-08-19 on")


def outdated_step(number: int, kind: str) -> FormatError:
    return too_old(f"step {number} is an early form of {kind}")


def is_whole(step: pb.Transformation) -> bool:
    """Whether a step has a kind and all its descriptors, as each that spirv-fuzz writes does."""
    kind = step.WhichOneof("transformation")
    return kind is not None and all(map(getattr(step, kind).HasField, _descriptor_fields(kind)))


@cache
def _descriptor_fields(kind: str) -> list[str]:
    message = pb.Transformation.DESCRIPTOR.fields_by_name[kind].message_type
    assert message is not None
    return [field.name for field in message.fields if field.has_presence]
