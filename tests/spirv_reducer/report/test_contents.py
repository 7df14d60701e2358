"""What a report says of real recordings, however far they are from minimal."""

from xml.etree import ElementTree

import pytest

from spirv_ir import from_binary
from spirv_reducer.case.loading import load_case
from spirv_reducer.case.variant import Variant
from spirv_reducer.report.changes import Changes
from spirv_reducer.report.chart import step_chart
from spirv_reducer.report.reduction import render
from spirv_reducer.results.summary import Size, State, Summary
from spirv_reducer.sequence.candidates import Candidates
from tests.support.commands import ORIGINAL, ROOT, STEPS, write_case

BUGS = sorted(path.parent for path in ROOT.glob("bugs/*/seq.pb"))


def words(instructions):
    return [list(each.encode()) for each in instructions]


def stopped_at(case, variant):
    summary = Summary(start=Size.of(variant), result=Size.of(variant), state=State.STOPPED)
    return render(case, variant, None, summary)


@pytest.mark.parametrize("folder", BUGS, ids=lambda folder: folder.name)
def test_the_diff_holds_both_modules_and_blames_each_change(folder):
    case = load_case(folder)
    variant = Candidates(case.replayer()).build(case.steps[:100])
    lines = Changes(case, variant.steps).lines
    for other_sign, binary in (("+", case.module), ("-", variant.binary)):
        side = (line.instruction for line in lines if line.sign != other_sign)
        assert words(side) == words(from_binary(binary).walk())
    assert all(bool(line.steps) == (line.sign != " ") for line in lines)
    assert b"Not minimal" in stopped_at(case, variant)["report.md"]


def test_each_line_has_the_step_that_made_it(tmp_path):
    lines = Changes(load_case(write_case(tmp_path)), STEPS).lines
    made = {line.instruction.result_id: line.steps for line in lines if line.sign == "+"}
    assert made == {step.fresh_id: (index,) for index, step in enumerate(STEPS)}


@pytest.mark.parametrize("name", ["core-cross-loop-assert-2", "opt-index-type"])
def test_the_report_of_a_huge_variant_is_bounded_and_says_what_it_omits(name):
    case = load_case(ROOT / "bugs" / name)
    files = stopped_at(case, Candidates(case.replayer()).build(case.steps))
    assert max(map(len, files.values())) < 250_000
    assert b"more steps" in files["report.md"]


def test_a_bare_module_that_was_not_reduced_is_not_disclosed(tmp_path):
    (tmp_path / "secret.spv").write_bytes(ORIGINAL)
    files = stopped_at(load_case(tmp_path / "secret.spv"), Variant(ORIGINAL))
    assert not any(b"OpEntryPoint" in data for data in files.values())


@pytest.mark.parametrize(
    "points", [[], [(1, 0)], [(1, 5000), (9, 0)], [(n, 100_000 - n) for n in range(100_000)]]
)
def test_a_chart_of_any_history_is_small_and_well_formed(points):
    chart = step_chart({"<size>": points}, "checks", "size")
    assert len(chart) < 10_000
    assert "<size>" in ElementTree.fromstring(chart).itertext()
