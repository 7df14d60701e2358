"""A module as GLSL, for a reader. SPIRV-Cross has faults too, so its text is put to a test."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from spirv_execution.interface.input_file import parse_inputs
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.objects import SUFFIXES
from spirv_ir import FormatError
from spirv_reducer.checks.failure import Failure

_SECONDS_FOR_A_TOOL = 10


def glsl_of(module: bytes, inputs: bytes) -> str:
    """Empty if spirv-cross is missing or fails, or if its GLSL is seen to compute other values."""
    with suppress(OSError, subprocess.SubprocessError), TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "module.spv").write_bytes(module)
        _run(folder, "spirv-cross", "-V", "module.spv", "--output", "module.glsl")
        if not _is_seen_wrong(module, inputs, folder):
            return (folder / "module.glsl").read_text(errors="replace")
    return ""


def _is_seen_wrong(module: bytes, inputs: bytes, folder: Path) -> bool:
    if not shutil.which("glslangValidator"):
        return False
    # These load NumPy.
    from spirv_execution.interface.feed import Feed
    from spirv_execution.interface.planning import plan_for
    from spirv_execution.interpreter import interpret
    from spirv_reducer.checks.blame import judge_output
    from spirv_reducer.references.tool_output import plan_like

    with suppress(subprocess.SubprocessError, UnsupportedError, FormatError, ValueError):
        given = plan_for(module, Feed({}, parse_inputs(inputs) if inputs else Inputs()))
        if (expected := interpret(given)).status != "defined":
            return False
        environment = "vulkan1.2" if given.plan.is_only_interpreted else "vulkan1.1"
        flags = ("--target-env", environment, "-S", SUFFIXES[given.plan.stage])
        _run(folder, "glslangValidator", *flags, "module.glsl", "-o", "again.spv")
        again = plan_like((folder / "again.spv").read_bytes(), given)
        return isinstance(
            judge_output(again, interpret(again), given, expected, None, str), Failure
        )
    return False


def _run(folder: Path, *words: str) -> None:
    subprocess.run(
        words,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS_FOR_A_TOOL,
        check=True,
    )
