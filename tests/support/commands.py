"""Running the commands as a user does, on a case whose culprits are known."""

import io
import json
import os
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from spirv_ir import from_text, to_binary
from spirv_reducer.cli.main import main
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from spirv_transformations.recording import parse_recording, to_binary_recording
from tests.support.checks import write_script
from tests.support.shaders import shader

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(sys.executable).parent

# Each step declares a constant that spells a word, so that grep can tell which are left.
ORIGINAL = to_binary(from_text(shader()))
WORDS = [f"w{n:03}" for n in range(16)]
WORDS[3], WORDS[11] = "bug1", "bug2"
STEPS = [
    AddConstantScalar(100 + n, 8, (int.from_bytes(word.encode(), "little"),))
    for n, word in enumerate(WORDS)
]
CULPRITS = [STEPS[3], STEPS[11]]
HAS_BUG = 'grep -q bug1 "$1" && grep -q bug2 "$1"'


def has_bug(module):
    return b"bug1" in module and b"bug2" in module


def write_case(folder=Path(), steps=STEPS):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "original.spv").write_bytes(ORIGINAL)
    (folder / "seq.pb").write_bytes(to_binary_recording(steps))
    return folder / "seq.pb"


def write_check(before="", body=HAS_BUG):
    """Writes check.sh, which adds a line to `seen` for each module, and has their count in $n."""
    return write_script(
        Path("check.sh"), f'cksum < "$1" >> seen; n=$(wc -l < seen)\n{before}\n{body}'
    )


def steps_in(path):
    return parse_recording(Path(path).read_bytes(), allow_empty=True)


def summary_of(folder="seq-reduced"):
    return json.loads(Path(folder, "summary.json").read_bytes())


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def run(entry_point, *words):
    """Run a command in this process, which spares the test an interpreter's start-up."""
    out, err = (io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = entry_point(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
    return Ran(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def shrink(*words):
    return run(main, *words)


def environment():
    """As `uv run` sets it up, and with bytecode, which halves the start-up of each process."""
    variables = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return variables


@contextmanager
def shrink_running(*words, **options):
    """The installed command, in a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [PROGRAMS / "shrink", *words]
    with subprocess.Popen(command, **{"env": environment(), **pipes, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    out, err = process.communicate(timeout=120)
    return Ran(process.returncode, out, err)
