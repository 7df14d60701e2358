"""The versions that a result depends on."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from spirv_reducer.checks.check import Check
from spirv_reducer.checks.commands import named_words
from spirv_reducer.checks.validator import Validator
from spirv_reducer.version import version

_PATIENCE = 5
_PLUMBING = {"bash", "cat", "echo", "env", "grep", "mktemp", "sh", "test", "timeout"}


def tool_versions(check: Check, validator: Validator | None) -> dict[str, str]:
    """For `Summary.tools`, with what is under test first."""
    if check.device_description:
        versions = {"Vulkan device": check.device_description}
    else:
        versions = dict(_programs(check.command_for(Path("variant.spv")) or ""))
    if validator:
        versions["spirv-val"] = _validator_version(validator.words[0])
    return versions | {"shrink": version(), "Python": sys.version.split()[0]}


def _programs(command: str) -> Iterator[tuple[str, str]]:
    """Told by size and date, since nobody knows what one would make of `--version`."""
    for word in named_words(command):
        if word not in _PLUMBING and (program := shutil.which(word)):
            status = Path(program).stat()
            date = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(status.st_mtime))
            yield word, f"{program}: {status.st_size:,} bytes, dated {date}"


def _validator_version(program: str) -> str:
    try:
        output = subprocess.check_output(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.SubprocessError):
        output = b""
    return output.decode(errors="replace").partition("\n")[0].strip() or "unknown"
