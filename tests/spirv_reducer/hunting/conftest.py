import pytest

from spirv_reducer.hunting import programs


@pytest.fixture(autouse=True)
def _small_programs(monkeypatch):
    monkeypatch.setattr(programs, "_SIZES", (100,))
    monkeypatch.setattr(programs, "_RARE_SIZES", ())
    monkeypatch.setattr(programs, "_STEPS", (10,))
