"""`shrink recheck` calls a bug fixed only if its check could have seen it."""

from pathlib import Path

import pytest

from tests.support.checks import write_script
from tests.support.commands import shrink
from tests.support.glsl import compute
from tests.support.triage import RUN, triage_json, write_compiler, write_words

pytestmark = [
    pytest.mark.usefixtures("scratch"),
    pytest.mark.needs("glslangValidator", "spirv-val", "spirv-dis"),
]

THROUGH = ("--through", "./tool.sh {} {out}")
REWRITE = 'spirv-dis --raw-id "$1" | sed \'{}\' | spirv-as --target-env spv1.3 - -o "$2"'


def triage_through(script):
    Path("in").mkdir()
    Path("in/a.spv").write_bytes(compute("data[0] = data[1] + data[2];"))
    write_script(Path("tool.sh"), script)
    assert shrink("triage", "in", "-o", "out", "-j", "1", *THROUGH).status == 0


def recheck(*words):
    ran = shrink("recheck", "out", "-j", "1", *words)
    return ran.out, [group["standing"] for group in triage_json()["groups"]]


def test_a_wrong_result_needs_a_check_that_compares():
    triage_through(REWRITE.format("s/OpIAdd/OpISub/"))
    said, states = recheck("--run", "./tool.sh {} ignored.spv")
    assert ("it was found with --through" in said, states) == (True, ["open"])
    assert recheck("--through", "cp {} {out}")[1] == ["fixed"]


def test_an_invalid_output_needs_the_validator():
    triage_through(REWRITE.format("s/OpIAdd/OpFAdd/"))
    said, states = recheck("--no-validate")
    assert ("without spirv-val" in said, states) == (True, ["open"])


def test_a_crash_is_fixed_although_its_reduced_module_is_undefined():
    triage_through('spirv-dis "$1" | grep -q OpIAdd && kill -SEGV $$; cp "$1" "$2"')
    assert "fails" in recheck()[0]
    write_script(Path("tool.sh"), 'cp "$1" "$2"')
    assert recheck()[1] == ["fixed"]


def test_a_failure_that_is_not_sought_is_not_fixed():
    write_compiler()
    write_words("in/a", "boom")
    assert shrink("triage", "in", "-o", "out", "-j", "1", *RUN).status == 0
    said, states = recheck(*RUN, "--match", "oops")
    assert ("no --match" in said, states) == (True, ["open"])


@pytest.mark.parametrize(
    "call",
    [
        './compiler.sh "$1" 2>&1',
        '"$(dirname "$0")/compiler.sh" "$1" 2>&1',
        '$TOOL "$1" 2>&1 | tee /dev/fd/2',
    ],
)
def test_a_script_whose_tool_has_gone_fixes_nothing(call, monkeypatch):
    monkeypatch.setenv("TOOL", "./compiler.sh")
    compiler = write_compiler()
    write_words("in/a", "oops")
    write_script(Path("check.sh"), f"{call} | grep -q 'error: oops'")
    words = ("--interesting", "./check.sh", "--no-validate")
    assert shrink("triage", "in", "-o", "out", "-j", "1", *words).status == 0
    compiler.unlink()
    said, states = recheck()
    assert ("could not be checked" in said, "compiler.sh" in said, states) == (True, True, ["open"])
    write_compiler("exit 0")
    assert recheck()[1] == ["fixed"]


def test_one_tool_does_not_clear_another():
    for name, word in (("a", "oops"), ("b", "boom")):
        write_words(f"{name}/{name}", word)
        write_script(Path(f"{name}.sh"), f'! grep -ao {word} "$1" >&2')
        words = ("--run", f"./{name}.sh {{}}", "--no-validate")
        assert shrink("triage", name, "-o", "out", "-j", "1", *words).status == 0
    said, states = recheck("--run", "./a.sh {}", "--no-validate")
    assert ("it is a failure of b.sh" in said, states) == (True, ["open", "open"])
