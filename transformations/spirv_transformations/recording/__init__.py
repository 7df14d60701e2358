"""Reading and writing recordings and facts. See docs/internals/recordings.md.

Each `FormatError` gives a short cause, phrased to follow the file's name. The JSON code is
imported on demand, because most runs begin with a binary recording.
"""

import codecs
import re
from collections.abc import Iterable
from itertools import count

from spirv_ir import FormatError
from spirv_ir.binary import is_binary as is_spirv
from spirv_ir.limits import MAX_ID_BOUND
from spirv_protos import pb
from spirv_transformations.recording import binary
from spirv_transformations.records import Role
from spirv_transformations.registry import from_message
from spirv_transformations.transformation import Transformation

__all__ = [
    "parse_facts",
    "parse_recording",
    "to_binary_recording",
    "to_json_facts",
    "to_json_recording",
]

# A binary recording begins with a line feed, and can go on with more white space and a brace.
# But its first step has a byte that no text has: the tag of a low field, or a small number.
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_SNIFFED_BYTES = 256
_BLANK = re.compile(b"(?:" + codecs.BOM_UTF8 + rb")?[ \t\r\n]*")


def parse_recording(data: bytes, *, allow_empty: bool = False) -> list[Transformation]:
    """The steps of a binary or JSON recording. One without steps is zero bytes, or `{}`."""
    if is_spirv(data):
        raise FormatError("it is a SPIR-V module, not a recording")
    if _BLANK.fullmatch(data):
        messages = []
    elif _is_text(data):
        from spirv_transformations.recording import text

        messages = text.read_steps(data)
    else:
        messages = binary.read_steps(data)
    if not messages and not allow_empty:
        raise FormatError("it is empty")
    return _with_continue_ids(messages)


def parse_facts(data: bytes) -> pb.FactSequence:
    """The facts of a `.facts` file, which is always JSON."""
    if is_spirv(data):
        raise FormatError("it is a SPIR-V module, not a facts file")
    if _BLANK.fullmatch(data):
        raise FormatError("it is empty; a file without facts holds {}")
    if not _is_text(data):
        raise FormatError("it is binary, but a facts file is JSON")
    from spirv_transformations.recording import text

    return text.read_facts(data)


def to_binary_recording(steps: Iterable[Transformation]) -> bytes:
    return _sequence(steps).SerializeToString()


def to_json_recording(steps: Iterable[Transformation]) -> str:
    from spirv_transformations.recording import text

    return text.write(_sequence(steps))


def to_json_facts(facts: pb.FactSequence) -> str:
    from spirv_transformations.recording import text

    return text.write(facts)


def _is_text(data: bytes) -> bool:
    return not _CONTROL_BYTE.search(data, 0, _SNIFFED_BYTES)


def _sequence(steps: Iterable[Transformation]) -> pb.TransformationSequence:
    return pb.TransformationSequence(transformation=[step.to_message() for step in steps])


def _with_continue_ids(messages: list[pb.Transformation]) -> list[Transformation]:
    """Adds the id for a continue block, which merge_function_returns lacked before May 2021."""
    steps = [from_message(message) for message in messages]
    lacking = [
        index
        for index, message in enumerate(messages)
        if message.HasField("merge_function_returns")
        and not message.merge_function_returns.unreachable_continue_id
    ]
    if lacking:
        mentioned = (i for step in steps for role in Role for i in step.ids(role))
        highest = max((i for i in mentioned if i < MAX_ID_BOUND), default=0)
        for index, fresh_id in zip(lacking, count(highest + 1)):
            messages[index].merge_function_returns.unreachable_continue_id = fresh_id
            steps[index] = from_message(messages[index])
    return steps
