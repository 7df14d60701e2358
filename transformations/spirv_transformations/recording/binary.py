"""Binary recordings in today's layout."""

from google.protobuf.message import DecodeError

from spirv_protos import pb
from spirv_transformations.recording.limits import MAX_BINARY_BYTES, limit_entries, limit_size
from spirv_transformations.recording.schema import is_whole


def read_steps(data: bytes) -> list[pb.Transformation]:
    limit_size(data, MAX_BINARY_BYTES)
    if (steps := _read_if_plain(data)) is not None:
        return steps
    from spirv_transformations.recording import dated  # which builds schemas of its own

    return dated.read_steps(data)


def _read_if_plain(data: bytes) -> list[pb.Transformation] | None:
    """The steps, if every byte is accounted for and every step is whole."""
    try:
        sequence = pb.TransformationSequence.FromString(data)
    except DecodeError:
        return None
    limit_entries(len(sequence.transformation), "step")
    sequence.DiscardUnknownFields()
    if sequence.ByteSize() != len(data):
        return None
    steps = list(sequence.transformation)
    return steps if all(map(is_whole, steps)) else None
