"""The versions that a result depends on."""

import hashlib
import mmap
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from spirv_reducer.checks.check import Check
from spirv_reducer.checks.script import ScriptCheck
from spirv_reducer.targets.programs import Programs
from spirv_reducer.targets.validator import Validator
from spirv_reducer.version import version

_SECONDS_TO_ANSWER = 5
_VERSION_FLAGS = ("--version", "--revision")
_LONGEST_VERSION = 200


def tool_versions(check: Check, programs: Programs, validator: Validator | None) -> dict[str, str]:
    """For `Summary.tools`, with what is under test first."""
    devices = "; ".join(str(each.device) for each in (check, *check.on_other_devices))
    versions = {"Vulkan device": devices} if check.device else {}
    if not check.device and (runner := check.references.executor):
        versions["Runner"] = runner.description
    for word, path in programs.executables.items():
        versions[Path(word).name] = _own_version(path) or _package_version(path) or _digest(path)
    for path in programs.scripts:
        # A script under --run may be the tool itself. To run a user's check would cost a check.
        own = None if isinstance(check, ScriptCheck) else _own_version(path)
        versions[path.name] = own or _digest(path)
    if validator:
        versions["spirv-val"] = validator.version
    return versions | {"shrink": version(), "Python": sys.version.split()[0]}


def _own_version(program: Path) -> str | None:
    """Only a program that mentions such a flag is run with it: another could do anything."""
    with suppress(OSError, ValueError), program.open("rb") as file:
        contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        for flag in _VERSION_FLAGS:
            if contents.find(flag.encode()) >= 0:
                lines = _output(program.absolute(), flag).splitlines()[:5]
                if line := next((each for each in lines if re.search(r"\d", each)), None):
                    return line.strip()[:_LONGEST_VERSION]
    return None


def _package_version(program: Path) -> str | None:
    if not (dpkg := shutil.which("dpkg-query")) or not program.resolve().is_relative_to("/usr"):
        return None
    package = _output(dpkg, "--search", program.resolve()).partition(":")[0]
    found = package and _output(dpkg, "--show", "--showformat=${Version}", package)
    return f"{found} (package {package})" if found else None


def _digest(program: Path) -> str:
    with suppress(OSError), program.open("rb") as file:
        return f"SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
    return "unknown"


def _output(*words: str | Path) -> str:
    try:
        return subprocess.check_output(
            words,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            timeout=_SECONDS_TO_ANSWER,
            errors="replace",
        )
    except (OSError, subprocess.SubprocessError):
        return ""
