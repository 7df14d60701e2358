import pytest

from spirv_reducer.module.schedule import PASSES
from tests.support.module_validity import survey, survey_each_pass

pytestmark = pytest.mark.needs("spirv-val", "glslangValidator")


def test_all_candidates_are_valid():
    surveys = survey(range(40)), survey_each_pass()
    for found in surveys:
        assert found.errors == 0
        assert found.candidates > 100
        assert found.complaints == []
    exercised = {name for found in surveys for name in found.passes}
    # Few bugs leave these anything to do. test_leftovers.py validates their candidates.
    rare = {"enter", "sources", "revisit"}
    assert exercised - rare == {each.name for each in PASSES} - rare - {"required"}
