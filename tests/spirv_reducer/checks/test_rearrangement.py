"""A float is blamed only if no legal rearrangement explains it."""

import json
from contextlib import nullcontext
from pathlib import Path

import attrs
import pytest

from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import interpret
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.building import build_check
from spirv_reducer.errors import NotInterestingError
from spirv_reducer.hunting.tester import open_tester
from spirv_reducer.options import Options
from spirv_reducer.targets import driver
from spirv_reducer.targets.target import Produced
from tests.support.checks import started, write_script
from tests.support.commands import shrink
from tests.support.glsl import compute

pytestmark = [
    pytest.mark.needs("glslangValidator", "spirv-val"),
    pytest.mark.usefixtures("scratch"),
]

FLOATS = "layout(binding = 0) buffer Data { float x, y, r; int n; };"
CLOCK = f"#extension GL_ARB_shader_clock : require\n{FLOATS}"
UNKNOWN = "n = int(clock2x32ARB().x) * n; r = x * 2.0;"
TOOL = "./tool.sh {} {out}"
EXPLAINED = "a legal rearrangement of floats may explain"
THIRD, NEARLY = "r = x * 0.333;", "r = x * 0.334;"


def module(body):
    return compute(body, FLOATS)


def inputs(*values):
    document = {"version": 1, "fill": 0, "buffers": [{"binding": 0, "values": values}]}
    Path("inputs.json").write_text(json.dumps(document))
    return Path("inputs.json")


def tool(body, strict=None):
    """It gives `body`. For a module with NoContraction it gives `strict`, or changes nothing."""
    Path("usual.spv").write_bytes(module(body))
    Path("strict.spv").write_bytes(without_contraction(module(strict or "")))
    has_it = 'spirv-dis "$1" | grep -q NoContraction'
    other = "strict.spv" if strict else '"$1"'
    write_script(Path("tool.sh"), f'if {has_it}; then cp {other} "$2"; else cp usual.spv "$2"; fi')


def verdict(body, *values, **options):
    """The signature of the failure, or else why there is none."""
    check = build_check(Options(inputs=inputs(*values), **(options or {"through": TOOL})))
    try:
        with started(check, module(body), validate=True):
            assert list(check.caveats()) == []
            return check.failure.signature
    except NotInterestingError as refusal:
        return str(refusal)


def test_a_small_error_is_a_fault_only_if_it_stays():
    tool(NEARLY)
    assert EXPLAINED in verdict(THIRD, 3)
    tool(NEARLY, NEARLY)
    assert verdict(THIRD, 3) == "wrong result"
    tool(NEARLY, f"{THIRD} n = 1;")
    assert EXPLAINED in verdict(THIRD, 3)


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("r = (y - x) * 1e-9;", "r = (x - y) * 1e-9;"),
        ("r = x * 1e-9;", "r = x * 2e-9;"),
        ("r = x * 0.0;", "r = x / 0.0;"),
        ("r = x * 2.0;", "r = (x - x) / (y - y);"),
        ("r = x + 7.0;", "r = sin(x + 7.0);"),
        ("n = int(x * 2.0 < y);", "n = int(x * 2.0 > y);"),
    ],
)
def test_a_value_that_is_far_off_is_a_fault_even_if_it_goes(written, given):
    tool(given)
    assert verdict(written, 3, 5) == "wrong result"


@pytest.mark.parametrize(
    ("written", "given", "values"),
    [
        ("r = sqrt(x) * sqrt(y);", "r = sqrt(x * y);", (1e-30, 1e-30)),
        ("r = exp(x - y);", "r = exp(x) / exp(y);", (100, 100)),
        ("n = int(sqrt(x) < y * 2.0);", "n = int(x < y * y * 4.0);", (0, 1e-30)),
        ("n = int(exp(x - y) * 0.5);", "n = int(exp(x) / exp(y) * 0.5);", (100, 100)),
    ],
)
def test_a_rearrangement_that_the_bounds_miss_is_not_blamed(written, given, values):
    tool(given)
    assert EXPLAINED in verdict(written, *values)
    tool(given, given)
    assert verdict(written, *values).startswith(("wrong result", "undefined output"))


def test_a_value_that_is_not_compared_proves_nothing_inside_the_bounds():
    tool("r = sin(x + 6.2831853);", "r = sin(x + 6.2831853);")
    assert "no failure" in verdict("r = sin(x);", 1)


def test_a_module_that_has_no_contraction_gets_no_second_run():
    Path("usual.spv").write_bytes(module(NEARLY))
    counting = "echo >> runs; cp usual.spv {out} # {}"
    assert verdict("precise float p = x * 0.333; r = p;", 3, through=counting) == "wrong result"
    assert Path("runs").read_text() == "\n"


def test_a_candidate_passes_the_same_test_as_the_start():
    tool(NEARLY, NEARLY)
    check = build_check(Options(through=TOOL, inputs=inputs(3)))
    with started(check, module(THIRD), validate=True) as oracle:
        assert oracle.ask(module("r = x * 0.332;"))
        tool(NEARLY)
        assert not oracle.ask(module("r = x * 0.331;"))


def test_a_hunt_agrees():
    with open_tester(Options(through=TOOL)) as tester:
        tool(NEARLY)
        assert EXPLAINED in tester.attempt(Case(module(THIRD)), 0).summary
        tool(NEARLY, NEARLY)
        assert tester.attempt(Case(module(THIRD)), 0).signature == "wrong result"


@pytest.fixture
def faults(cpu_device, monkeypatch):
    """By a device's name and a module, the module that it runs instead."""
    planted = {}

    def run(self, trial, planned):
        swapped = plan_for(planted.get((self.name, planned.plan.code), planned.plan.code), Feed({}))
        plan = swapped.plan._replace(resources=planned.plan.resources)
        outputs = interpret(attrs.evolve(swapped, plan=plan)).outputs
        return Produced([each.output for each in outputs])

    monkeypatch.setattr(driver.Driver, "run", run)
    monkeypatch.setattr(driver, "find_device", lambda name: cpu_device._replace(name=name or "A"))
    return planted


def swap(device, usual, instead, strict):
    """The device runs `instead` for `usual`, and `strict` for that with NoContraction."""
    return {(device, usual): module(instead), (device, without_contraction(usual)): module(strict)}


@pytest.mark.parametrize("stays", [False, True])
def test_a_driver_gets_the_second_run_in_a_check_and_in_shrink_run(faults, stays):
    faults |= swap("A", module(THIRD), NEARLY, NEARLY if stays else THIRD)
    assert ("wrong result" if stays else EXPLAINED) in verdict(THIRD, 3, vulkan=True)
    Path("third.spv").write_bytes(module(THIRD))
    ran = shrink("run", "third.spv", "--vulkan", "--expect", "third.spv")
    assert (ran.status, EXPLAINED in ran.err) == (stays, not stays)


def test_a_second_driver_is_not_called_wrong_for_a_rearrangement(faults):
    faults |= swap("B", module(THIRD), NEARLY, THIRD)
    assert "no difference" in verdict(THIRD, 3, vulkan=True, against="B")
    faults |= swap("A", module(THIRD), NEARLY, NEARLY) | swap("B", module(THIRD), NEARLY, NEARLY)
    assert "both devices are wrong" in verdict(THIRD, 3, vulkan=True, against="B")


@pytest.mark.parametrize("stays", [False, True])
def test_without_bounds_any_difference_between_drivers_gets_the_second_run(faults, stays):
    start = compute(UNKNOWN, CLOCK)
    faults |= swap("A", start, "r = 9.0;", "r = 9.0;" if stays else "r = 6.0;")
    faults |= swap("B", start, "r = 6.0;", "r = 6.0;")
    check = build_check(Options(vulkan=True, against="B"))
    refusal = nullcontext() if stays else pytest.raises(NotInterestingError, match=EXPLAINED)
    with refusal, started(check, start):
        assert check.failure.culprit == "unknown"


@pytest.mark.parametrize("stays", [False, True])
def test_a_variant_and_its_original_both_get_the_second_run(faults, stays):
    original, variant = (compute(f"{UNKNOWN} {each}", CLOCK) for each in ("", "r += y * 0.0;"))
    faults |= swap("A", original, "r = 6.0;", "r = 7.0;")
    faults |= swap("A", variant, "r = 9.0;", "r = 9.0;" if stays else "r = 7.0;")
    check = build_check(Options(vulkan=True))
    refusal = nullcontext() if stays else pytest.raises(NotInterestingError, match=EXPLAINED)
    with refusal, started(check, variant, original):
        assert check.failure.reference == "original"


def test_two_modules_differ_unless_the_error_is_slight_and_may_be_a_rearrangement():
    def status(written, given):
        Path("a.spv").write_bytes(written)
        Path("b.spv").write_bytes(module(given))
        return shrink("run", "b.spv", "--expect", "a.spv", "--inputs", inputs(1)).status

    third, slight = module("r = x / 3.0;"), "r = x * 0.3333337;"
    assert (status(third, NEARLY), status(third, slight)) == (1, 0)
    assert status(without_contraction(third), slight) == 1


def test_an_infinity_is_printed_by_name():
    Path("a.spv").write_bytes(module("r = x * 0.0;"))
    Path("b.spv").write_bytes(module("r = x / 0.0;"))
    ran = shrink("run", "b.spv", "--expect", "a.spv", "--inputs", inputs(-1))
    assert "value 2 is -inf, not" in ran.err
