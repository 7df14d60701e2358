"""scripts/with-backtrace.sh, with a gdb that only prints what a real one did."""

import os
import subprocess

import pytest

from spirv_reducer.process.runner import Finished
from spirv_reducer.signatures.signature import signature_of
from tests.support.commands import ROOT

GDB = """#!/bin/sh
echo 'Program received signal SIGSEGV, Segmentation fault.'
echo '#0  0x0000555555555135 in fold (p=...) at fold.c:1'
"""


@pytest.mark.parametrize(
    ("command", "status", "signature"),
    [
        ("true", 0, None),
        ("echo 'error: no entry point'; exit 255", 255, "no entry point"),
        ("kill -s KILL $$", 137, "SIGKILL"),
        ("kill -s SEGV $$", 139, "SIGSEGV in fold"),
    ],
)
def test_only_a_crash_is_run_again(tmp_path, monkeypatch, command, status, signature):
    (tmp_path / "gdb").write_text(GDB)
    (tmp_path / "gdb").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    words = [ROOT / "scripts/with-backtrace.sh", "sh", "-c", command]
    run = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == status
    assert signature_of(Finished(status, stdout=run.stdout, stderr=run.stderr)) == signature
