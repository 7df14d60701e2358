import pytest

from spirv_reducer.oracle import ScriptCheck
from tests.support.checks import write_script


@pytest.fixture
def script(scratch):
    """Makes a check that adds each module to the file `seen`, and has its text in $m."""

    def make(body='grep -q bug "$1"'):
        path = scratch.parent / "my check.sh"
        write_script(path, f'm=$(cat "$1"); echo "$m" >> seen\n{body}')
        return ScriptCheck.parse(path.name)

    return make
