import pytest

from spirv_reducer.module import PASSES
from tests.support.module_validity import survey


@pytest.mark.needs("spirv-val", "glslangValidator")
def test_nearly_all_candidates_of_all_passes_are_valid():
    found = survey(range(40))
    assert found.errors == 0
    assert found.candidates > 500
    assert len(found.complaints) <= found.candidates // 100, found.complaints
    assert set(found.passes) >= {each.name for each in PASSES} - {"required"}
