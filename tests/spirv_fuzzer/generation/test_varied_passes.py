import os
import runpy
import subprocess

import pytest

from spirv_fuzzer.generation import MIN_SIZE, generate
from spirv_ir import from_text, to_binary
from tests.support.generated import VARIED
from tests.support.shaders import complaint, shader
from tests.support.tools import use_current_spirv_tools

SCRIPT = runpy.run_path(str(VARIED))


@pytest.mark.needs("spirv-opt", "spirv-val")
def test_prints_the_seeds_passes_and_runs_them(tmp_path):
    (tmp_path / "in.spv").write_bytes(generate(0, MIN_SIZE))
    printed = subprocess.check_output([VARIED, "7", "in.spv", "out.spv"], cwd=tmp_path, text=True)
    assert printed.split() == [
        "passes:",
        "--ssa-rewrite",
        "--eliminate-dead-code-aggressive",
        "--ssa-rewrite",
        "--loop-fusion=100",
    ]
    assert complaint((tmp_path / "out.spv").read_bytes()) == ""


@pytest.mark.needs("spirv-opt")
@pytest.mark.parametrize("is_current", [False, True], ids=["debian", "conda-forge"])
def test_spirv_opt_knows_every_pass(is_current, monkeypatch):
    if is_current:
        use_current_spirv_tools(monkeypatch)
    passes = " ".join(SCRIPT["OPENINGS"] + SCRIPT["LOOP_PASSES"] + SCRIPT["OTHER_PASSES"]).split()
    words = ["spirv-opt", *passes, "-", "-o", "-"]
    assert subprocess.check_output(words, input=to_binary(from_text(shader())))


def test_names_a_missing_program():
    environment = os.environ | {"SPIRV_OPT": "no-such-opt"}
    run = subprocess.run([VARIED, "1", "a", "b"], env=environment, capture_output=True, text=True)
    assert run.returncode == 127
    assert run.stderr == "cannot run no-such-opt: No such file or directory\n"
