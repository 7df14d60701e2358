"""Writing the recordings of one reduction, which has many that share most of their steps."""

from collections.abc import Sequence
from typing import NamedTuple

from spirv_transformations import Transformation
from spirv_transformations.recording import to_binary_recording, to_json_recording

_OPENING, _CLOSING = b'{\n "transformation": [\n', b"\n ]\n}\n"


class _Encoded(NamedTuple):
    step: Transformation  # Holding it keeps its id from being used again.
    json: bytes
    binary: bytes


class RecordingWriter:
    """Gives what `to_json_recording` and `to_binary_recording` do, but encodes a step once."""

    def __init__(self) -> None:
        self._by_id: dict[int, _Encoded] = {}

    def json_and_binary(self, steps: Sequence[Transformation]) -> tuple[bytes, bytes]:
        if not steps:
            return to_json_recording(()).encode(), b""
        encoded = [self._by_id.get(id(step)) or _encode(step) for step in steps]
        self._by_id = {id(each.step): each for each in encoded}
        json = _OPENING + b",\n".join(each.json for each in encoded) + _CLOSING
        # In protobuf's wire format, joining messages joins their lists.
        return json, b"".join(each.binary for each in encoded)


def _encode(step: Transformation) -> _Encoded:
    json = to_json_recording([step]).encode().removeprefix(_OPENING).removesuffix(_CLOSING)
    return _Encoded(step, json, to_binary_recording([step]))
