"""The project as a user gets it. These tests fetch its dependencies, or use uv's cache."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.commands import ROOT

pytestmark = pytest.mark.needs("uv", "git")

_OF_THE_CHECKOUT = ("PYTHONPATH", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE", "GIT_")


def call(*words, cwd, **variables):
    clean = {k: value for k, value in os.environ.items() if not k.startswith(_OF_THE_CHECKOUT)}
    done = subprocess.run(
        words, cwd=cwd, env=clean | variables, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    call("uv", "build", "--wheel", "--python", sys.executable, "-o", folder / "dist", cwd=ROOT)
    (built,) = (folder / "dist").glob("*.whl")
    return built


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_clean_install_runs_the_quick_start(tmp_path, source):
    programs = tmp_path / "env" / "bin"
    call("uv", "venv", "--python", sys.executable, "env", cwd=tmp_path)
    call("uv", "pip", "install", "--python", programs / "python", source(tmp_path), cwd=tmp_path)
    shutil.copytree(ROOT / "bugs/quick-start", tmp_path / "case")

    def installed(*words):
        return call(*words, cwd=tmp_path, PATH=str(programs))

    out = installed("shrink", "--interesting", "case/check.py", "case/seq.pb", "-j", "1")
    assert out.startswith("Reduced 347 steps to ")
    assert "add_dead_continue" in (tmp_path / "seq-reduced/report.html").read_text()
    installed("case/check.py", "seq-reduced/variant.spv")
    for program in ("shrink-spirv-fuzz", "shrink-spirv-reduce"):
        assert installed(program, "--version").startswith(program)
    where = installed("python", "-c", "import spirv_reducer as s; print(s.__file__)")
    assert where.startswith(str(tmp_path))
