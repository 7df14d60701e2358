"""Binary recordings that today's schema does not explain: older layouts, and damage.

An older layout is today's schema with other field numbers. Its messages have today's field
names, so the rest of the code cannot tell them apart.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, empty_pb2, message_factory
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from spirv_ir import FormatError
from spirv_protos import pb
from spirv_transformations.recording.limits import limit_entries
from spirv_transformations.recording.schema import is_whole, outdated_step, too_old

# For each message, today's number of each field that it had, and the number then.
_Layout = Mapping[str, Mapping[int, int]]

_BEFORE_RENUMBERINGS: _Layout = {
    "TransformationFlattenConditionalBranch": {1: 1, 2: 2, 6: 3},  # until 2020-10-20
    "TransformationLoad": {1: 1, 2: 2, 6: 3},  # until 2021-08-03
    "TransformationStore": {1: 1, 5: 2, 6: 3},  # until 2021-08-05
}
_COPY_OBJECT = 13  # removed on 2020-07-15, when the tags after it moved down
_BEFORE_NEW_TAGS: _Layout = {
    **_BEFORE_RENUMBERINGS,
    "Transformation": {tag: tag + (tag >= _COPY_OBJECT) for tag in range(1, 58)},
}
_VARINT, _LENGTH_DELIMITED = 0, 2  # wire types
_STEPS_COMPARED = 100  # on either side of a doubtful one


def read_steps(data: bytes) -> list[pb.Transformation]:
    frames = _frames(data)
    steps, tags_are_current = [], False
    for index, frame in enumerate(frames):
        step = _read(frame)
        if not tags_are_current and (step is None or not is_whole(step)):
            _require_current_tags(frames[max(0, index - _STEPS_COMPARED) : index + _STEPS_COMPARED])
            tags_are_current = True
        if step is None:
            raise _diagnose(index + 1, frame)
        steps.append(step)
    return steps


def _frames(data: bytes) -> Sequence[bytes]:
    """The bytes of each step."""
    sequence = _parse_exactly(_classes()["frames"], data)
    if sequence is None:
        if data.startswith(b"\n"):  # the tag of a step
            raise FormatError("it is truncated or damaged")
        raise FormatError("it is not a recording, in binary or in JSON")
    frames: Sequence[bytes] = sequence.transformation
    limit_entries(len(frames), "step")
    return frames


def _read(frame: bytes) -> pb.Transformation | None:
    step: pb.Transformation | None = _parse_exactly(pb.Transformation, frame)
    if step is None:
        step = _parse_exactly(_classes()["renumbered"], frame)
    # Of two kinds in one step, protobuf would keep the second without a word.
    is_single = step is not None and len(_raw_fields(frame)) == 1
    return step if is_single else None


def _require_current_tags(frames: Sequence[bytes]) -> None:
    """Rejects a recording if the old tags, which are valid today too, fit more of its steps."""
    now = sum(step is not None and is_whole(step) for step in map(_read, frames))
    then = 0
    for frame in frames:
        step = _parse_exactly(_classes()["retagged"], frame)
        tags = [field[0] for field in _raw_fields(frame)]
        is_copy = tags == [_COPY_OBJECT] and not _read(frame)
        then += is_copy or (len(tags) == 1 and step is not None and is_whole(step))
    if then > now:
        raise too_old("its kinds are numbered as they were before 2020-07-15")


def _diagnose(number: int, frame: bytes) -> FormatError:
    fields = _raw_fields(frame)
    if len(fields) != 1 or fields[0][1] != _LENGTH_DELIMITED:
        return FormatError(f"step {number} is damaged")
    tag, _, payload = fields[0]
    kind = pb.Transformation.DESCRIPTOR.fields_by_number.get(tag)
    if kind is None:
        return FormatError(f"step {number} is of an unknown kind (field {tag})")
    assert kind.message_type is not None
    parts = [field[:2] for field in _raw_fields(payload)]
    if kind.name == "add_parameter" and (4, _VARINT) in parts:  # now a list of pairs
        return outdated_step(number, kind.name)
    for part, _ in parts:
        if part not in kind.message_type.fields_by_number:
            return FormatError(f"step {number} ({kind.name}) has an unknown field ({part})")
    return FormatError(f"step {number} ({kind.name}) is damaged, or has an unknown layout")


def _parse_exactly(message_class: Any, data: bytes) -> Any:
    """The message, or None if the bytes are malformed or hold anything unknown to it."""
    try:
        message = message_class.FromString(data)
    except DecodeError:
        return None
    size = message.ByteSize()
    message.DiscardUnknownFields()
    return message if message.ByteSize() == size else None


def _raw_fields(data: bytes) -> list[tuple[int, int, Any]]:
    """The number, wire type and contents of each field; none if the bytes are malformed."""
    try:
        fields: Any = UnknownFieldSet(empty_pb2.Empty.FromString(data))
    except DecodeError:
        return []
    return [(field.field_number, field.wire_type, field.data) for field in fields]


@cache
def _classes() -> dict[str, Any]:
    opaque = _schema({})
    (step,) = next(m for m in opaque.message_type if m.name == "TransformationSequence").field
    step.type = step.TYPE_BYTES
    step.ClearField("type_name")
    return {
        "frames": _message_class(opaque, "TransformationSequence"),
        "renumbered": _message_class(_schema(_BEFORE_RENUMBERINGS), "Transformation"),
        "retagged": _message_class(_schema(_BEFORE_NEW_TAGS), "Transformation"),
    }


def _schema(layout: _Layout) -> descriptor_pb2.FileDescriptorProto:
    schema = descriptor_pb2.FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb)
    for message in schema.message_type:
        for field in message.field if message.name in layout else ():
            # A field that did not exist yet keeps its name, under a number that is never used.
            field.number = layout[message.name].get(field.number, 2**28 + field.number)
    return schema


def _message_class(schema: descriptor_pb2.FileDescriptorProto, name: str) -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{schema.package}.{name}"))
