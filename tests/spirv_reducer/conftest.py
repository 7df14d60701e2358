import os
import tempfile

import pytest

from spirv_reducer.errors import UsageError
from spirv_reducer.oracle.vulkan import driver


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Work in a folder with an awkward name. Returns the folder for temporary files."""
    home = tmp_path / "it's my $HOME"
    temporary = home / "temporary files"
    temporary.mkdir(parents=True)
    monkeypatch.chdir(home)
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return temporary


@pytest.fixture(scope="session")
def devices():
    return driver.installed_devices()


@pytest.fixture
def lavapipe(devices, monkeypatch):
    """The CPU device, as the only one, so that no test pays for listing them again."""
    try:
        device = driver.choose_device(devices, "llvmpipe")
    except UsageError:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs lavapipe: see 'Tests' in the README")
    monkeypatch.setattr(driver, "installed_devices", lambda: [device])
    return device
