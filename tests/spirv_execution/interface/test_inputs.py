import codecs
import json
import re
from pathlib import Path

import pytest

from spirv_execution.interface.input_file import (
    MAX_FILE_BYTES,
    inputs_json,
    parse_inputs,
    read_inputs,
)
from spirv_execution.interface.inputs import (
    PUSHED,
    Inputs,
    InputsError,
    Source,
    VertexShader,
    attribute_slot,
)

MANUAL = Path(__file__).parents[3] / "docs" / "inputs.md"
BAD = {
    "not JSON": "{",
    "JSON in UTF-8": "[" * 100_000,
    "larger than the limit": " " * (MAX_FILE_BYTES + 1),
    '"version": 1': '{"version": 2}',
    "unknown key 'buffer'": {"buffer": []},
    "seed must be an integer": {"seed": True},
    "workgroups must be a list of 3": {"workgroups": [1]},
    "size must be a list of 2 integers from 1 to 1024": {"size": [1, 0]},
    "fill must be an integer from 0 to 100": {"fill": 0.5},
    "attributes[0].location is missing": {"attributes": [{"values": []}]},
    "buffers must be a list": {"buffers": {}},
    "buffers must be a list of objects": {"buffers": [1]},
    "buffers[0].binding is missing": {"buffers": [{"values": []}]},
    "buffers[0].values must be a list of numbers": {"buffers": [{"binding": 0, "values": ["1"]}]},
    "can only choose their patterns": {"buffers": [{"push_constants": True, "values": [1]}]},
    'vertex_shader must have a "file"': {"vertex_shader": {"file": 1}},
    "vertex_shader: seed must be": {
        "vertex_shader": {"base64": "", "inputs": {"version": 1, "seed": -1}}
    },
    "buffers has two entries": {"buffers": [{"binding": 0, "values": []}] * 2},
}


def test_reads_the_example_in_the_manual_with_bom_and_crlf(tmp_path):
    example = re.search(r"(?s)```json\n(.*?)```", MANUAL.read_text())[1]
    path = tmp_path / "inputs.json"
    path.write_bytes(codecs.BOM_UTF8 + example.replace("\n", "\r\n").encode())
    buffers = {(0, 0, 0): (3, 1, 4, 1, 5), (1, 2, 1): (0.5, -2)}
    assert read_inputs(path) == Inputs(7, (4, 1, 1), (64, 64), buffers, (1, 0.25))


@pytest.mark.parametrize(
    "inputs",
    [Inputs(), Inputs(3, (2, 1, 1), (4, 8), {(1, 2, 3): ("0x7f", 0.5)}, (1,), {4: (2,)}, 0)],
)
def test_reads_what_it_writes(tmp_path, inputs):
    (tmp_path / "inputs.json").write_bytes(inputs_json(inputs))
    assert read_inputs(tmp_path / "inputs.json") == inputs


def test_a_whole_number_may_have_a_point(tmp_path):
    path = tmp_path / "inputs.json"
    path.write_text('{"version": 1.0, "seed": 7.0, "push_constants": [3.0, 1e2, -0.0, 0.5]}')
    inputs = read_inputs(path)
    assert repr((inputs.seed, inputs.push_constants)) == "(7, (3, 100, -0.0, 0.5))"


@pytest.mark.parametrize("cause", BAD)
def test_names_the_file_and_the_cause(tmp_path, cause):
    path, bad = tmp_path / "inputs.json", BAD[cause]
    path.write_text(bad if isinstance(bad, str) else json.dumps({"version": 1, **bad}))
    with pytest.raises(InputsError, match=rf"inputs\.json: .*{re.escape(cause)}"):
        read_inputs(path)


def test_names_a_missing_file(tmp_path):
    with pytest.raises(InputsError, match=r"none\.json: No such file"):
        read_inputs(tmp_path / "none.json")


@pytest.mark.parametrize(
    "inputs",
    [
        Inputs(sources={PUSHED: Source("bits", members={"0": (1,)})}),
        Inputs(push_constants=(1,), sources={PUSHED: Source(floats="signed")}),
        Inputs(sources={attribute_slot(2): Source(floats="large")}),
        Inputs(attributes={2: (1,)}, sources={attribute_slot(2): Source("signed")}),
        Inputs(sources={(0, 1, 0): Source("small", "unit")}),
        Inputs(vertex_shader=VertexShader(b"code", inputs_json(Inputs(seed=3)))),
    ],
)
def test_every_pattern_and_the_vertex_shader_read_back(inputs):
    assert parse_inputs(inputs_json(inputs)) == inputs
