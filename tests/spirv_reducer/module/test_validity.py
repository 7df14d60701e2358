import pytest

from spirv_reducer.module.schedule import FOR_A_CRASH
from tests.support.module_validity import survey, survey_each_pass
from tests.support.modules import names_in

pytestmark = pytest.mark.needs("spirv-val", "glslangValidator")


def test_all_candidates_are_valid():
    surveys = survey(range(40)), survey_each_pass()
    for found in surveys:
        assert found.errors == 0
        assert found.candidates > 100
        assert found.complaints == []
    exercised = {name for found in surveys for name in found.passes}
    # Few bugs leave these anything to do. The tests of leftovers and rewrites validate theirs.
    rare = {"enter", "sources", "sinks", "shortcuts", "revisit"}
    assert exercised - rare == set(names_in(FOR_A_CRASH)) - rare - {"required"}
