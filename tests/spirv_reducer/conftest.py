import tempfile

import pytest

from spirv_reducer.checks.script import ScriptCheck
from spirv_reducer.errors import UsageError
from spirv_reducer.targets import driver
from tests.support.checks import write_script
from tests.support.tools import missing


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
def cpu_device():
    try:
        return driver.find_device("llvmpipe")
    except UsageError:
        missing("lavapipe")


@pytest.fixture
def lavapipe(cpu_device, monkeypatch):
    """The CPU device, as the only one, so that no test pays for listing them again."""
    monkeypatch.setattr(driver, "find_device", lambda wanted: cpu_device)
    return cpu_device


@pytest.fixture
def script(scratch):
    """Makes a check that adds each module to the file `seen`, and has its text in $m."""

    def make(body='grep -q bug "$1"'):
        path = scratch.parent / "my check.sh"
        write_script(path, f'm=$(cat "$1"); echo "$m" >> seen\n{body}')
        return ScriptCheck.parse(path.name)

    return make
