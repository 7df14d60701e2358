"""The reasons that are given for a run which leaves nothing to compare."""

import pytest

from spirv_execution.interpreter import interpret
from spirv_execution.interpreter.tracing.uncompared import why_open, why_unwritten
from tests.support.interpreting import compute

pytestmark = pytest.mark.needs("glslangValidator")


def test_the_first_open_value_that_reaches_an_output_is_named():
    body = """float x = float(i[0]), unused = cos(x), kept = sin(x);
        if (i[0] < 0) kept = unused;
        f[0] = kept * 2.0;"""
    execution = interpret(compute(body, i=[1000]), trace=True)
    assert " Sin " in why_open(execution.coverage, execution.trace)


def test_the_branch_that_keeps_a_store_from_running_is_named():
    execution = interpret(compute("if (i[0] < 0) i[1] = 1;", i=[1]))
    assert "since `OpBranchConditional" in why_unwritten(execution.coverage)
