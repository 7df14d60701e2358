"""The maintainers' page and `--list-passes` say what the schedules do."""

import pytest

from spirv_reducer.module import PASSES, SCHEDULES, describe_passes
from spirv_reducer.module.escapes import Escape
from tests.support.commands import ROOT

PAGE = ROOT / "docs/internals/passes.md"


def names(passes):
    return ", ".join(f"`{each.name}`" for each in passes)


def setting(name, value):
    if isinstance(value, tuple):
        return f"`{name}`: {names(value)}"
    return f"`{name}`" if value is True else f"`{name}={value}`"


def table_of(phases):
    rows = ["| Phase | Passes | Tidying | Settings |", "|---|---|---|---|"]
    for number, phase in enumerate(phases, 1):
        settings = ", ".join(
            setting(name, value) for name, value in list(phase._asdict().items())[2:] if value
        )
        rows.append(f"| {number} | {names(phase.passes)} | {names(phase.tidying)} | {settings} |")
    return "\n".join(rows)


def rows_of_escapes():
    return "\n".join(f"| `{each.name}` | {each.budget} | {each.reason} |" for each in Escape)


@pytest.mark.parametrize("name", SCHEDULES)
def test_the_page_has_each_schedule(name):
    assert f"### For a {name}\n\n{table_of(SCHEDULES[name])}\n\n" in PAGE.read_text()


def test_the_page_has_each_escape():
    assert f"---|\n{rows_of_escapes()}\n\n" in PAGE.read_text()


def test_each_pass_is_listed_once_with_its_schedules():
    lines = {line.split()[0]: line for line in describe_passes()}
    assert len(lines) == len(describe_passes()) == len(PASSES)
    assert lines["renumber"].endswith("number the ids from 1, in order (crash, wrong result)")
    assert lines["code"].endswith("(crash)")
    assert lines["slice"].endswith("(wrong result)")


def test_passes_that_share_a_name_are_described_alike():
    descriptions = {each.name: each.description for each in PASSES}
    for phase in (phase for phases in SCHEDULES.values() for phase in phases):
        for each in (*phase.passes, *phase.tidying):
            assert each.description == descriptions[each.name]
