"""Amber tests from the command line."""

from pathlib import Path

import pytest

from tests.support.amber import ADD_ONE
from tests.support.checks import write_script
from tests.support.commands import shrink

pytestmark = [pytest.mark.needs("spirv-val", "spirv-dis"), pytest.mark.usefixtures("scratch")]


@pytest.mark.parametrize(("value", "status", "word"), [(42, 0, "passed"), (43, 1, "failed")])
def test_the_status_says_whether_each_expect_holds(value, status, word):
    Path("test.amber").write_text(ADD_ONE.replace("EQ 42", f"EQ {value}"))
    ran = shrink("run", "test.amber")
    assert (ran.status, ran.out.splitlines()[-1].partition(":")[0]) == (status, word)


def test_a_tools_wrong_result_is_reduced_to_a_test_that_passes_without_the_tool():
    Path("test.amber").write_text(ADD_ONE)
    faulty = 'spirv-dis "$1" | sed s/OpIAdd/OpISub/ | spirv-as --target-env spv1.0 -o "$2" -'
    write_script(Path("tool.sh"), faulty)
    ran = shrink("--through", "./tool.sh {} {out}", "test.amber", "-o", "out", "-j1")
    assert ran.status == 0, ran.err
    reduced = Path("out/variant.amber").read_text()
    assert shrink("run", "out/variant.amber").status == 0
    Path("wrong.amber").write_text(reduced.replace("OpIAdd", "OpISub"))
    assert shrink("run", "wrong.amber").status == 1
