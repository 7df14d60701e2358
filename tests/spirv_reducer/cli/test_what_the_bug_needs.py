"""A result says which of the tool's options it needs, what cures it, and what else failed."""

import subprocess
from pathlib import Path

import pytest

from tests.support.checks import write_script
from tests.support.commands import ROOT, environment, shrink, summary_of
from tests.support.glsl import compute

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val", "spirv-dis", "spirv-opt")

MULTIPLIES = 'spirv-dis "$module" | grep -q OpIMul'


@pytest.fixture(autouse=True)
def shader(case):
    Path("shader.spv").write_bytes(compute("data[1] = data[0] * data[2]; data[3] >>= 2;"))


def reduce_with(body, *flags, command="./tool.sh {}"):
    write_script(Path("tool.sh"), f'module="$1"; shift\n{body}')
    ran = shrink("--run", command, *flags, "shader.spv", "-o", "out", "-j1")
    assert ran.status == 0, ran.err
    return ran


def test_the_options_are_reduced_and_the_result_repeats_with_those_left():
    body = 'echo "given $*"; case "$*" in *--b*"--level 3"*) ;; *) exit 0;; esac\n'
    body += f"{MULTIPLIES} && echo 'error: no product' >&2 && exit 1; exit 0"
    options = "--tool-options=--a --b --c --level 3 --d"
    ran = reduce_with(body, options, command="./tool.sh {} {options}")
    summary = summary_of("out")
    assert summary["tool_options"] == ["--b", "--level 3"]
    assert "it needs --b --level 3." in ran.out + ran.err
    assert "--level 3" in Path("out/report.md").read_text().partition("\n")[0]
    repeat = ["sh", "-c", summary["reproduce_command"]]
    repeated = subprocess.run(repeat, cwd="out", env=environment(), capture_output=True)
    assert (repeated.returncode, repeated.stdout) == (1, b"given --b --level 3\n")


def test_an_option_stays_one_word_and_is_never_run():
    body = f'[ "$1" = "-x; touch ran" ] && {MULTIPLIES} && echo "error: no" >&2 && exit 1; exit 0'
    reduce_with(body, "--tool-options='-x; touch ran' -y", command="./tool.sh {} {options}")
    assert summary_of("out")["tool_options"] == ["'-x; touch ran'"]
    assert not list(Path().rglob("ran"))


@pytest.mark.parametrize("words", [("true {options} {}",), ("true {}", "--tool-options=-a")])
def test_options_need_their_place_in_the_command(words):
    ran = shrink("--run", *words, "shader.spv")
    assert (ran.status, "go together" in ran.err) == (2, True)


def test_a_preset_of_spirv_opt_is_opened_into_its_passes():
    shader = ROOT / "bugs/opt-negated-division/shader.spv"
    ran = shrink("--through", "spirv-opt -O {} -o {out}", shader, "-o", "out", "-j1")
    assert ran.status == 0, ran.err
    assert summary_of("out")["tool_options"] == ["--simplify-instructions"]


def test_the_report_shows_an_edit_after_which_the_bug_is_gone():
    reduce_with(f"{MULTIPLIES} && echo 'error: no product' >&2 && exit 1; exit 0")
    neighbours = summary_of("out")["neighbours"]
    removed = [line for each in neighbours for line in each["diff"] if line.startswith("-")]
    assert 1 <= len(neighbours) <= 3
    assert all(any("OpIMul" in line for line in each["diff"]) for each in neighbours)
    assert removed[0] in Path("out/report.md").read_text()


def test_another_failure_is_saved_once_and_outlasts_a_second_run():
    body = f"{MULTIPLIES} && echo 'error: no product' >&2 && exit 1\n"
    body += "echo 'error: nothing to do' >&2; exit 1"
    for _ in range(2):
        ran = reduce_with(body)
        (other,) = summary_of("out")["other_failures"]
        assert ("nothing to do" in other["signature"], other["file"]) == (True, "other-1.spv")
        assert "other-1.spv" in ran.out + ran.err
        failed = subprocess.run(["./tool.sh", "out/other-1.spv"], capture_output=True, text=True)
        assert "nothing to do" in failed.stderr
