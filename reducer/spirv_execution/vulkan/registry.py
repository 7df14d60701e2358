"""What the Vulkan API Registry says, as scripts/generate_vulkan_registry.py condensed it."""

import json
from pathlib import Path
from typing import Any

_TABLE = json.loads(Path(__file__).with_name("registry.json").read_bytes())

VERSION: str = _TABLE["version"]
CAPABILITIES: dict[str, list[str]] = _TABLE["capabilities"]
"""For each SPIR-V capability, the versions, extensions, features and properties that allow it."""
EXTENSIONS: dict[str, list[str]] = _TABLE["extensions"]
"""The same for each SPIR-V extension."""
FEATURE_STRUCTS: dict[str, dict[str, Any]] = _TABLE["structs"]
"""Each struct's `type`, its `features` in order, and the versions and extensions it is `from`."""


def dependencies_of(extension: str, minor_version: int) -> list[str]:
    """The other device extensions that must be enabled with this one."""
    by_version = _TABLE["dependencies"].get(extension)
    return by_version[minor_version - 1] if by_version else []
