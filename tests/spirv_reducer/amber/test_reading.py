import random

import numpy as np
import pytest

from spirv_reducer.amber.reader.reading import parse_script
from spirv_reducer.amber.running import run_script
from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options
from tests.support.amber import ADD_ONE, WITHOUT_SHADERS, drawing, result_of, verdicts

INTS = "BUFFER b DATA_TYPE int32 DATA 1 2 END\n"
GRAPHICS = drawing("").removeprefix("#!amber\n") + "\n"
AFTER_GRAPHICS = 2 + GRAPHICS.count("\n")


@pytest.mark.parametrize(
    ("kind", "values", "words"),
    [
        ("vec3<int32>", "1 2 3 4 5 6", [1, 2, 3, 0, 4, 5, 6, 0]),
        ("int32[]", "1 2", [1, 2]),
        ("int32[] STD140", "1 2", [1, 0, 0, 0, 2, 0, 0, 0]),
        ("vec2<int32> STD140", "1 2 3 4", [1, 2, 3, 4]),
        ("mat2x2<int32>", "1 2 3 4", [1, 2, 3, 4]),
        ("mat2x2<int32> STD140", "1 2 3 4", [1, 2, 0, 0, 3, 4, 0, 0]),
        ("mat2x3<int32>", "1 2 3 4 5 6", [1, 2, 3, 0, 4, 5, 6, 0]),
        ("R16G16_SINT", "-1 0", [0xFFFF]),
    ],
)
def test_values_are_laid_out_as_amber_does(kind, values, words):
    script = parse_script(f"#!amber\nBUFFER b DATA_TYPE {kind} DATA {values} END".encode())
    assert np.frombuffer(script.buffers["b"].data, np.int32).tolist() == words


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + ADD_ONE,
        ADD_ONE.replace("\n", "\r\n"),
        ADD_ONE.replace("\n", " \t\n").replace(" AS ", "\tAS\t"),
        ADD_ONE.rstrip(),
    ],
)
def test_a_script_is_read_however_an_editor_saved_it(saved):
    assert verdicts(saved, validate=False) == ["holds"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("\nRUNS p", 3, "'RUNS' is not a command"),
        ("STRUCT s", 2, "STRUCT is outside the part"),
        ("SHADER geometry g GLSL", 2, "stage geometry is outside"),
        ("SHADER compute c GLSL FILE secret", 2, "FILE is outside"),
        ("SHADER compute c GLSL\nvoid main() {}", 2, "SHADER has no END"),
        ("SHADER compute c GLSL\n\nint BLEND = 1;\nEND", 4, "stops at the first END"),
        ("BUFFER b DATA_TYPE int32 DATA\n1\n", 2, "DATA has no END"),
        ("BUFFER b DATA_TYPE int32 DATA\n1 \\\n1.5\nEND", 4, "holds integers, and '1.5'"),
        ("BUFFER b DATA_TYPE float DATA 1,5 END", 2, "expected a number, not ',5'"),
        ("BUFFER b DATA_TYPE vec2<float> DATA 1 END", 2, "each element takes 2"),
        ("BUFFER b DATA_TYPE float16 DATA 1.0e9 END", 2, "range of float16"),
        ("BUFFER b DATA_TYPE half DATA END", 2, "'half' is no type"),
        ("BUFFER b DATA_TYPE int32 SIZE 4000000000 FILL 0", 2, "limit of 64 MiB"),
        (f"BUFFER b DATA_TYPE int32 DATA {'9' * 5000} END", 2, "expected a number"),
        ("IMAGE i FORMAT R8_UINT DIM_2D WIDTH 2", 2, "has no HEIGHT"),
        (INTS * 2, 3, "already a buffer called 'b'"),
        (INTS + "EXPECT c IDX 0 EQ 1", 3, "no buffer called 'c'"),
        (INTS + "EXPECT b IDX 1 EQ 1", 3, "IDX counts bytes"),
        (INTS + "EXPECT b IDX 0 EQ\n", 3, "not the end of the line"),
        (INTS + "EXPECT b IDX 4 EQ 2 3", 3, "past the 8 bytes"),
        (INTS + "EXPECT b IDX 0 0 SIZE 2 1 EQ_RGB 0 0 0", 3, "outside the 1x1 pixels"),
        (INTS + "EXPECT b EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 1", 3, "four unsigned channels"),
        ("REPEAT 2\nREPEAT 2\nEND\nEND", 3, "cannot hold another"),
        (INTS + "REPEAT 100001\nEXPECT b IDX 0 EQ 1\nEND", 5, "limit of 100,000 commands"),
        ("DEVICE_FEATURE f\n" * 4097, 4098, "over 4,096 declarations"),
        ("PIPELINE compute p\nEND", 3, "has no compute shader"),
        ("PIPELINE graphics p\nVERTEX_DATA", 3, "VERTEX_DATA is outside"),
        (GRAPHICS + "RUN p DRAW_ARRAY AS POINT_LIST", AFTER_GRAPHICS, "DRAW_ARRAY is outside"),
        (GRAPHICS + "CLEAR_COLOR p 0 0 256 0", AFTER_GRAPHICS, "from 0 to 255, not '256'"),
        (
            GRAPHICS + "DERIVE_PIPELINE q FROM p\nFRAMEBUFFER_SIZE 4 4\nEND",
            AFTER_GRAPHICS + 2,
            "shares 'image'",
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_an_error_names_the_file_the_line_and_the_cause(text, line, cause):
    with pytest.raises(UsageError, match=f"^my.amber:{line}: .*{cause}"):
        run_script(parse_script(f"#!amber\n{text}".encode(), "my.amber"), Options(validate=False))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"[compute shader spirv]\nOpCapability Shader\n[test]\n", "it is VkScript"),
        (ADD_ONE.encode("utf-16"), "it is UTF-16 text"),
        (b"", "does not start with #!amber"),
    ],
)
def test_another_kind_of_file_is_called_what_it_is(data, cause):
    with pytest.raises(UsageError, match=cause):
        parse_script(data)


def test_an_error_in_assembly_has_the_line_of_the_script():
    line = ADD_ONE.splitlines().index("OpReturn") + 1
    with pytest.raises(UsageError, match=f":{line}: add: .*OpRetrun"):
        result_of(ADD_ONE.replace("OpReturn", "OpRetrun"))


def damaged(data, rng):
    """With a few bytes, words or lines changed, dropped or repeated, or cut short."""
    for _ in range(rng.randint(1, 3)):
        separator = rng.choice([b" ", b" ", b"\n"])
        parts = data.split(separator)
        at = rng.randrange(len(parts))
        odd = [b"0", b"-1", b"4294967295", b"1.0e400", b"nan", b"END", b"\\", rng.randbytes(2)]
        parts[at : at + 1] = rng.choice(
            [[], [rng.choice(odd)], [rng.choice(parts)], [parts[at]] * 2]
        )
        data = separator.join(parts)
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.1 else data


def test_a_damaged_script_is_run_or_refused_with_its_name():
    rng, outcomes = random.Random(0), set()
    scripts = [ADD_ONE] * 10 + [f"#!amber\n{text}" for text, _ in WITHOUT_SHADERS]
    for _ in range(600):
        data = damaged(rng.choice(scripts).encode(), rng)
        try:
            script = parse_script(data, "my.amber")
            outcomes.add(run_script(script, Options(validate=False)).conclusion)
        except UsageError as error:
            outcomes.add(str(error).partition(":")[0])
    assert {"passed", "failed", "my.amber"} <= outcomes
    assert outcomes <= {"passed", "failed", "undecided", "undefined", "my.amber"}
