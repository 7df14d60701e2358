"""How many runs, builds and checks the reduction of a wrong result takes."""

import sys
from collections import Counter

import pytest

from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.planning import plan_for
from spirv_ir import Op, binary, from_binary
from spirv_reducer.case.measures import measure
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks import blame
from spirv_reducer.module.defined import memory
from spirv_reducer.module.defined.editor import DefinedEditor
from spirv_reducer.module.edit import View
from spirv_reducer.module.passes.promotion import PROMOTE
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.references import interpreter
from tests.support import plant
from tests.support.commands import shrink, summary_of
from tests.support.glsl import compile_glsl, compute
from tests.support.miscompiling import mistaking, reduced
from tests.support.modules import opcodes

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val")

FAULT = mistaking(Op.BitReverse, Op.Not)
BUFFER = "layout(binding = 0) buffer Data { int d[64]; };"


@pytest.fixture
def runs(monkeypatch):
    """The code of each run of the interpreter."""
    codes, execution_of = [], interpreter.execution_of

    def noted(planned, *arguments):
        codes.append(planned.plan.code)
        return execution_of(planned, *arguments)

    monkeypatch.setattr(interpreter, "execution_of", noted)
    return codes


@pytest.fixture
def failed_builds(monkeypatch):
    """The size of each batch that gave no candidate."""
    sizes, build = [], DefinedEditor.build

    def noted(editor, edits, refused):
        built = build(editor, edits, refused)
        sizes.extend([] if hasattr(built, "candidate") else [len(edits)])
        return built

    monkeypatch.setattr(DefinedEditor, "build", noted)
    return sizes


def test_one_run_serves_the_repair_the_filter_and_the_next_analysis(runs):
    start = compute("d[1] = d[2] * d[3]; d[4] = bitfieldReverse(d[0]);", BUFFER)
    result = reduced(start, FAULT, only=["slice"])
    assert result.best.binary != start
    assert Counter(runs)[result.best.binary] == 1


def test_one_endless_loop_postpones_the_edits_of_all_counters(failed_builds):
    loops = "for (int i = 0; i < 3; i++) s += d[i];" * 12
    start = compute(f"int s = 0; {loops} d[9] = bitfieldReverse(s);", BUFFER)
    reduced(start, FAULT, only=["fold", "unused"], most=1)
    assert len(failed_builds) == 1


def test_a_race_postpones_the_edits_of_addresses(failed_builds):
    copies = "".join(f"t[n + {4 * k}] = d[n + {k}] * 3;" for k in range(8))
    total = " + ".join(f"t[{4 * k + 3} - n]" for k in range(8))
    source = f"""#version 450
        layout(local_size_x = 4) in; {BUFFER} shared int t[32];
        void main() {{
            uint n = gl_LocalInvocationIndex; {copies} barrier();
            d[n + 32] = bitfieldReverse({total});
        }}"""
    reduced(compile_glsl("comp", source), FAULT, only=["loads", "unused"], most=1)
    assert 1 <= len(failed_builds) <= 2


def test_when_an_earlier_output_is_wrong_the_code_after_it_goes_with_the_next_observation():
    early, late = "x = x + 7;" * 12, "x = x * 3;" * 40
    body = f"int x = bitfieldReverse(d[2]); {early} d[1] = x; x = d[1]; {late} d[0] = x;"
    result = reduced(compute(body, BUFFER), FAULT, only=["observe", "slice"], most=2)
    first, second = (Counter(opcodes(each.module)) for each in result.candidates)
    assert (first[Op.IAdd], first[Op.IMul] > 0) == (12, True)
    assert (second[Op.IAdd] < 12, second[Op.IMul]) == (True, 0)


def test_a_long_run_is_shortened_before_anything_else():
    source = f"""#version 450
        layout(local_size_x = 4) in; {BUFFER}
        void main() {{
            for (int i = 0; i < 600; i++) d[gl_LocalInvocationIndex] = bitfieldReverse(i + 1);
        }}"""
    result = reduced(compile_glsl("comp", source), FAULT, most=1)
    assert Op.LoopMerge not in opcodes(result.candidates[0].module)


def test_a_run_too_long_to_record_is_sliced_by_its_variables(monkeypatch):
    monkeypatch.setattr(memory, "MOST_ACCESSES", 2)
    start = compute("int a = d[1] * d[2]; int b = d[3] - 1; d[4] = bitfieldReverse(b);", BUFFER)
    left = opcodes(reduced(start, FAULT, only=["slice"]).best.binary)
    assert (Op.IMul in left, Op.ISub in left) == (False, True)


def test_the_workgroup_keeps_its_size_when_the_constant_for_it_goes(failed_builds):
    source = f"""#version 450
        layout(local_size_x_id = 0) in; {BUFFER} shared int t[2];
        void main() {{
            uint n = gl_LocalInvocationIndex;
            t[n] = d[n]; barrier(); d[n] = bitfieldReverse(t[1 - n]);
        }}"""
    inputs = Inputs(specialization={0: 2})
    result = reduced(compile_glsl("comp", source), FAULT, inputs, only=["unused"])
    assert Op.SpecConstantComposite not in opcodes(result.best.binary)
    assert (result.execution.trace.local_size, failed_builds) == ((2, 1, 1), [])


def test_promotion_makes_no_phi_where_the_variable_is_dead():
    body = "int s = d[1]; if (d[2] > 0) s = 3; s = d[3]; d[4] = bitfieldReverse(s);"
    module = from_binary(compute(body, BUFFER))
    (edit,) = PROMOTE.edits(View(module, None, {}, ()))
    edit.action(Draft(module), edit.subject)
    left = [each.opcode for each in module.walk()]
    assert (left.count(Op.Variable), left.count(Op.Phi)) == (1, 0)


def test_planning_measuring_and_looking_for_floats_share_one_parse(monkeypatch):
    start, parsed = compute("d[0] = 12345;", BUFFER), []
    monkeypatch.setattr(
        binary, "from_binary", lambda data: parsed.append(data) or from_binary(data)
    )
    plan_for(start, Feed({}))
    measure(start)
    assert (without_contraction(start), parsed) == (start, [start])


def test_runs_are_remembered_only_up_to_a_total_size(runs, monkeypatch):
    start, *modules = (compute(f"d[0] = {n};", BUFFER) for n in range(1, 5))
    monkeypatch.setattr(interpreter, "_REMEMBERED_BYTES", 2 * len(start))
    reference = interpreter.Interpreter(start, Feed({}))
    for number in (0, 1, 0, 2, 0, 1):
        reference.execution(Candidate(modules[number]))
    assert runs[1:] == [modules[number] for number in (0, 1, 2, 1)]


def reduce_through_a_fault(start, fault, tmp_path):
    """The summary of a reduction with the built-in check."""
    (tmp_path / "start.spv").write_bytes(start)
    tool = f"{sys.executable} -S {plant.__file__} {fault} {{}} {{out}}"
    options = "-o", tmp_path / "out", "-j", "1", "--repeat-time", "0"
    ran = shrink("--through", tool, tmp_path / "start.spv", *options)
    assert ran.status == 0, ran.err
    return summary_of(tmp_path / "out")


@pytest.mark.parametrize(
    ("culprit", "signature"),
    [
        ("d[40] = d[(d[41] & 0) + 1];", "undefined output: out-of-bounds"),
        ("for (int i = 0; i < 3; i += 1) d[40] = i;", "overlong loop"),
    ],
)
def test_without_a_wrong_value_the_code_that_the_message_names_is_kept(
    culprit, signature, tmp_path
):
    others = [f"d[{n}] = d[{n}] * 3;" for n in range(32)]
    start = compute("".join([*others[:20], culprit, *others[20:]]), BUFFER)
    summary = reduce_through_a_fault(start, "iadd-to-isub", tmp_path)
    assert summary["signature"] == signature
    assert summary["passes"]["outputs"]["checks"] == 1


def test_an_overlong_loop_does_not_cost_each_check_a_generous_budget(monkeypatch, tmp_path):
    budgets, interpret_like = [], blame.interpret_like
    monkeypatch.setattr(
        blame, "interpret_like", lambda *given: budgets.append(given[-1]) or interpret_like(*given)
    )
    start = compute("for (int i = 0; i < 3; i += 1) d[40] = i;", BUFFER)
    reduce_through_a_fault(start, "iadd-to-isub", tmp_path)
    assert max(budgets[1:]) < 10_000


def test_a_large_module_is_sliced_before_its_invocations_are_cut():
    others = "".join(f"d[n + 8] = d[n + 8] * {k};" for k in range(300))
    source = f"""#version 450
        layout(local_size_x = 4) in; {BUFFER}
        void main() {{
            uint n = gl_LocalInvocationIndex;
            d[n] = bitfieldReverse(d[n]); {others}
        }}"""
    result = reduced(compile_glsl("comp", source), FAULT, most=1)
    assert Op.IMul not in opcodes(result.candidates[0].module)


def test_what_the_named_code_holds_in_place_is_not_offered(failed_builds, tmp_path):
    seed = "int s = 1, t = d[1];" + "t *= d[2];" * 30
    loop = "for (int i = 0; i < 3; i -= -1) s = d[(s & 0) + 1] * t;"
    start = compute(f"d[0] = 1; {seed} {loop}", BUFFER)
    reduce_through_a_fault(start, "iadd-to-isub", tmp_path)
    assert len(failed_builds) < 60
