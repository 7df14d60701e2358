"""What must not happen by default: blame without grounds, and the loss of a user's files."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import spirv_reducer
from spirv_ir import from_text, to_binary
from spirv_reducer.checks.building import build_check
from spirv_reducer.options import Options
from spirv_reducer.report.glsl import glsl_of
from tests.support.checks import write_script
from tests.support.commands import (
    environment,
    files_in,
    finish,
    shrink,
    shrink_running,
    summary_of,
    write_case,
    write_check,
)
from tests.support.glsl import compute
from tests.support.shaders import shader
from tests.support.tools import icd_file
from tests.support.triage import RUN, triage_json, write_compiler, write_words

pytestmark = [
    pytest.mark.usefixtures("scratch"),
    pytest.mark.needs("glslangValidator", "spirv-val", "spirv-dis"),
]

ADDS = 'spirv-dis "$1" | grep -q OpIAdd'
SUBTRACTS = (
    'spirv-dis --raw-id "$1" | sed s/OpIAdd/OpISub/ | spirv-as --target-env spv1.3 - -o "$2"'
)


def write_module(path="in.spv", body="data[0] = data[1] + data[2] * 3;"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(compute(body))
    return path


def write_invalid():
    text = shader("%20 = OpIAdd %1 %3 %3\nOpReturn", stage="GLCompute")
    Path("invalid.spv").write_bytes(to_binary(from_text(text)))
    return "invalid.spv"


@pytest.fixture
def no_validator(monkeypatch):
    write_module()
    Path("bin").mkdir()
    for name in ("cp", "true"):
        Path("bin", name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", "bin")


class TestValidation:
    @pytest.mark.usefixtures("no_validator")
    @pytest.mark.parametrize(
        "words",
        [
            ("--through", "cp {} {out}", "in.spv"),
            ("--vulkan", "in.spv"),
            ("run", "--vulkan", "in.spv"),
            ("hunt", "--run", "true {}", "-o", "out", "--max-programs", "1"),
            ("triage", ".", "--through", "cp {} {out}", "-o", "out"),
            ("recheck", "out"),
        ],
        ids=" ".join,
    )
    def test_nobody_is_blamed_without_a_validator(self, words):
        ran = shrink(*words)
        assert ran.status == 2
        assert "apt install spirv-tools" in ran.err

    @pytest.mark.usefixtures("no_validator")
    def test_the_user_can_do_without_it(self):
        assert shrink("--through", "cp {} {out}", "--no-validate", "in.spv").status == 3
        ran = shrink("run", "in.spv")
        assert (ran.status, "was not validated" in ran.err) == (0, True)

    def test_an_invalid_module_is_not_run(self):
        invalid, valid = write_invalid(), write_module()
        for words in ([invalid], [valid, "--expect", invalid], [invalid, "--expect", valid]):
            ran = shrink("run", *words)
            assert (ran.status, ran.out) == (2, "")
            assert "spirv-val rejects invalid.spv" in ran.err
        assert "rejects" not in shrink("run", invalid, "--no-validate").err
        with pytest.raises(spirv_reducer.ShrinkError, match="rejects the module"):
            spirv_reducer.run(Path(invalid).read_bytes())


class TestMistypedCommand:
    @pytest.mark.parametrize("flag", ["--run", "--through"])
    def test_it_gets_no_report(self, flag):
        command = "echo 'unknown flag -Q' >&2; exit 1 # {} {out}"
        ran = shrink(flag, command, write_module(), "-o", "out")
        assert ran.status == 2
        assert "on every module" in ran.err
        assert "unknown flag -Q" in ran.err
        assert set(files_in("out")) == {"checks.jsonl"}

    def test_it_leaves_an_earlier_result_alone(self):
        write_script(Path("tool.sh"), f"! {ADDS}")
        assert shrink("--run", "./tool.sh {}", write_module(), "-o", "out").status == 0
        before = files_in("out")
        assert shrink("--run", "false {}", "in.spv", "-o", "out").status == 2
        assert files_in("out") | {"checks.jsonl": b""} == before | {"checks.jsonl": b""}

    def test_a_bug_in_every_shader_without_outputs_is_still_one(self):
        write_script(Path("tool.sh"), 'spirv-dis "$1" | grep -q " Output"')
        assert shrink("--run", "./tool.sh {}", write_module(), "-o", "out").status == 0


class TestDefaultFolder:
    def test_another_case_or_check_gets_another_and_each_resumes_in_its_own(self):
        write_script(Path("a.sh"), ADDS)
        write_script(Path("b.sh"), ADDS)
        runs = [
            ("--interesting", "./a.sh", write_module("x/shader.spv")),
            ("--interesting", "./a.sh", write_module("y/shader.spv", "data[0] += 5;")),
            ("--interesting", "./b.sh", "x/shader.spv"),
        ]
        folders = ["shader-reduced", "shader-reduced-2", "shader-reduced-3"]
        for words, folder in zip(runs, folders, strict=True):
            assert f"The result is in {folder};" in shrink(*words).out
        shutil.rmtree(folders[0])
        for words, folder in zip(runs[1:], folders[1:], strict=True):
            assert f"The result is in {folder};" in shrink(*words).out
            assert summary_of(folder)["checks"] == 0


class TestTriageFolder:
    @pytest.mark.parametrize("name", ["index.html", "index.md"])
    def test_an_index_of_the_users_is_not_replaced(self, name):
        write_compiler()
        write_words("in/a", "boom")
        Path("site/cases").mkdir(parents=True)
        Path("site", name).write_text("mine")
        ran = shrink("triage", "in", "-o", "site", *RUN)
        assert (ran.status, Path("site", name).read_text()) == (2, "mine")

    def test_marks_that_are_made_at_once_all_last(self):
        write_script(Path("compiler.sh"), "grep -ao 'bug.' \"$1\" >&2 && exit 1; exit 0")
        for letter in "abcdef":
            write_words(f"in/{letter}", f"bug{letter}")
        assert shrink("triage", "in", "-o", "out", "-j", "1", *RUN).status == 0
        ids = [group["id"] for group in triage_json()["groups"]]
        assert len(ids) == 6
        # Each has read the marks long before it writes them.
        slow = "import sys, time, spirv_reducer.groups.marks as m, spirv_reducer.cli.main as c\n"
        slow += "write = m.write_atomically\n"
        slow += "m.write_atomically = lambda *a: (time.sleep(0.2), write(*a))\n"
        slow += "c.main(['mark', 'out', sys.argv[1]])"
        marking = [subprocess.Popen(["python", "-c", slow, i], env=environment()) for i in ids]
        assert [each.wait() for each in marking] == [0] * 6
        assert all(group["known"] for group in triage_json()["groups"])


class TestSpace:
    def test_a_huge_output_is_only_not_interesting(self):
        huge = 'spirv-dis "$1" | grep -q OpIMul || { truncate -s 300M "$2"; exit; }'
        write_script(Path("tool.sh"), f"{huge}\n{SUBTRACTS}")
        assert shrink("--through", "./tool.sh {} {out}", write_module(), "-o", "out").status == 0
        assert "OpIMul" in Path("out/variant.spvasm").read_text()

    def test_a_tool_that_finds_no_space_is_not_blamed(self):
        ran = shrink("--through", "cat {} > /dev/full # {out}", write_module(), "-o", "out")
        assert (ran.status, "cannot tell" in ran.err) == (3, True)

    def test_nor_is_one_that_does_not_notice(self, monkeypatch):
        write, module = Path.write_bytes, write_module()

        def write_unless_scratch(path, data):
            if path.name == "space":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return write(path, data)

        monkeypatch.setattr(Path, "write_bytes", write_unless_scratch)
        ran = shrink("--through", "head -c 100 {} > {out}", module, "-o", "out")
        assert (ran.status, "no space left in $TMPDIR" in ran.err) == (3, True)


class TestReports:
    def run_last_line(self, text):
        command = text.splitlines()[-1]
        return subprocess.run(
            command, shell=True, env=environment(), capture_output=True, text=True
        )

    def test_the_command_after_status_3_repeats_the_comparison(self):
        ran = shrink("--through", "cp {} {out}", write_module(), "--scalar-block-layout", "-o", "o")
        again = self.run_last_line(ran.err)
        assert (ran.status, again.returncode, "no difference" in again.stderr) == (3, 0, True)
        assert "--scalar-block-layout" in ran.err.splitlines()[-1]

    @pytest.mark.needs("vulkan")
    def test_two_drivers_of_one_name_are_told_apart(self):
        first, second = (str(icd_file(name)) for name in ("conda-lavapipe", "debian-lavapipe"))
        check = build_check(Options(vulkan=True, devices=(first,), against=second))
        commands = check.command_for(Path("variant.spv")).split("; ")
        assert [second in commands[0], first in commands[1]] == [True, True]

    def test_no_pass_is_charged_for_a_candidate_that_was_not_checked(self):
        write_script(Path("spirv-val"), 'case "$*" in *--version*) exit;; esac\n[ ! -e seen ]')
        write_case()
        write_check()
        variables = environment() | {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
        with shrink_running("--interesting", "check.sh", "-j1", "seq.pb", env=variables) as process:
            assert finish(process).status == 0
        summary = summary_of()
        assert summary["invalid_candidates"] > 0
        assert sum(each["checks"] for each in summary["passes"].values()) == 0

    def test_a_start_that_is_already_minimal_is_shown(self):
        write_script(Path("check.sh"), ADDS)
        assert shrink("--interesting", "check.sh", write_module(), "-o", "once").status == 0
        assert shrink("--interesting", "check.sh", "once/variant.spv", "-o", "twice").status == 0
        assert files_in("once")["variant.spv"] == files_in("twice")["variant.spv"]
        assert "OpIAdd" in Path("twice/report.md").read_text()

    @pytest.mark.needs("spirv-cross")
    def test_glsl_that_computes_other_values_is_not_shown(self, monkeypatch):
        module = compute("data[0] = data[1] + 5;")
        assert "+ 5" in glsl_of(module, b"")
        real = shutil.which("spirv-cross")
        write_script(Path("spirv-cross"), f'{real} "$@" && sed -i "s/+ 5/- 5/" module.glsl')
        monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
        assert glsl_of(module, b"") == ""
