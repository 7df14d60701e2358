"""Hunts that fit their programs and options to a target, and go on from what they have stored."""

import json
import math
import shlex
from collections import Counter
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

import spirv_reducer
from spirv_fuzzer.generation import MIN_SIZE, generate, names_in
from spirv_ir import Op
from spirv_ir.grammar import op_name
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.failure import Evidence, Failure, NoFailure
from spirv_reducer.hunting import confirming, tester
from spirv_reducer.hunting.batches import Known, try_batch
from spirv_reducer.hunting.confirming import OTHER_PROGRAM
from spirv_reducer.hunting.programs import Recipe, Shader
from spirv_reducer.options import Options
from spirv_reducer.references import interpreter
from tests.support.checks import write_script
from tests.support.commands import shrink, summary_of
from tests.support.faulty_driver import answers_of_each_process, fail_in_driver
from tests.support.glsl import compute
from tests.support.hunts import generating, hunting_in_this_process
from tests.support.tools import icd_file
from tests.support.triage import CRASHES_ON_XOR, opcode_pattern, triage_json

pytestmark = pytest.mark.usefixtures("scratch")

RUN = ("--run", "./tool.sh {}", "--no-validate")
UNREDUCED = ("--max-checks", "2")


def hunt(*words):
    return shrink("hunt", "-o", "out", "-j", "1", *words)


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    hunting_in_this_process(monkeypatch)


@cache
def optional_opcode():
    """One with two operands, that about a third of small generated shaders have."""
    counts = Counter(name for seed in range(30) for name in names_in(generate(seed, MIN_SIZE)))
    opcodes = (Op.UDiv, Op.SDiv, Op.UMod, Op.SMod, Op.ISub, Op.BitwiseOr, Op.ShiftLeftLogical)
    return min(opcodes, key=lambda each: abs(counts[op_name(each)] - 10))


def write_tool(failure):
    has = f"LC_ALL=C grep -qaP '{opcode_pattern(optional_opcode())}' \"$1\""
    write_script(Path("tool.sh"), f"{has} || exit 0\n{failure}")
    return op_name(optional_opcode())


def test_a_lack_that_the_tool_states_gets_no_group():
    name = write_tool(f"echo 'error: unsupported instruction {op_name(optional_opcode())}'; exit 1")
    assert hunt(*RUN, *UNREDUCED, "--max-programs", "30").status == 0
    document = triage_json()
    assert ([each["name"] for each in document["hunt"]["lacks"]], document["groups"]) == (
        [name],
        [],
    )


def test_a_lack_is_said_once_and_left_out_by_a_rerun_too():
    name = write_tool("echo 'error: not implemented' >&2; exit 1")
    ran = hunt(*RUN, *UNREDUCED, "--max-programs", "60")
    assert ran.err.count("tool.sh lacks") == ran.err.count(f"tool.sh lacks {name},") == 1
    assert [each["name"] for each in triage_json()["hunt"]["lacks"]] == [name]
    assert f"`{name}`" in Path("out/index.md").read_text().partition("What targets lack")[2]
    assert [each["signature"] for each in triage_json()["groups"]] == ["not implemented"]
    seen = triage_json()["groups"][0]["times_seen"]
    assert "lacks" not in hunt(*RUN, *UNREDUCED, "--max-programs", "20").err
    assert triage_json()["groups"][0]["times_seen"] == seen


def test_a_crash_is_no_lack():
    write_tool("echo 'error: not implemented' >&2; kill -ABRT $$")
    assert hunt(*RUN, *UNREDUCED, "--max-programs", "60").status == 0
    assert (len(triage_json()["groups"]), triage_json()["hunt"]["lacks"]) == (1, [])


def test_the_printed_command_draws_the_same_program_and_options_and_recheck_keeps_those():
    write_script(Path("tool.sh"), f'case "$*" in *--bad*) ;; *) exit 0;; esac\n{CRASHES_ON_XOR}')
    command = ("--run", "./tool.sh {} {options}", "--no-validate")
    given = ("--tool-options=--a --bad --c", "--without", op_name(optional_opcode()))
    assert hunt(*command, *given, "--max-programs", "16").status == 0
    (case,) = triage_json()["cases"]
    assert case["result"]["tool_options"] == ["--bad"]
    assert shrink(*shlex.split(case["origin"])[1:], "-j", "1", *UNREDUCED).status == 0
    found = Path("found", case["name"], "variant.spv")
    assert (case["name"] / found).read_bytes() == ("out" / found).read_bytes()
    assert "1 still fails" in shrink("recheck", "out", *command).out


@pytest.mark.needs("glslangValidator")
def test_a_users_shader_with_something_that_is_left_out_is_passed_over():
    recipe = Recipe(0, Shader("mine", Case(compute("data[0] /= 3;"))), 100, 0, ("OpSDiv",))
    (tried,) = try_batch([recipe], {}, Options(run="false"))
    assert tried.found.summary == "it has OpSDiv, which is left out"


@pytest.mark.needs("glslangValidator", "spirv-val", "perl")
def test_a_program_is_tried_reduced_and_rechecked_on_its_own_inputs(monkeypatch):
    inputs = b'{"version": 1, "workgroups": [3, 1, 1]}'
    generating(monkeypatch, compute("if (gl_WorkGroupID.x == 2) data[0] -= data[1];"), {}, inputs)
    swap = (
        f"perl -0777 -pe 's/{opcode_pattern(Op.ISub)}/{opcode_pattern(Op.IAdd)}/g' {{}} > {{out}}"
    )
    assert hunt("--through", swap, "--max-programs", "1", "--max-checks", "4").status == 0
    assert Path("out/found/seed-0/inputs.json").read_bytes() == inputs
    assert summary_of("out/cases/seed-0")["signature"] == "wrong result"
    assert summary_of("out/cases/seed-0")["options"]["inputs"].endswith("found/seed-0/inputs.json")


@pytest.mark.needs("glslangValidator")
@pytest.mark.parametrize("digest", [None, "of another program"], ids=["released", "later"])
def test_a_saved_program_outlasts_a_change_of_the_generator(monkeypatch, digest):
    write_script(Path("tool.sh"), CRASHES_ON_XOR)
    saved = compute("data[0] ^= 5;")
    Path("out/found/seed-1").mkdir(parents=True)
    Path("out/found/seed-1/variant.spv").write_bytes(saved)
    common = {"operations": [], "instructions": 50, "reductions": 0} | (
        {"digest": digest} if digest else {}
    )
    failures = [
        {"seed": 1, "signature": "SIGSEGV", "repeats": 0, "name": "seed-1", **common},
        {"seed": 2, "signature": "SIGABRT", "repeats": 2, "name": None, **common},
    ]
    state = {"format": 1, "next_seeds": {"0": 3}, "failures": failures}
    Path("out/hunt.json").write_text(json.dumps(state))
    generating(monkeypatch, compute("data[0] = 1;"))
    assert hunt(*RUN, "--max-programs", "1").status == 0
    assert Path("out/found/seed-1/variant.spv").read_bytes() == saved
    assert [each["cases"] for each in triage_json()["groups"]] == [["seed-1"]]
    assert triage_json()["hunt"]["passed_over"] == {OTHER_PROGRAM.reason: 3}


@pytest.mark.needs("glslangValidator", "spirv-val", "vulkan")
def test_a_batch_that_is_only_compiled_has_one_process_and_is_not_interpreted(monkeypatch):
    asked = answers_of_each_process(monkeypatch)
    monkeypatch.setattr(interpreter, "execution_of", None)
    fail_in_driver(monkeypatch, Op.Store, "vkQueueSubmit")
    generating(monkeypatch, compute("data[0] = 1;"))
    recipes = [Recipe(seed, None, 100, 0) for seed in range(3)]
    tried = try_batch(recipes, {}, Options(vulkan=True, devices=["llvmpipe"], compile_only=True))
    assert ["nothing was run" in each.found.summary for each in tried] == [True] * 3
    assert asked == [1, 3]  # The first lists the devices.


@pytest.mark.needs("glslangValidator", "spirv-val", "vulkan")
def test_a_batch_does_not_wait_for_a_compile_past_its_limit(monkeypatch):
    fail_in_driver(monkeypatch, Op.BitwiseXor, "vkCreateComputePipelines", "while True: pass")
    generating(monkeypatch, compute("data[0] = 1;"), {1: compute("data[0] ^= 5;")})
    limits = iter([math.inf, 0.2, math.inf, math.inf])
    known = {"llvmpipe": Known(times=SimpleNamespace(seconds_of_a_finding=lambda _: next(limits)))}
    options = Options(vulkan=True, devices=["llvmpipe"], compile_only=True, timeout=math.inf)
    tried = try_batch([Recipe(seed, None, 100, 0) for seed in range(3)], {}, options, known)
    signatures = [getattr(each.found, "signature", None) for each in tried]
    assert signatures == [None, "hang while compiling", None]


@pytest.mark.needs("glslangValidator", "spirv-val", "vulkan")
def test_each_device_has_its_own_groups_and_lacks(monkeypatch):
    wide = (
        "#extension GL_ARB_gpu_shader_int64 : enable\nlayout(binding = 0) buffer B { int64_t a; };"
    )
    generating(monkeypatch, compute("a = 1;", wide), {1: compute("data[0] ^= 5;")})
    fail_in_driver(monkeypatch, Op.BitwiseXor, "vkCreateComputePipelines")
    devices = [f"--device={icd_file(name)}" for name in ("debian-lavapipe", "swiftshader")]
    assert hunt("--vulkan", *devices, "--max-programs", "2", "--max-checks", "1").status == 0
    document = triage_json()
    origins = {each["result"]["target"][:8]: each["origin"] for each in document["cases"]}
    assert (len(document["groups"]), set(origins)) == (2, {"llvmpipe", "SwiftSha"})
    assert [each.count("--device") for each in origins.values()] == [1, 1]
    ((target, name, _),) = (each.values() for each in document["hunt"]["lacks"])
    assert (target[:11], name) == ("SwiftShader", "Int64")


@pytest.mark.needs("spirv-val")
def test_only_an_executor_is_given_the_names_of_a_linked_vertex_shader():
    recipes = (Recipe(seed, None, 100, 0) for seed in range(500))
    linked = next(each for each in recipes if each.make().case.inputs.vertex_shader)
    targets = Options(run="true"), Options(runner="true {job}", compile_only=True)
    assert ["Vertex" in try_batch([linked], {}, each)[0].names for each in targets] == [False, True]


def test_the_api_takes_options_to_draw_and_names_to_leave_out():
    name = write_tool("exit 1")
    given = {"tool_options": "--a --b", "without": [name], "validate": False, "jobs": 1}
    hunted = spirv_reducer.hunt(
        run="./tool.sh {} {options}", output="out", max_programs=12, **given
    )
    assert (hunted.programs, hunted.bugs, hunted.lacks) == (12, (), {})


@pytest.mark.parametrize("faulty", ["Vertex", "Fragment"])
def test_a_finding_is_the_vertex_shader_if_that_fails_alone(monkeypatch, faulty):
    recipes = (Recipe.draw(seed, ()) for seed in range(1000))
    recipe = next(each for each in recipes if each.make().case.inputs.vertex_shader)
    program = recipe.make()
    stages = {"Fragment": program.variant, "Vertex": program.case.inputs.vertex_shader.module}

    def attempt(self, case, seed, shader=None):
        vertex = case.inputs and case.inputs.vertex_shader
        is_given = stages[faulty] in (case.module, vertex and vertex.module)
        return Failure("SIGSEGV while compiling") if is_given else NoFailure(Evidence())

    monkeypatch.setattr(tester.Tester, "attempt", attempt)
    control = confirming.Control(Case(b""), 0, 0, True, [], ("", ""), True)
    options = Options(runner="true {job}", validate=False)
    confirmed = confirming.confirm(recipe, "SIGSEGV while compiling", control, options)
    assert confirmed.files["variant.spv"] == stages[faulty]
