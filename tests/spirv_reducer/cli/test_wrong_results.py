"""Wrong results from the command line to the report, with a tool that multiplies for a sum."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.checks import lines_of, write_script
from tests.support.commands import environment, shrink, summary_of
from tests.support.glsl import compute

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val", "spirv-dis", "spirv-cross")


@pytest.fixture(autouse=True)
def shader(case):
    Path("shader.spv").write_bytes(compute("data[1] = data[0] + 3; data[3] = data[2] >> 1;"))


def repeat_elsewhere(folder):
    command = summary_of(folder)["reproduce_command"]
    copy = shutil.copytree(folder, "elsewhere")
    shutil.rmtree(folder)
    options = {"cwd": copy, "env": environment(), "capture_output": True, "text": True}
    return subprocess.run(["sh", "-c", command], **options)


def test_a_tools_wrong_result_is_reduced_reported_and_repeated():
    faulty = 'spirv-dis "$1" | sed s/OpIAdd/OpIMul/ | spirv-as --target-env spv1.3 -o "$2" -'
    write_script(Path("tool.sh"), faulty)
    ran = shrink("--through", "./tool.sh {} {out}", "shader.spv", "-o", "out", "-j1")
    assert ran.status == 0, ran.err
    assert "OpShiftRight" not in Path("out/variant.spvasm").read_text()
    assert shrink("run", "out").status == 0
    report = Path("out/report.md").read_text()
    titles = [line for line in report.splitlines() if line.startswith("## ")]
    assert titles[:3] == ["## Expected and actual", "## Failure", "## Input and output"]
    for words in ("should be **", "is defined on `inputs.json`", "void main()", "OpIMul"):
        assert words in report
    Path("tool.sh").unlink()
    repeated = repeat_elsewhere("out")
    assert (repeated.returncode, repeated.stderr[:13]) == (1, "wrong result:")


def test_the_users_check_is_given_the_inputs_and_the_right_outputs():
    body = 'cat "$SHRINK_EXPECTED" >> told; grep -q version "$SHRINK_INPUTS" || exit 1\n'
    body += 'spirv-dis "$1" | grep -q OpIAdd'
    write_script(Path("check.sh"), body)
    ran = shrink("--interesting", "check.sh", "--keep-defined", "shader.spv", "-o", "out", "-j1")
    assert ran.status == 0, ran.err
    told = list(map(json.loads, lines_of("told")))
    assert told[0]["buffers"][0]["values"] == [11, 14, 85, 42]
    assert {each["status"] for each in told} == {"defined"}
    assert told[-1] == json.loads(shrink("run", "out", "--json").out)
    assert "## Why the module is defined" in Path("out/report.md").read_text()
    assert repeat_elsewhere("out").returncode == 0


def test_an_undefined_start_has_a_status_of_its_own():
    Path("shader.spv").write_bytes(compute("int x; data[1] = x;"))
    ran = shrink("--interesting", "check.sh", "--keep-defined", "shader.spv")
    assert (ran.status, lines_of("seen")) == (7, [])
    assert "uninitialised" in ran.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--run x --against B", "--against goes with --vulkan"),
        ("--vulkan --keep-defined", "--keep-defined goes with --interesting or --run"),
        ("--run x --tolerance 0", "--tolerance goes with --vulkan or --runner or --through"),
        ("--vulkan --tolerance nan", "must be at least 0"),
        ("--vulkan --device A --device B -j 1", "2 devices need at least -j 2"),
        ("--vulkan --run x", "not allowed with"),
        ("--vulkan --through x --against B", "not allowed with"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(flags, message):
    ran = shrink(*flags.split(), "shader.spv")
    assert ran.status == 2
    assert message in ran.err
