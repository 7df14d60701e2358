"""The miscompiled shaders in bugs/: reducing one by its command, and judging the result."""

import json
import subprocess
import tempfile
from pathlib import Path

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import first_wrong, interpret
from spirv_reducer.case.measures import has_endless_loop, has_undef, remaining_text
from spirv_reducer.references.tool_output import plan_like
from tests.support.commands import ROOT, shrink, summary_of
from tests.support.interpreting import on_driver
from tests.support.shaders import complaint
from tests.support.tools import DRIVERS, icd_file

CASES = {path.parent.name: path.parent for path in sorted(ROOT.glob("bugs/*/expected.json"))}
FAULTY_DRIVER = "debian-lavapipe"


def small_form(case):
    return json.loads((case / "expected.json").read_text())["small_form_instructions"]


def check_of(case):
    """The options that make `shrink` keep the case's fault."""
    tool = case / "tool.sh"
    if tool.exists():
        return "--through", f"{tool} {{}} {{out}}"
    return "--vulkan", "--device", icd_file(FAULTY_DRIVER)


def reduce_case(case, output):
    """Returns the number of checks."""
    options = "-o", output, "-j", "1", "--repeat-time", "0"
    ran = shrink(*check_of(case), case / "shader.spv", *options)
    assert ran.status == 0, ran.err
    return summary_of(output)["checks"]


def flaws_of(case, output, drivers=tuple(DRIVERS)):
    """What keeps a result from being a true report of the case's fault."""
    binary = (output / "variant.spv").read_bytes()
    planned = plan_for(binary, Feed({}, output / "inputs.json"))
    expected, module = interpret(planned), planned.module
    flaws = {
        "invalid": complaint(binary, "--target-env", "vulkan1.1"),
        "undefined": expected.reason,
        "holds an OpUndef": has_undef(module),
        "holds an endless loop": has_endless_loop(module),
        "holds text": remaining_text(module),
    }
    has_tool = (case / "tool.sh").exists()
    shaders = [planned, plan_like(_through(case, binary), planned)] if has_tool else [planned]
    for driver in drivers:
        wrong = [bool(first_wrong(expected, outputs)) for outputs in on_driver(driver, shaders)]
        wanted = [False, True] if has_tool else [driver == FAULTY_DRIVER]
        flaws[f"on {driver}, which runs are wrong is {wrong}"] = wrong != wanted
    return [flaw for flaw, found in flaws.items() if found]


def _through(case, binary):
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "in.spv"), Path(folder, "out.spv")
        given.write_bytes(binary)
        subprocess.run([case / "tool.sh", given, made], check=True)
        return made.read_bytes()
