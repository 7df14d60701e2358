import importlib.util
import shutil

import pytest
from hypothesis import HealthCheck, settings

from spirv_reducer.engine import flakiness

pytest.register_assert_rewrite("tests.support")

from tests.support.tools import missing  # noqa: E402 (after the line above, to be rewritten)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_lines_for_silence(monkeypatch):
    """What a command writes must not depend on how busy the machine is."""
    monkeypatch.setattr("spirv_reducer.cli.display.notices.LONGEST_SILENCE", 3600)


def pytest_runtest_setup(item):
    """Skip a test whose tools are missing, except in CI, where that is a failure."""
    for marker in item.iter_markers("needs"):
        for tool in marker.args:
            if not (shutil.which(tool) or importlib.util.find_spec(tool)):
                missing(tool)


@pytest.fixture(autouse=True)
def slow_check_repeats(monkeypatch):
    """Counts of checks must not depend on the machine's speed, so checks count as slow."""
    monkeypatch.setattr(flakiness, "SECONDS_FOR_REPEATS", 0.0)
