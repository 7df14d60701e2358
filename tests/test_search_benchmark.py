"""The stored figures of the search's benchmark hold only while its seeds make the same programs."""

from benchmarks.search.cases import digest_of, load_cases, recipe_of


def test_the_seeds_still_make_the_programs_that_the_references_reduced():
    short = [case for case in load_cases() if recipe_of(case.seed).steps <= 120]
    sample = short[::5]
    assert len(sample) >= 5
    assert [digest_of(recipe_of(c.seed).make()) for c in sample] == [c.digest for c in sample]
