"""The stored cases of the search's benchmark."""

import pytest

from benchmarks.search.cases import ARCHIVE, all_cases, benchmark_cases
from benchmarks.search.faults import FOR_LEARNING, REPORTING
from tests.support.stored import files_in


def test_the_recordings_still_give_the_variants_that_the_references_reduced():
    sample = [case for case in benchmark_cases() if case.steps <= 130][::5]
    assert {case.shader is None for case in sample} == {True, False}
    assert [len(case.load().steps) for case in sample] == [case.steps for case in sample]
    sample[0].digest = "0" * 12
    with pytest.raises(SystemExit, match="another variant"):
        sample[0].load()


def test_the_archive_holds_what_the_index_names_and_no_more():
    cases = all_cases()
    named = {f"{c.seed}.pb" for c in cases} | {f"{c.seed}.spv" for c in cases if not c.shader}
    assert files_in(ARCHIVE).keys() == named


def test_the_priors_learn_from_no_fault_that_is_reported():
    reported = {case.fault.cause for case in all_cases() if case.fault.part == REPORTING}
    learned = {case.fault for case in all_cases() if case.is_only_for_learning}
    assert learned <= set(FOR_LEARNING)
    assert reported.isdisjoint(fault.cause for fault in FOR_LEARNING)
