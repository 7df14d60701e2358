"""Who is blamed for a wrong result on a driver. A planted driver swaps one module for another."""

import re
import threading
from pathlib import Path

import attrs
import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.outputs import outputs_in
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import interpret
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.building import build_check
from spirv_reducer.errors import NotInterestingError, UndefinedError, UsageError
from spirv_reducer.options import Options
from spirv_reducer.targets import driver
from spirv_reducer.targets.target import Compiled, Crashed, Phase, Produced
from tests.support.checks import started
from tests.support.glsl import compute, write_inputs
from tests.support.tools import icd_file

pytestmark = [pytest.mark.needs("vulkan", "glslangValidator"), pytest.mark.usefixtures("scratch")]

CLOCK = "#extension GL_ARB_shader_clock : require\nlayout(binding = 0) buffer D { int data[4]; };"
FLOATS = "layout(binding = 0) buffer Data { float data[4]; };"


@pytest.fixture
def faults(cpu_device, monkeypatch):
    """By a device's name and a module, the module that it runs instead, or how it fails."""
    planted = {}

    def run(self, trial, planned):
        if not planned.plan.runs:
            return Compiled()
        instead = planted.get((self.device.name, planned.plan.code), planned.plan.code)
        if isinstance(instead, str):
            return Crashed(instead, Phase.RUNNING)
        swapped = plan_for(instead, Feed({}))
        plan = swapped.plan._replace(resources=planned.plan.resources)
        outputs = interpret(attrs.evolve(swapped, plan=plan)).outputs
        contents = {each.name: each.output.data for each in outputs}
        return Produced(outputs_in(planned, contents))

    monkeypatch.setattr(driver.Driver, "run", run)
    monkeypatch.setattr(driver, "find_device", lambda name: cpu_device._replace(name=name or "A"))
    return planted


def on_driver(start, original=None, log=None, device=None, other_devices=(), **options):
    devices = (device or "A", *other_devices) if device or other_devices else ()
    check = build_check(Options(vulkan=True, devices=devices, **options))
    return started(check, start, original, log=log, jobs=None)


def refusal_of(start, original=None, **choice):
    with pytest.raises(NotInterestingError) as refused, on_driver(start, original, **choice):
        pass
    return str(refused.value)


def storing(value):
    return compute(f"data[1] = {value};")


def test_a_real_driver_that_is_right_is_said_to_be_compared():
    message = refusal_of(storing("2 * data[0]"), device=str(icd_file("debian-lavapipe")))
    assert (
        "no difference from the interpreter in 2 values of the 2 that the shader wrote on 2 sets"
        in message
    )


def test_a_wrong_value_is_kept_and_a_crash_is_another_failure(faults):
    undefined = compute("int x; data[1] = x;")
    faults |= {("A", storing(1)): storing(2), ("A", storing(3)): "SIGSEGV while running"}
    faults |= {("A", storing(4)): storing(5), ("A", undefined): storing(5)}
    with on_driver(storing(1)) as oracle:
        assert (oracle.check.describe(), oracle.check.keeps_defined) == ("wrong result on A", True)
        answers = [oracle.ask(each) for each in (storing(2), storing(3), storing(4), undefined)]
        assert answers == [False, False, True, False]
        assert "--expect variant.spv" in oracle.check.command_for(Path("variant.spv"))


def test_an_undefined_module_is_not_run_so_its_crash_blames_nobody(faults):
    start = compute("int few[2]; data[1] = few[data[0]];")
    faults["A", start] = "SIGSEGV while running"
    with (
        pytest.raises(UndefinedError, match="out of bounds"),
        on_driver(start, inputs=write_inputs(Path())),
    ):
        pass


def test_a_crash_that_the_default_inputs_cause_is_no_failure(lavapipe):
    declarations = "layout(binding = 0) buffer Data { int data[4]; }; shared int few[4];"
    loop = "for (int i = 0; i < 500; i++) data[1] += few[(i * data[0]) << 16];"
    message = refusal_of(compute(f"few[0] = 1; {loop}", declarations))
    assert "no difference from the interpreter" in message
    assert "The default inputs were replaced" in message


@pytest.mark.parametrize(
    ("failure", "body"),
    [("hang", "while (data[0] > 0) data[1]++;"), ("SIGSEGV", "data[data[0]]++;")],
)
def test_a_failure_of_a_defined_module_does_not_slide_into_an_undefined_one(faults, failure, body):
    undefined = compute(body)
    faults |= {
        ("A", each): f"{failure} while running" for each in (storing(1), storing(2), undefined)
    }
    with on_driver(storing(1)) as oracle:
        assert (oracle.ask(storing(2)), oracle.ask(undefined)) == (True, False)


class TestSeveralDevices:
    def test_each_worker_has_its_own_and_the_first_confirms(self, faults, monkeypatch):
        faults |= {(name, storing(n)): storing(0) for name in "AB" for n in (1, 2, 3)}
        with on_driver(storing(1), other_devices=("B",)) as oracle:
            assert oracle.statistics.checks == 2
            both, used, run_module = threading.Barrier(2, timeout=30), [], driver.Driver.run

            def beside_the_other(self, trial, planned):
                used.append((trial.environment["SHRINK_WORKER"], self.name))
                if len(used) <= 2:
                    both.wait()
                return run_module(self, trial, planned)

            monkeypatch.setattr(driver.Driver, "run", beside_the_other)
            assert oracle.ask(storing(2), [storing(3)])
            assert oracle.ask(storing(3))
            assert oracle.confirm(storing(3))
        assert (sorted(used[:2]), used[2:]) == ([("0", "A"), ("1", "B")], [("0", "A")])

    @pytest.mark.parametrize(
        ("on_b", "problem"),
        [(None, "not interesting on"), ("SIGSEGV while running", "fails in another way on")],
    )
    def test_one_without_the_same_failure_is_refused(self, faults, on_b, problem):
        faults |= {("A", storing(1)): storing(0), ("B", storing(1)): on_b or storing(1)}
        assert re.search(
            f"{problem} device .* \\(B\\)", refusal_of(storing(1), other_devices=("B",))
        )

    def test_a_resumed_run_checks_the_start_on_the_others_again(self, faults):
        faults |= {(name, storing(1)): storing(0) for name in "AB"}
        for expected in (2, 1):
            with on_driver(storing(1), log=Path("log"), other_devices=("B",)) as oracle:
                assert oracle.statistics.checks == expected
        del faults["B", storing(1)]
        assert "(B)" in refusal_of(storing(1), log=Path("log"), other_devices=("B",))

    def test_none_may_be_named_twice(self, faults):
        with pytest.raises(UsageError, match="twice"):
            on_driver(storing(1), other_devices=("A",))


def test_a_second_driver_must_agree_with_the_interpreter(faults):
    faults["A", storing(1)] = storing(2)
    with on_driver(storing(1), against="B") as oracle:
        assert oracle.check.keeps_defined
    assert "it is A that is wrong" in refusal_of(storing(1), device="B", against="A")
    faults["B", storing(1)] = storing(2)
    assert "both devices are wrong" in refusal_of(storing(1), against="B")
    with pytest.raises(UsageError, match="the device that is under test"):
        on_driver(storing(1), against="A")


def test_without_the_interpreter_a_second_driver_is_offered_and_blames_neither(faults):
    start = compute("data[1] = int(clock2x32ARB().x) * data[3];", CLOCK)
    faults |= {("A", start): storing(1), ("B", start): storing(2)}
    message = refusal_of(start)
    assert "nothing was compared" in message
    assert "--against DEVICE" in message
    with on_driver(start, against="B") as oracle:
        assert not oracle.check.keeps_defined
        assert oracle.check.describe().endswith("give different results")
        assert next(oracle.check.caveats()).startswith("Definedness was not verified")
        assert oracle.check.rejection(Candidate(compute("int x; data[1] = x;")))


def test_a_variant_that_only_the_driver_gets_wrong_is_kept_defined(faults):
    original, variant = storing("2 * data[0]"), storing("data[0] + data[0]")
    faults["A", variant] = storing(0)
    with on_driver(variant, original) as oracle:
        assert (oracle.check.keeps_defined, list(oracle.check.caveats())) == (True, [])
        assert not oracle.ask(original)
    faults["A", original] = faults.pop(("A", variant))
    with on_driver(variant, original) as oracle:
        assert "wrong about original.spv itself" in next(oracle.check.caveats())


def test_steps_that_change_the_meaning_are_not_the_drivers_fault(faults):
    with on_driver(storing(2), storing(1)) as oracle:
        assert next(oracle.check.caveats()).startswith("The driver is not to blame")
        assert "not to blame" in oracle.check.describe()


@pytest.mark.parametrize("role", ["original", "variant"])
def test_an_undefined_recording_is_refused(faults, role):
    modules = {"original": storing(1), "variant": storing(1), role: compute("int x; data[1] = x;")}
    faults["A", modules[role]] = storing(2)
    with (
        pytest.raises(UndefinedError, match=f"the {role.replace('variant', 'start')} is undefined"),
        on_driver(modules["variant"], modules["original"]),
    ):
        pass


def test_a_difference_within_the_bounds_is_nobodys_fault(faults):
    def magnified(more):
        return compute(f"data[1] = 1e6 * (sin(data[0]) - 0.109778) {more};", FLOATS)

    faults["A", magnified("* 1.0 + 0.0")] = magnified("+ 5.0")
    assert "nobody is to blame" in refusal_of(magnified("* 1.0 + 0.0"), magnified(""))
