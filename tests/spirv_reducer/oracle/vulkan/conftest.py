import os

import pytest

from spirv_reducer.errors import UsageError
from spirv_reducer.oracle.vulkan import driver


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
