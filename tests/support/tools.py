"""Second builds of the tools and drivers, which `.ci/run` installs beside Debian's."""

import os
import platform
import sys
from pathlib import Path

import pytest

CONDA_FORGE = Path(os.environ.get("SHRINK_TEST_TOOLS", Path.home() / ".cache/shrink-test-tools"))
"""An environment with conda-forge's `spirv-tools` and `mesa-lavapipe`."""

_LAVAPIPE = f"share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"
DRIVERS = {
    "debian-lavapipe": Path("/usr", _LAVAPIPE),
    "conda-lavapipe": CONDA_FORGE / _LAVAPIPE,
    "swiftshader": Path("/usr/lib/chromium/vk_swiftshader_icd.json"),
}
"""The ICD file of each driver."""
RADV = Path(f"/usr/share/vulkan/icd.d/radeon_icd.{platform.machine()}.json")
"""Debian's, which compiles for a GPU that is not there."""


def missing(what):
    """Skip the test, except in CI, where a missing tool is a failure."""
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(f"needs {what}: see 'Tests' in the README")


def icd_file(driver):
    if not DRIVERS[driver].exists():
        missing(driver)
    return DRIVERS[driver]


def use_current_spirv_tools(monkeypatch):
    """Put conda-forge's `spirv-val` and its siblings first on `PATH`."""
    if not (CONDA_FORGE / "bin/spirv-val").exists():
        missing("conda-forge's spirv-tools")
    monkeypatch.setenv("PATH", f"{CONDA_FORGE / 'bin'}{os.pathsep}{os.environ['PATH']}")


def use_lavapipe(monkeypatch):
    """Make Debian's lavapipe the only driver, and put this environment's programs on `PATH`."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES"):
        monkeypatch.setenv(name, str(icd_file("debian-lavapipe")))


def use_wgpu_on_lavapipe(monkeypatch):
    use_lavapipe(monkeypatch)
    monkeypatch.setenv("WGPU_BACKEND_TYPE", "Vulkan")


def use_radv(monkeypatch, family):
    if not RADV.exists():
        missing("Debian's RADV")
    monkeypatch.setenv("RADV_FORCE_FAMILY", family)
