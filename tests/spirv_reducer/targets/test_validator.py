import math
import struct
from pathlib import Path

import pytest

from spirv_reducer.checks.outcome import Verdict
from spirv_reducer.checks.script import FunctionCheck
from spirv_reducer.engine import oracle as oracle_module
from spirv_reducer.errors import UsageError
from spirv_reducer.targets.validator import Validator
from tests.support.checks import started, write_script
from tests.support.tools import use_current_spirv_tools

pytestmark = [pytest.mark.needs("spirv-val"), pytest.mark.usefixtures("scratch")]

MODULE = (Path(__file__).parents[3] / "bugs/opt-index-type/original.spv").read_bytes()
LARGE_BOUND = MODULE[:12] + struct.pack("<I", 5000) + MODULE[16:]


def recording_check():
    seen = []
    return seen, FunctionCheck(lambda module: seen.append(module) is None, version="1")


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_invalid_candidate_is_refused_without_a_check(jobs):
    seen, check = recording_check()
    with started(check, MODULE, validate=True, jobs=jobs) as oracle:
        assert not oracle.ask(MODULE[:-4])
        assert "OpFunctionEnd" in oracle.outcome(MODULE[:-4]).output
        assert oracle.statistics.invalid == 1
    assert seen == [MODULE]


def test_validating_beside_the_check_wastes_at_most_one_and_accepts_nothing_invalid(monkeypatch):
    seen, check = recording_check()
    check.one_job = False
    monkeypatch.setattr(oracle_module, "QUICK_CHECK_SECONDS", math.inf)
    settings = {"validate": True, "log": Path("log")}
    with started(check, MODULE, **settings) as oracle:
        assert oracle.ask(LARGE_BOUND)
        assert not oracle.ask(MODULE[:-4])
        assert not oracle.ask(MODULE[:-8])
        assert oracle.outcome(MODULE[:-4]).verdict is Verdict.INVALID
    with started(check, MODULE, **settings) as oracle:
        assert not oracle.ask(MODULE[:-4])
        assert not oracle.ask(MODULE[:-12])
        assert oracle.statistics.earlier_checks == len(seen)
    assert seen == [MODULE, LARGE_BOUND, MODULE[:-4]]


@pytest.mark.parametrize(("one_job", "quick"), [(True, math.inf), (False, 0)])
def test_a_device_or_a_slow_check_never_gets_an_invalid_candidate(monkeypatch, one_job, quick):
    seen, check = recording_check()
    check.one_job = one_job
    monkeypatch.setattr(oracle_module, "QUICK_CHECK_SECONDS", quick)
    with started(check, MODULE, validate=True) as oracle:
        assert not oracle.ask(MODULE[:-4])
    assert seen == [MODULE]


def test_flags_reach_the_validator():
    flags = ("--max-id-bound", "4000")
    with started(recording_check()[1], MODULE, validate=True, validator_flags=flags) as oracle:
        assert not oracle.ask(LARGE_BOUND)
    assert Validator.find()(LARGE_BOUND) is None
    assert "bound" in Validator.find(flags)(LARGE_BOUND)


def test_an_invalid_start_is_refused_unless_validation_is_off():
    check = recording_check()[1]
    with pytest.raises(UsageError, match="--no-validate"), started(check, validate=True):
        pass
    with started(check, validate=False) as oracle:
        assert oracle.ask(MODULE[:-4])


def test_the_validator_is_optional(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with started(recording_check()[1], validate=True) as oracle:
        assert oracle.ask(MODULE[:-4])


@pytest.mark.parametrize("current", [False, True])
@pytest.mark.parametrize("flags", [("--target-env", "vulkan9.9"), ("--no-such-flag",)])
def test_flags_that_the_validator_lacks_are_not_the_modules_fault(monkeypatch, flags, current):
    if current:
        use_current_spirv_tools(monkeypatch)
    with (
        pytest.raises(UsageError, match=r"spirv-val \(SPIRV-Tools .* cannot run with these flags"),
        started(recording_check()[1], MODULE, validate=True, validator_flags=flags),
    ):
        pass


def test_a_validator_that_cannot_start_is_not_the_modules_fault(monkeypatch):
    write_script(Path("spirv-val"), "echo 'error while loading shared libraries' >&2; exit 127")
    monkeypatch.setenv("PATH", str(Path.cwd()))
    with (
        pytest.raises(UsageError, match=r"(?s)cannot run: .*shared libraries"),
        started(recording_check()[1], MODULE, validate=True),
    ):
        pass


def test_a_rejection_names_the_version_and_suggests_a_newer_one_first():
    with (
        pytest.raises(UsageError, match=r"(?s)SPIRV-Tools v?20.*a newer spirv-val.*--no-validate"),
        started(recording_check()[1], MODULE[:-4], validate=True),
    ):
        pass


def test_a_device_newer_than_the_validator_gets_its_newest_version():
    assert Validator.find().for_vulkan("vulkan1.9", ())(MODULE) is None
    assert Validator.find().for_vulkan("vulkan1.1", ()).words[-1] == "vulkan1.1"
    chosen = Validator.find(("--target-env", "vulkan1.0")).for_vulkan("vulkan1.2", ())
    assert chosen.words[-1] == "vulkan1.0"
