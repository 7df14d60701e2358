import codecs
import json
from contextlib import suppress

import pytest
from google.protobuf import json_format
from hypothesis import given, settings
from hypothesis import strategies as st

from spirv_ir import FormatError
from spirv_protos import pb
from spirv_transformations.recording import (
    limits,
    parse_facts,
    parse_recording,
    to_binary_recording,
    to_json_facts,
    to_json_recording,
)
from tests.support.conformance import MODULES, recordings

RECORDING = recordings("core")[0]
BINARY = RECORDING.path.read_bytes()
STEPS = RECORDING.steps()
JSON = to_json_recording(STEPS).encode()
FACTS = max((path.with_suffix(".facts").read_bytes() for path in MODULES), key=len)


def respelt(message):
    return json_format.MessageToJson(message, preserving_proto_field_name=True).encode()


def from_windows(data):
    return codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n")


def one_step(entry):
    return json.dumps({"transformation": [entry]}).encode()


@pytest.mark.parametrize("recording", recordings("probes", "all")[::8], ids=str)
def test_a_recording_survives_binary_and_json(recording):
    data = recording.path.read_bytes()
    steps = parse_recording(data)
    assert to_binary_recording(steps) == data
    assert parse_recording(to_json_recording(steps).encode()) == steps


def test_json_is_what_protobuf_reads():
    assert json_format.Parse(JSON, pb.TransformationSequence()).SerializeToString() == BINARY
    assert to_json_recording([]) == "{}\n"


def test_json_is_read_in_either_spelling_and_with_a_bom_and_crlf():
    snake_case = respelt(pb.TransformationSequence.FromString(BINARY))
    assert b"freshId" in JSON
    assert b"fresh_id" in snake_case
    for data in (JSON, snake_case, from_windows(JSON), b"\n\n" + JSON):
        assert parse_recording(data) == STEPS


def test_facts_are_read_in_either_spelling_and_with_a_bom_and_crlf():
    facts = json_format.Parse(FACTS, pb.FactSequence())
    assert facts.fact
    for data in (FACTS, respelt(facts), from_windows(FACTS), to_json_facts(facts).encode()):
        assert parse_facts(data) == facts
    assert not parse_facts(b"{}").fact


def test_a_binary_recording_that_starts_like_json_is_binary():
    step = pb.Transformation(add_type_struct={"fresh_id": 1, "member_type_id": [32] * 117})
    data = pb.TransformationSequence(transformation=[step]).SerializeToString()
    while data[1:2] != b"{":
        step.add_type_struct.member_type_id.pop()
        data = pb.TransformationSequence(transformation=[step]).SerializeToString()
    assert to_binary_recording(parse_recording(data)) == data


@pytest.mark.parametrize("data", [b"", b" \r\n", b"{}", b'{"transformation": []}'])
def test_a_recording_without_steps_is_read_only_on_request(data):
    assert parse_recording(data, allow_empty=True) == []
    with pytest.raises(FormatError, match="it is empty"):
        parse_recording(data)


def test_a_truncated_recording_is_rejected_unless_it_ends_between_steps():
    ends = {len(to_binary_recording(STEPS[:count])): count for count in range(len(STEPS))}
    for length in range(4, len(BINARY)):
        if length in ends:
            assert parse_recording(BINARY[:length]) == STEPS[: ends[length]]
        else:
            with pytest.raises(FormatError, match="truncated"):
                parse_recording(BINARY[:length])


def test_truncated_json_is_rejected():
    for length in range(1, 400):
        with pytest.raises(FormatError, match="truncated"):
            parse_recording(JSON[:length])


BAD_RECORDINGS = [
    ("a SPIR-V module, not a recording", MODULES[0].read_bytes()),
    ("a facts file, not a recording", FACTS),
    ("not a recording, in binary or in JSON", b"\x89PNG\r\n\x1a\n\0"),
    ("text, but not a JSON object", b"#version 450"),
    ("the key 'steps' is unknown", b'{"steps": []}'),
    ("is not a list", b'{"transformation": 1}'),
    ("not valid JSON: line 2", b"{\n,}"),
    ("not JSON in UTF-8", b'{"\xff": 1}'),
    ("given twice", b'{"transformation": [{"addTypeBoolean": {"freshId": 1, "fresh_id": 2}}]}'),
    ("too many digits", b'{"transformation": ' + b"9" * 5000 + b"}"),
    ("step 1 is not an object with exactly one kind", one_step({})),
    ("step 1 is of an unknown kind .'addMagic'", one_step({"addMagic": {}})),
    ("add_type_int. has an unknown field .'size'", one_step({"addTypeInt": {"size": 1}})),
    ("wrong sort of value for width", one_step({"addTypeInt": {"width": [1]}})),
    ("value that its field cannot hold", one_step({"addTypeInt": {"width": -1}})),
    ("nested past the limit", b'{"transformation": ' + b"[" * 100_000),
]
BAD_FACTS = {
    "a SPIR-V module, not a facts file": MODULES[0].read_bytes(),
    "a recording, not a facts file": JSON,
    "it is binary": BINARY,
    "it is empty": b"",
    "fact 1 is of an unknown kind": b'{"fact": [{"isNice": {}}]}',
}


@pytest.mark.parametrize(("cause", "data"), BAD_RECORDINGS, ids=[row[0] for row in BAD_RECORDINGS])
def test_a_bad_recording_is_rejected_with_its_cause(cause, data):
    with pytest.raises(FormatError, match=cause):
        parse_recording(data)


@pytest.mark.parametrize("cause", BAD_FACTS)
def test_bad_facts_are_rejected_with_their_cause(cause):
    with pytest.raises(FormatError, match=cause):
        parse_facts(BAD_FACTS[cause])


@pytest.mark.parametrize(
    ("data", "limit"),
    [(BINARY, limits.MAX_BINARY_BYTES), (JSON, limits.MAX_JSON_BYTES)],
    ids=["binary", "json"],
)
def test_a_file_past_the_limit_is_rejected(data, limit):
    with pytest.raises(FormatError, match=f"limit of {limit >> 20} MiB"):
        parse_recording(data.ljust(limit + 1))


@pytest.mark.parametrize(
    ("start", "step", "end"),
    [(b"", b"\n\0", b""), (b'{"transformation": [', b"0,", b"0]}")],
    ids=["binary", "json"],
)
def test_more_steps_than_the_limit_are_rejected(start, step, end):
    with pytest.raises(FormatError, match="steps are past the limit of 1,000,000"):
        parse_recording(start + step * (limits.MAX_ENTRIES + 1) + end)


@settings(max_examples=200)
@given(st.sampled_from([BINARY, JSON]), st.integers(0, 10**6), st.binary(max_size=3))
def test_a_damaged_recording_is_rejected_or_else_replays(data, place, noise):
    place %= len(data)
    steps = []
    with suppress(FormatError):
        steps = parse_recording(data[:place] + noise + data[place + 1 :])
    assert len(RECORDING.replayer().replay(steps)) == len(steps)
