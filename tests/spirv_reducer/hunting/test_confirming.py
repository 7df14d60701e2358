from pathlib import Path

import pytest

from spirv_ir import Op
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.failure import NoFailure
from spirv_reducer.hunting.batches import try_batch
from spirv_reducer.hunting.confirming import (
    Confirmed,
    Dismissed,
    confirm,
    find_control,
)
from spirv_reducer.hunting.programs import Recipe, Shader
from spirv_reducer.hunting.tester import UNDEFINED
from spirv_reducer.options import Options
from tests.support.checks import write_script
from tests.support.faulty_driver import answers_of_each_process
from tests.support.glsl import compute
from tests.support.triage import opcode_pattern

pytestmark = [
    pytest.mark.usefixtures("scratch"),
    pytest.mark.needs("glslangValidator", "spirv-val"),
]

BUFFER = "layout(binding = 0) buffer B { int boom[4]; };"
CHOICE = Options(run="./tool.sh")
HAS, STORE = "LC_ALL=C grep -qaP", r"\x3e\x00\x03\x00"
IMUL, IADD = opcode_pattern(Op.IMul), opcode_pattern(Op.IAdd)


def confirmed(module):
    write_script(Path("tool.sh"), 'grep -q boom "$1" && kill -SEGV $$\nexit 0')
    recipe = Recipe(0, Shader("mine", Case(module)), 100, 0)
    return confirm(recipe, "SIGSEGV", find_control([], CHOICE), CHOICE)


def test_only_a_valid_and_defined_program_is_a_finding():
    module = compute("boom[0] = 1;", BUFFER)
    assert confirmed(module) == Confirmed({"variant.spv": module}, keeps_defined=False)
    assert confirmed(compute("int x; boom[0] = x;", BUFFER)) == Dismissed(UNDEFINED.summary)
    assert confirmed(module[:20] + module[28:]) == Dismissed("spirv-val rejects it")


def test_a_tool_that_takes_only_the_users_shaders_can_be_hunted():
    write_script(Path("tool.sh"), 'grep -q boom "$1"')
    mine = Shader("mine", Case(compute("boom[0] = 1;", BUFFER)))
    control = find_control([mine], CHOICE)
    assert (control.case, control.is_generated) == (mine.case, False)


FREQUENT_BUGS = {
    "every result is wrong": f"perl -0777 -pe 's/{IMUL}/{IADD}/g' {{}} > {{out}}",
    "it refuses an empty shader too": f"! {HAS} '{IMUL}|{IADD}' {{}} && {HAS} '{STORE}' {{}} "
    "&& cp {} {out}",
}


@pytest.mark.needs("perl")
@pytest.mark.parametrize("command", FREQUENT_BUGS.values(), ids=list(FREQUENT_BUGS))
def test_a_tool_whose_bug_is_frequent_can_be_hunted(command):
    assert find_control([], Options(through=command)).is_generated


@pytest.mark.needs("vulkan")
def test_one_process_of_a_driver_runs_a_whole_batch(monkeypatch):
    asked = answers_of_each_process(monkeypatch)
    bodies = ["boom[0] = 1;", "int x; boom[0] = x;", "boom[1] += 2;"]
    shaders = [Shader(body, Case(compute(body, BUFFER))) for body in bodies]
    recipes = [Recipe(seed, shader, 100, 0) for seed, shader in enumerate(shaders)]
    tried = try_batch(recipes, {}, Options(vulkan=True, devices=["llvmpipe"]))
    assert {each.seed: isinstance(each.found, NoFailure) for each in tried} == {
        0: True,
        1: False,
        2: True,
    }
    assert asked == [1, 3]  # The first lists the devices.


def tried_with_output(module, output):
    Path("prepared.spv").write_bytes(output)
    recipe = Recipe(0, Shader("mine", Case(module)), 100, 0)
    (tried,) = try_batch([recipe], {}, Options(through="cp prepared.spv {out} #{}"))
    return tried.found


def test_a_value_that_stays_barely_wrong_with_no_contraction_is_a_finding():
    def scaled(factor):
        floats = "layout(binding = 0) buffer B { float data[4]; };"
        return compute(f"data[1] = data[0] * {factor};", floats)

    assert tried_with_output(scaled("0.333"), scaled("0.334")).signature == "wrong result"
    assert tried_with_output(scaled("0.333"), scaled("9.0")).signature == "wrong result"


def test_a_program_of_which_nothing_was_compared_has_not_passed():
    moved = compute("boom[0] = 1;", BUFFER.replace("= 0", "= 3"))
    assert "nothing was compared" in tried_with_output(compute("data[0] = 1;"), moved).summary
