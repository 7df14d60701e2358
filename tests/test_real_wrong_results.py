"""Miscompiled shaders in bugs/, each reduced by one command. They need Debian 12's tools."""

import pytest

from spirv_ir import count_instructions
from tests.support.commands import shrink, summary_of
from tests.support.wrong_results import CASES, flaws_of, reduce_case, small_form

# Upper bounds on checks and instructions. The slower cases are in benchmarks/wrong_results.py.
BOUNDS = {
    "opt-hoisted-load": (25, 40),
    "opt-negated-division": (35, 28),
    "opt-partial-unroll": (35, 42),
}


@pytest.mark.needs("spirv-val", "spirv-opt", "vulkan")
@pytest.mark.parametrize("name", BOUNDS)
def test_the_result_is_small_and_true(tmp_path, name):
    checks = reduce_case(CASES[name], tmp_path)
    instructions = count_instructions((tmp_path / "variant.spv").read_bytes())
    most_checks, most_instructions = BOUNDS[name]
    assert checks <= most_checks
    assert instructions <= most_instructions <= small_form(CASES[name])
    assert flaws_of(CASES[name], tmp_path) == []


@pytest.mark.needs("spirv-val", "spirv-opt")
def test_a_resumed_run_with_more_jobs_gives_the_same_result(tmp_path):
    case, whole, parts = CASES["opt-hoisted-load"], tmp_path / "whole", tmp_path / "parts"
    reduce_case(case, whole)
    words = ("--through", f"{case / 'tool.sh'} {{}} {{out}}", case / "shader.spv", "-o", parts)
    shrink(*words, "--max-checks", 9)
    assert summary_of(parts)["result"] != summary_of(whole)["result"]
    assert shrink(*words, "-j", 2).status == 0
    for name in ("variant.spv", "inputs.json"):
        assert (parts / name).read_bytes() == (whole / name).read_bytes()
