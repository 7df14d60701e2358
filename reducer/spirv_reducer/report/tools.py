"""The versions that a result depends on."""

import subprocess
import sys

from spirv_reducer.oracle import Validator
from spirv_reducer.version import version

_PATIENCE = 5


def tool_versions(validator: Validator | None, vulkan_device: str | None) -> dict[str, str]:
    """For `Summary.tools`. The check's own programs are not asked: their flags are unknown."""
    versions = {"shrink": version(), "Python": sys.version.split()[0]}
    if validator:
        versions["spirv-val"] = _validator_version(validator.words[0])
    if vulkan_device:
        versions["Vulkan device"] = vulkan_device
    return versions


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
