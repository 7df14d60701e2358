"""The hunts' findings in bugs/found: each is valid and defined, and fails where it says it does."""

import json
import subprocess
from functools import cache

import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.plan import WRONG_RESULT
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import first_wrong, interpret
from spirv_ir import from_text, to_binary
from spirv_reducer.case.loading import Case
from spirv_reducer.hunting.tester import open_tester
from spirv_reducer.options import Options
from spirv_reducer.signatures.signature import HANG
from tests.support.commands import ROOT
from tests.support.drivers import device_of
from tests.support.interpreting import on_driver
from tests.support.tools import (
    DRIVERS,
    RADV,
    icd_file,
    use_current_spirv_tools,
    use_radv,
    use_wgpu_on_lavapipe,
)
from tests.support.variants import vulkan_complaint

FOUND = ROOT / "bugs/found"
CASES = {path.parent.name: json.loads(path.read_text()) for path in FOUND.glob("*/case.json")}


@cache
def binary_of(name):
    return to_binary(from_text((FOUND / name / "shader.spvasm").read_text()))


def planned(name):
    return plan_for(binary_of(name), Feed({}, FOUND / name / "inputs.json"))


def signature_with(name, **target):
    with open_tester(Options(inputs=FOUND / name / "inputs.json", **target)) as t:
        found = t.attempt(Case(binary_of(name)), 0)
    return getattr(found, "signature", found)


def require_version(wanted, *command):
    run = subprocess.run(command, capture_output=True, text=True)
    if wanted not in run.stdout + run.stderr:
        pytest.skip(f"the fault is in {wanted}, and another version is installed")


def test_the_index_lists_every_case():
    index = (ROOT / "bugs/README.md").read_text()
    assert CASES
    assert [name for name in CASES if f"`{name}`" not in index] == []


@pytest.mark.needs("spirv-val")
@pytest.mark.parametrize("name", sorted(CASES))
def test_the_shader_is_valid_and_defined(name):
    assert vulkan_complaint(binary_of(name)) == ""
    execution = interpret(planned(name))
    assert execution.status == "defined", execution.reason


@pytest.mark.parametrize("name", sorted(name for name in CASES if "command" in CASES[name]))
def test_the_tool_fails(monkeypatch, name):
    use_current_spirv_tools(monkeypatch)
    require_version(CASES[name]["version"], "spirv-opt", "--version")
    assert signature_with(name, through=CASES[name]["command"]) == CASES[name]["signature"]


@pytest.mark.needs("wgpu")
@pytest.mark.parametrize("name", sorted(name for name in CASES if "runner" in CASES[name]))
def test_the_runner_fails(monkeypatch, name):
    use_wgpu_on_lavapipe(monkeypatch)  # uv.lock has the version with the fault.
    assert signature_with(name, runner=CASES[name]["runner"]) == CASES[name]["signature"]


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("name", sorted(name for name in CASES if "radv" in CASES[name]))
def test_radv_fails_to_compile(monkeypatch, name):
    use_radv(monkeypatch, CASES[name]["radv"])
    if CASES[name]["version"] not in str(device_of("debian-lavapipe")):  # One package has both.
        pytest.skip(f"the fault is in {CASES[name]['version']}, and another version is installed")
    timeout = 5 if CASES[name]["signature"].startswith(HANG) else None
    found = signature_with(name, vulkan=True, devices=[str(RADV)], timeout=timeout)
    assert found == CASES[name]["signature"]


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_the_driver_fails(driver):
    # The hang is left out, since it takes gigabytes of memory within seconds.
    names = [
        name
        for name, case in sorted(CASES.items())
        if driver in case.get("drivers", ()) and not case["signature"].startswith(HANG)
    ]
    for version in {CASES[name]["drivers"][driver] for name in names}:
        if driver == "swiftshader":  # It reports no version of its own.
            icd_file(driver)
            require_version(version, "chromium", "--version")
        elif version not in str(device_of(driver)):
            pytest.skip(f"the faults are in {version}, and another version is installed")
    target = {"vulkan": True, "devices": [str(icd_file(driver))]}
    found = {name: signature_with(name, **target) for name in names}
    assert found == {name: CASES[name]["signature"] for name in names}


@pytest.mark.needs("vulkan")
def test_some_driver_agrees_with_the_interpreter_on_each_right_result():
    doubted = sorted(name for name, case in CASES.items() if case["signature"] == WRONG_RESULT)
    for driver in DRIVERS:
        shaders = list(map(planned, doubted))
        doubted = [
            name
            for name, shader, outputs in zip(
                doubted, shaders, on_driver(driver, shaders), strict=True
            )
            if isinstance(outputs, str) or first_wrong(interpret(shader), outputs)
        ]
    assert doubted == []
