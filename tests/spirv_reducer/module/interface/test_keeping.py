"""Whole reductions under a rule for the interface."""

from pathlib import Path

import pytest

from spirv_execution.interface.inputs import Inputs
from spirv_ir import Op, count_instructions, from_binary, to_binary
from spirv_ir.enums import BuiltIn, Decoration
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module import PASSES
from spirv_reducer.module.edit import Edit
from spirv_reducer.module.editor import ModuleEditor
from spirv_reducer.module.interface import InterfaceRule, Location, ModuleInterface, varyings_of
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.schedule import run_crash_schedule
from tests.support import miscompiling
from tests.support.commands import STEPS, shrink, write_case, write_check
from tests.support.glsl import compile_glsl, compute
from tests.support.modules import FunctionOracle, assembled, having, opcodes, reduced, stage_module
from tests.support.reflection import reflection
from tests.support.shaders import complaint, shader
from tests.support.tools import icd_file

pytestmark = pytest.mark.needs("glslangValidator", "spirv-cross", "spirv-val")

CULPRITS = {
    "glaze.frag": Op.DPdx,
    "fins.geom": Op.EmitVertex,
    "strip.mesh": Op.Store,
    "rays.rgen": Op.TraceRayKHR,
    "cutout.rahit": Op.IgnoreIntersectionKHR,
}
DECLARATIONS = """
    layout(local_size_x = 4, local_size_y_id = 7) in;
    layout(constant_id = 1) const int SHIFT = 2;
    layout(binding = 0) buffer Data { int spare; int d[16]; };
    layout(binding = 5) uniform Unused { vec4 tint; };
    layout(push_constant) uniform Push { int gain; };"""
KERNEL = """uint n = gl_LocalInvocationID.x;
    d[n + 8] = bitfieldReverse(d[n] + gain) >> SHIFT; d[n + 4] = 424242;"""
VERTEX = """#version 450
    layout(location = 0) in ivec2 place;
    layout(location = 0) out int read;
    layout(location = 1) out int unread;
    void main() { read = bitfieldReverse(place.x); unread = place.y; gl_PointSize = 1; }"""


def start_of(name):
    return (stage_module(name), CULPRITS[name]) if name in CULPRITS else (kernel(), Op.BitReverse)


def kernel():
    return compute(KERNEL, DECLARATIONS)


def interface(binary):
    return ModuleInterface(from_binary(binary))


@pytest.mark.parametrize("name", [*CULPRITS, "kernel"])
def test_every_candidate_has_the_same_reflection(name):
    start, culprit = start_of(name)
    problem, answers = reduced(start, having(culprit), interface=InterfaceRule.SAME)
    expected, result = reflection(start), problem.best.binary
    assert [reflection(each) for each in answers] == [expected] * len(answers)
    assert (problem.errors, complaint(result, "--target-env", "vulkan1.3")) == (0, "")
    assert Op.Name not in opcodes(result)
    assert sum(len(list(f.walk())) for f in from_binary(result).functions) <= 8


@pytest.mark.parametrize("name", [*CULPRITS, "kernel"])
def test_every_candidate_fits(name):
    start, culprit = start_of(name)
    problem, answers = reduced(start, having(culprit), interface=InterfaceRule.FITS)
    old = interface(start)
    assert all(old.essential <= interface(each).items <= old.items for each in answers)
    assert interface(problem.best.binary).items < old.items
    assert (problem.errors, complaint(problem.best.binary)) == (0, "")


def test_an_edit_that_breaks_the_rule_is_not_offered():
    def offered(rule):
        problem = ReductionProblem(FunctionOracle(bool), Variant(kernel()))
        editor = ModuleEditor(problem, from_binary(kernel()), lambda _: None, interface=rule)
        editor.use(PASSES, (), {p.name for p in PASSES} - {"members", "lengths"})
        return {name for name, edits in editor.edits(()).items() if edits}

    assert [offered(rule) for rule in InterfaceRule] == [{"members", "lengths"}, {"members"}, set()]


def test_edits_that_break_the_rule_are_not_made():
    def is_made(rule):
        module = from_binary(kernel())
        problem = ReductionProblem(FunctionOracle(bool), Variant(kernel()))
        editor = ModuleEditor(problem, module, lambda _: None, interface=rule)
        binding = next(
            i
            for i in module.walk()
            if i.opcode == Op.Decorate and i.operands[1:] == (Decoration.Binding, 5)
        )
        return editor.make([Edit(Draft.delete, binding, 1)], ())

    assert [is_made(rule) for rule in InterfaceRule] == [True, False, False]


@pytest.mark.parametrize("rule", [InterfaceRule.FITS, InterfaceRule.SAME])
def test_the_entry_point_keeps_its_name_and_stage_even_without_validation(rule):
    start = assembled(shader("%20 = OpBitReverse %8 %10\nOpReturn").replace("main", "secret"))
    problem, answers = reduced(start, having(Op.BitReverse), interface=rule, keep_valid=False)
    assert all(b"secret" in each and Op.ExecutionMode in opcodes(each) for each in answers)
    assert problem.best.instructions == 13


def test_the_outputs_that_the_next_stage_reads_stay():
    start = compile_glsl("vert", VERTEX)
    problem = ReductionProblem(FunctionOracle(having(Op.BitReverse)), Variant(start))
    editor = ModuleEditor(
        problem, from_binary(start), lambda m: Variant(to_binary(m)), interface=InterfaceRule.FITS
    )
    editor.keep_outputs({Location(0), BuiltIn.PointSize})
    run_crash_schedule(problem, editor)
    left = varyings_of(from_binary(problem.best.binary))
    assert [list(each) for each in left] == [[], [Location(0)], [], [BuiltIn.PointSize]]
    assert Op.Store not in opcodes(problem.best.binary)


def test_a_wrong_result_keeps_its_interface():
    fault, inputs = miscompiling.mistaking(Op.BitReverse, Op.Not), Inputs(specialization={1: 3})
    result = miscompiling.reduced(kernel(), fault, inputs, interface=InterfaceRule.SAME)
    modules = {each.module for each in result.candidates}
    assert [reflection(each) for each in modules] == [reflection(kernel())] * len(modules)
    assert Op.ShiftRightArithmetic not in opcodes(result.best.binary)
    assert reflection(miscompiling.reduced(kernel(), fault).best.binary) != reflection(kernel())


@pytest.mark.usefixtures("scratch")
def test_the_flag_does_not_resume_from_a_result_with_another_interface():
    Path("0xAB.comp").write_bytes(kernel())
    write_check(body='spirv-dis "$1" | grep -q OpBitReverse')
    words = ("--interesting", "check.sh", "-j", "1", "0xAB.comp")
    result = Path("0xAB-reduced/variant.spv")
    assert shrink(*words, "--max-checks", "8").status == 5
    assert reflection(result.read_bytes()) != reflection(kernel())
    assert shrink(*words, "--keep-interface").status == 0
    assert reflection(result.read_bytes()) == reflection(kernel())
    assert count_instructions(result.read_bytes()) < count_instructions(kernel()) * 2 / 3


@pytest.mark.usefixtures("scratch")
def test_the_flag_holds_after_a_recording():
    recording = write_case(steps=STEPS[3:4])
    write_check(body='grep -q bug1 "$1"')
    words = ("--interesting", "check.sh", "-j", "1", "--then-module", "--keep-interface")
    assert shrink(*words, recording).status == 0
    variant, minimal = (Path(f"seq-reduced/{n}.spv").read_bytes() for n in ("variant", "minimal"))
    assert len(minimal) < len(variant)
    assert reflection(minimal) == reflection(variant)


def stores_the_number(binary):
    module = from_binary(binary)
    stored = (i.operands for i in module.walk() if i.opcode == Op.Store)
    return any(
        module[v].operands == (424242,) and module[p].opcode == Op.AccessChain for p, v in stored
    )


@pytest.mark.usefixtures("scratch")
def test_a_result_replaces_the_shader_that_mesa_dumped(monkeypatch):
    declarations = (
        "layout(binding = 0) buffer A { int a; }; layout(binding = 3) buffer B { int b; };"
    )
    Path("game.spv").write_bytes(compute("a = 171717; b = 424242;", declarations))
    game = ("run", "--vulkan", "--device", icd_file("conda-lavapipe"), "game.spv")
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "1")
    for variable, folder in (("DUMP", Path("dump")), ("READ", Path("replace"))):
        folder.mkdir()
        monkeypatch.setenv(f"MESA_SPIRV_{variable}_PATH", str(folder.absolute()))
    assert "171717" in shrink(*game).out
    (dumped,) = Path("dump").iterdir()
    problem, _ = reduced(dumped.read_bytes(), stores_the_number, interface=InterfaceRule.SAME)
    Path("replace", dumped.name).write_bytes(problem.best.binary)
    printed = shrink(*game).out
    assert "binding 3: 424242" in printed
    assert "171717" not in printed
