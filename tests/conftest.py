import importlib.util
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
pytest.register_assert_rewrite("tests.support")


def pytest_runtest_setup(item):
    """Skip a test whose tools are missing, except in CI, where that is a failure."""
    for marker in item.iter_markers("needs"):
        for tool in marker.args:
            if not (shutil.which(tool) or importlib.util.find_spec(tool)):
                stop = pytest.fail if os.environ.get("CI") else pytest.skip
                stop(f"needs {tool}: see 'Tests' in the README")
