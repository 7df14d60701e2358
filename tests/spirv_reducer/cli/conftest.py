import pytest

from tests.support.commands import write_case, write_check


@pytest.fixture(autouse=True)
def case(scratch):
    """Each test starts in a folder that holds seq.pb, original.spv and check.sh."""
    write_case()
    write_check()
