"""A result, as the maintainer who receives its folder reads it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from spirv_ir import from_text, to_binary
from tests.support.checks import lines_of, write_script
from tests.support.commands import (
    HAS_BUG,
    environment,
    files_in,
    finish,
    shrink,
    shrink_running,
    summary_of,
    write_case,
    write_check,
)

pytestmark = pytest.mark.usefixtures("scratch")

FLAGS = ("--no-validate", "-j", "1", "-o", "out")
MODULE = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %main "secret"
%void = OpTypeVoid
%action = OpTypeFunction %void
%int = OpTypeInt 32 1
%nothing = OpUndef %int
%main = OpFunction %void None %action
%entry = OpLabel
OpBranch %loop
%loop = OpLabel
OpLoopMerge %end %loop None
OpBranch %loop
%end = OpLabel
OpReturn
OpFunctionEnd
"""


def report():
    return Path("out/report.md").read_text()


@pytest.mark.parametrize("flag", ["--run", "--interesting"])
def test_the_command_works_where_the_senders_files_are_not(tmp_path, flag):
    write_case()
    tools = tmp_path / "my tools"
    tools.mkdir()
    write_script(tools / "look.sh", HAS_BUG)
    failing = " && echo 'error: it is the bug' && exit 1; :" * (flag == "--run")
    tool = write_script(tools / "tool.sh", f'"$(dirname "$0")/look.sh" "$1"{failing}')
    assert shrink(flag, f"'{tool}'", "seq.pb", *FLAGS).status == 0
    assert str(tmp_path) not in report() + Path("out/reproduce.sh").read_text()
    assert report().startswith("# tool.sh: ")

    shutil.rmtree(tools)
    received = shutil.move("out", tmp_path / "received")
    command = summary_of(received)["reproduce_command"]
    assert command in (received / "report.md").read_text()
    done = subprocess.run(command, shell=True, cwd=received, capture_output=True, check=False)
    assert (done.returncode, b"the bug" in done.stdout) == (flag == "--run",) * 2


def test_the_assembly_is_that_of_the_variant():
    write_case()
    write_check()
    assert shrink("--interesting", "check.sh", "seq.pb", *FLAGS).status == 0
    files = files_in("out")
    assert to_binary(from_text(files["variant.spvasm"].decode()))[20:] == files["variant.spv"][20:]


def test_a_tool_is_asked_for_its_version_only_if_it_knows_the_flag():
    write_case()
    failing = f"echo $1 >> seen; {HAS_BUG} && exit 1; :"
    write_script(Path("told"), f'[ "$1" = --version ] && echo "told 4.2" && exit\n{failing}')
    write_script(Path("untold"), failing)
    for tool, version in {"told": "told 4.2", "untold": "SHA-256 "}.items():
        assert shrink("--run", f"./{tool}", "seq.pb", *FLAGS).status == 0
        assert summary_of("out")["tools"][tool].startswith(version)
    assert "--version" not in lines_of("seen")


@pytest.mark.needs("spirv-dis")
@pytest.mark.parametrize(
    ("needed", "caveat"),
    [
        ("secret", "still holds source text or names"),
        ("OpUndef", "holds an OpUndef"),
        ("OpEntryPoint", "from compute to vertex"),
    ],
)
def test_a_caveat_comes_first_and_only_when_it_holds(needed, caveat):
    Path("in.spvasm").write_text(MODULE)
    write_check(body=f'spirv-dis "$1" | grep -q {needed}')
    skipped = () if "vertex" in caveat else ("--skip-pass", "stage")
    ran = shrink("--interesting", "check.sh", "in.spvasm", "-j", "1", "-o", "out", *skipped)
    (only,) = summary_of("out")["caveats"]
    assert caveat in only
    assert f"Note: {only}" in ran.out
    assert ran.out.startswith("Note: ") == (needed == "secret")
    assert caveat in report().partition("Minimal.")[0]


@pytest.mark.needs("spirv-dis")
def test_an_endless_loop_that_the_bug_needs_is_pointed_out():
    Path("in.spvasm").write_text(MODULE)
    loops = 'spirv-dis "$1" > text; grep -q OpLoopMerge text && ! grep -q Conditional text'
    write_check(body=f'{loops} && [ "$(grep -c "OpBranch %" text)" = 2 ]')
    assert shrink("--interesting", "check.sh", "in.spvasm", "-j", "1", "-o", "out").status == 0
    assert "holds an endless loop" in report()


@pytest.mark.parametrize("flag", ["--differs", "--exact"])
def test_a_wrong_output_that_changes_on_the_way_is_shown_twice(flag):
    write_case()
    write_script(Path("tool"), 'echo "total $(grep -ao "bug[12]" "$1" | wc -l)"')
    ran = shrink("--run", "./tool", flag, "seq.pb", *FLAGS)
    for text in (ran.out, report()):
        shown = all(part in text for part in ("changed", "--exact keeps", "total 2", "total 1"))
        assert shown == (flag == "--differs")


def test_a_users_file_with_a_name_that_results_now_use_is_left_alone():
    write_case()
    write_check()
    Path("out").mkdir()
    for name in ("inputs.json", "reproduce.sh"):
        Path("out", name).write_text("mine")
    for _ in range(2):
        assert shrink("--interesting", "check.sh", "seq.pb", *FLAGS).status == 0
        assert files_in("out")["inputs.json"] == files_in("out")["reproduce.sh"] == b"mine"


@pytest.mark.parametrize("command", [("seq.pb",), ("triage", "in")])
def test_a_path_that_is_not_utf_8_ends_in_a_summary(command):
    name = os.fsdecode(b"caf\xe9")
    write_case()
    write_case(Path("in", name))
    write_check()
    words = *command, "--interesting", "check.sh", "--no-validate", "-o", name
    with shrink_running(*words, env=environment() | {"PYTHONIOENCODING": "utf-8"}) as process:
        ran = finish(process)
    assert (ran.status, "caf" in ran.out, "Traceback" in ran.err) == (0, True, False)
