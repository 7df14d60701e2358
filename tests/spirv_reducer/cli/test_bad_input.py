import subprocess
from pathlib import Path

import pytest

from spirv_reducer.case.loading import MAX_FILE_BYTES
from spirv_transformations.recording import to_binary_recording, to_json_recording
from tests.support.commands import ORIGINAL, STEPS, files_in, shrink, write_check

RECORDING, JSON = to_binary_recording(STEPS), to_json_recording(STEPS).encode()
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
HUGE_BOUND = ORIGINAL[:12] + b"\xff" * 4 + ORIGINAL[16:]
COMMANDS = {
    "reduce": ("--interesting", "check.sh"),
    "replay": ("replay", "-o", "out.spv"),
    "show": ("show", "--explain"),
    "export": ("export", "--amber", "-o", "out.amber"),
}
BAD_FILES = [
    ("seq.pb", None, "cannot read it: No such file"),
    ("seq.pb", b"", "it is empty"),
    ("seq.pb", RECORDING[:-3], "it is truncated"),
    ("seq.pb", JSON[:-9], "it is truncated"),
    ("seq.pb", PNG, "it is not a recording"),
    ("seq.pb", b"#version 450\nvoid main() {}\n", "it is GLSL source"),
    ("seq.pb", b'{"fact": []}', "it is a facts file, not a recording"),
    ("seq.pb", b'{"transformation": [{"addMagic": {}}]}', "unknown kind ('addMagic')"),
    ("seq.pb", ORIGINAL[:-6], "it is truncated"),
    ("original.spv", b"", "it is empty"),
    ("original.spv", ORIGINAL[:-6], "it is truncated"),
    ("original.spv", ORIGINAL[:-4], "it ends inside function %3; is it truncated?"),
    ("original.spv", PNG, "not SPIR-V"),
    ("original.spv", RECORDING, "not SPIR-V"),
    ("original.spv", b"OpCapability Shader\nOpNonsense\n", "line 2"),
    ("original.spv", HUGE_BOUND, "bound"),
    ("original.facts", b"", "it is empty"),
    ("original.facts", b'{"fact": [', "it is truncated"),
    ("original.facts", JSON, "it is a recording, not a facts file"),
    ("original.facts", ORIGINAL, "it is a SPIR-V module, not a facts file"),
]


def refusal(*words, status=2):
    before = files_in(".")
    ran = shrink(*words)
    assert (ran.status, ran.out) == (status, "")
    assert before.items() <= files_in(".").items()
    return ran.err


@pytest.mark.parametrize(
    ("name", "contents", "cause"), BAD_FILES, ids=[f"{n}: {cause}" for n, _, cause in BAD_FILES]
)
def test_each_command_names_a_bad_file_and_the_cause(name, contents, cause):
    if contents is None:
        Path(name).unlink()
    else:
        Path(name).write_bytes(contents)
    before = set(Path().iterdir())
    for words in COMMANDS.values():
        (line,) = refusal(*words, "seq.pb").splitlines()
        assert line.startswith(f"shrink: {name}: ")
        assert cause in line
    assert set(Path().iterdir()) == before


def test_a_missing_original_says_where_it_was_sought():
    Path("original.spv").unlink()
    assert refusal(*COMMANDS["reduce"], "seq.pb") == (
        "shrink: seq.pb: there is no seq.spv_orig or original.spv beside it; "
        "name one with --original\n"
    )


def test_a_file_past_the_limit_is_not_read():
    with Path("huge.pb").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    assert "huge.pb: it is larger than the limit of 256 MiB" in shrink("show", "huge.pb").err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("seq.pb", "say what the bug is"),
        ("--interesting missing.sh seq.pb", "cannot run the check missing.sh: no such file"),
        ("--interesting seq.pb seq.pb", "cannot run the check seq.pb: it is not executable"),
        ("--run no-such-compiler seq.pb", "a program in it was not found"),
        ("--interesting check.sh --run true seq.pb", "not allowed with"),
        ("--interesting check.sh --match x seq.pb", "--match goes with --run"),
        ("--interesting check.sh -j 0 seq.pb", "must be 1 or more"),
        ("--interesting check.sh --timeout nan seq.pb", "must be more than 0"),
        ("--interesting check.sh --skip-pass x seq.pb", "there is no pass x"),
        ("--run true --differs --then-module seq.pb", "cannot keep --differs"),
        ("--interesting check.sh seq.pb -o .", "seq.pb is an input and would be overwritten"),
        ("--interesting check.sh ..", "it is a folder, and has no seq.pb"),
        ("--interesting check.sh original.spv --original seq.pb", "goes with a recording"),
        (f"--interesting check.sh {'x' * 300}", "File name too long"),
        ("replay seq.pb -o original.spv", "original.spv is an input and would be overwritten"),
        ("replay original.spv -o out.spv", "it is a SPIR-V module, not a recording"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_usage(words, cause):
    assert cause in refusal(*words.split())
    assert not Path("seq-reduced").exists()


def test_a_start_that_is_not_interesting_shows_how_to_repeat_its_check():
    write_check(body='echo "no device for $(wc -c < "$1") bytes" >&2; exit 7')
    heading, *_, said, _, command = refusal(*COMMANDS["reduce"], "seq.pb", status=3).splitlines()
    assert heading == "shrink: the start is not interesting (status 7)"
    again = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert (again.returncode, again.stderr.strip()) == (7, said.strip())

    write_check()
    assert shrink(*COMMANDS["reduce"], "seq.pb").status == 0
    assert not Path("seq-reduced/rejected-start.spv").exists()


def test_an_original_that_is_already_interesting_is_refused():
    message = refusal("--interesting", "true", "--quiet", "seq.pb", status=4)
    assert message.startswith("shrink: the original is already interesting")
    assert subprocess.run(message.splitlines()[-1], shell=True, check=False).returncode == 0
