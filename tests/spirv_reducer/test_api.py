import doctest
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spirv_reducer
from tests.support.commands import ROOT, has_bug, summary_of, write_case

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.fixture
def case():
    return spirv_reducer.load(write_case())


def test_the_examples_in_the_manual_run():
    shutil.copytree(ROOT / "bugs/quick-start", "bugs/quick-start")
    failed, attempted = doctest.testfile(str(ROOT / "docs/api.md"), module_relative=False)
    assert failed == 0 < attempted


def test_each_public_name_exists_and_is_in_the_manual():
    manual = (ROOT / "docs/api.md").read_text()
    for name in spirv_reducer.__all__:
        assert getattr(spirv_reducer, name).__name__ == name
        assert f"`{name}" in manual
    assert not hasattr(spirv_reducer, "load_case")


def test_importing_the_package_loads_none_of_its_dependencies():
    source = "import sys, spirv_reducer; sys.exit('attrs' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", source], check=False).returncode == 0


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_reduction_counts_its_checks_and_writes_nothing_unasked(case, scratch, jobs):
    before, seen = set(Path().iterdir()), []
    result = spirv_reducer.reduce(case, lambda m: seen.append(m) or has_bug(m), jobs=jobs)
    assert (result.kinds, result.minimal) == (("add_constant_scalar",) * 2, True)
    assert result.checks == len(seen)
    assert set(Path().iterdir()) == before
    assert not list(scratch.iterdir())


def test_a_spent_budget_returns_the_best_so_far(case):
    result = spirv_reducer.reduce(case, has_bug, max_checks=4)
    assert (result.checks, result.minimal, has_bug(result.module)) == (4, False, True)
    with pytest.raises(ValueError, match="1 or more"):
        spirv_reducer.reduce(case, has_bug, max_checks=0)


def test_a_bare_module_is_its_own_variant_and_is_reduced_itself(case):
    Path("crash.spv").write_bytes(spirv_reducer.replay(case))
    bare = spirv_reducer.load("crash.spv")
    assert spirv_reducer.replay(bare) == spirv_reducer.replay(case)
    result = spirv_reducer.reduce(bare, has_bug, validate=False)
    assert (result.kinds, has_bug(result.module), b"w0" in result.module) == ((), True, False)


@pytest.mark.parametrize("jobs", [1, 3])
def test_what_the_check_raises_ends_the_reduction_and_keeps_its_gains(case, jobs):
    def check(module):
        if has_bug(module) and module.count(b"w0") < 4:
            raise ZeroDivisionError
        return has_bug(module)

    with pytest.raises(ZeroDivisionError):
        spirv_reducer.reduce(case, check, output="out", jobs=jobs)
    assert has_bug(spirv_reducer.replay(spirv_reducer.load("out")))


def test_errors_have_public_types(case):
    with pytest.raises(spirv_reducer.OriginalInterestingError):
        spirv_reducer.reduce(case, lambda module: True)
    with pytest.raises(spirv_reducer.ShrinkError, match=r"none\.facts: cannot read it"):
        spirv_reducer.load("seq.pb", original="original.spv", facts="none.facts")


def test_modules_and_recordings_load_from_bytes(case):
    recording, original = Path("seq.pb").read_bytes(), Path("original.spv").read_bytes()
    variant = spirv_reducer.replay(case)
    for given in (original, "original.spv"):
        assert spirv_reducer.replay(spirv_reducer.load(recording, original=given)) == variant
    result = spirv_reducer.reduce(spirv_reducer.load(variant), has_bug, output="out")
    assert has_bug(result.module)
    assert len(result.module) < len(variant)
    with pytest.raises(spirv_reducer.ShrinkError):
        spirv_reducer.load(recording)


@pytest.mark.parametrize("jobs", [1, 3])
def test_ctrl_c_leaves_a_stopped_result_with_its_report(case, jobs):
    def check(module):
        if has_bug(module) and module.count(b"w0") < 4:
            raise KeyboardInterrupt
        return has_bug(module)

    with pytest.raises(KeyboardInterrupt):
        spirv_reducer.reduce(case, check, output="out", jobs=jobs)
    assert summary_of("out")["state"] == "stopped"
    assert "Not minimal" in Path("out/report.md").read_text()
