import pytest

from spirv_execution.interpreter import interpret
from spirv_execution.interpreter.tracing import recorder
from spirv_ir import Op, from_binary
from tests.support.interpreting import assembly, compute, fragment, vertex

pytestmark = pytest.mark.needs("glslangValidator")

BUFFER = "set 0 binding 0"


def sliced(shader, number, name=BUFFER):
    """A slice, its opcodes in a new parse of the module, and the numbers of its inputs."""
    found = interpret(shader, trace=True).trace.slice(name, number)
    instructions = list(from_binary(shader.plan.code).walk())
    opcodes = {instructions[position].opcode for position in found.positions}
    return found, opcodes, {n for _, n in found.inputs}


def only(shader, opcode):
    (found,) = (each for each in shader.module.walk() if each.opcode == opcode)
    return found


def test_a_plain_run_has_no_trace():
    assert interpret(compute("i[0] = 1;")).trace is None


def test_blocks_branches_and_trips():
    shader = compute("for (int k = 0; k < 3; k++) if (k > 5) i[0] = i[1] * 2;")
    trace = interpret(shader, trace=True).trace
    selection = only(shader, Op.SelectionMerge)
    assert only(shader, Op.IMul).home.id not in trace.blocks
    assert selection.home.id in trace.blocks
    assert trace.branches[selection.home.id] == {selection.operands[0]}
    assert trace.trips == {only(shader, Op.LoopMerge).home.id: 3}


def test_values_say_whether_they_vary_and_whether_they_are_exact():
    body = "uint n = gl_LocalInvocationIndex; f[n] = sin(float((n ^ 2u) | uint(-i[0])));"
    shader = compute(body, i=[-1], local_size=2)
    values = interpret(shader, trace=True).trace.values
    seen = {
        op: values[only(shader, op).result_id] for op in (Op.BitwiseXor, Op.SNegate, Op.ExtInst)
    }
    assert seen[Op.BitwiseXor] == ((2,), False, True)
    assert seen[Op.SNegate] == ((1,), True, True)
    assert seen[Op.ExtInst][1:] == (True, False)


def test_a_slice_follows_data_through_memory_and_skips_what_is_overwritten():
    body = "int a[2]; a[0] = i[0] * 3; a[1] = i[1] ^ 5; i[7] = i[2] | 1; i[7] = a[i[3]] - 1;"
    _, opcodes, inputs = sliced(compute(body), 7)
    assert inputs == {0, 3}
    assert Op.IMul in opcodes
    assert not opcodes & {Op.BitwiseXor, Op.BitwiseOr}


def test_a_slice_follows_control_and_calls():
    function = "int g(int a, int unused) { if (a > 0) return i[1]; return i[2]; }"
    body = "if (i[5] == 0) i[6] = 1; if (i[4] == 0) i[7] = g(i[0], i[3]);"
    _, opcodes, inputs = sliced(compute(body, function, i=[1]), 7)
    assert inputs == {0, 1, 4}
    assert {Op.FunctionCall, Op.ReturnValue, Op.BranchConditional} <= opcodes


def test_a_slice_takes_the_edge_by_which_a_phi_was_reached():
    body = """%a = OpIMul %int %two %two
    %b = OpISub %int %two %one
    OpSelectionMerge %end None
    OpBranchConditional %true %then %end
    %then = OpLabel
    OpBranch %end
    %end = OpLabel
    %result = OpPhi %int %a %then %b %entry"""
    _, opcodes, _ = sliced(assembly(body), 0)
    assert {Op.IMul, Op.BranchConditional} <= opcodes
    assert Op.ISub not in opcodes


def test_a_slice_crosses_invocations():
    body = "uint n = gl_LocalInvocationIndex; s[n] = i[n]; barrier(); i[n + 4] = s[3 - n];"
    found, _, inputs = sliced(compute(body, "shared int s[4];", local_size=4), 5)
    assert (inputs, found.invocation, found.invocation_name) == ({2}, 1, "invocation (1, 0, 0)")


def test_a_slice_of_a_pixel_has_only_its_own_path():
    body = (
        "colour = vec4(0); if (gl_FragCoord.x > 2.0) colour.g = uv.x * uv.y; else colour.g = -uv.x;"
    )
    found, opcodes, _ = sliced(fragment(body), 4 * (4 * 1 + 3) + 1, "location 0")
    assert found.invocation_name == "pixel (3, 1)"
    assert Op.FMul in opcodes
    assert Op.FNegate not in opcodes


def test_a_slice_of_a_vertex():
    body = "gl_Position.x = -float(gl_VertexIndex); gl_Position.y = float(gl_VertexIndex * 2);"
    found, opcodes, _ = sliced(vertex(body), 9, "position")
    assert found.invocation_name == "vertex 2"
    assert Op.IMul in opcodes
    assert Op.FNegate not in opcodes


def test_what_nobody_wrote_depends_only_on_itself():
    found, opcodes, inputs = sliced(compute("i[0] = 1;"), 3)
    assert (found.invocation, opcodes, inputs) == (None, set(), {3})


def test_a_run_too_long_to_record_depends_on_everything(monkeypatch):
    monkeypatch.setattr(recorder, "MAX_MEMORY", 1000)
    _, opcodes, inputs = sliced(compute("i[0] = i[1] * 3; i[2] = 1;"), 2)
    assert Op.IMul in opcodes
    assert inputs == set(range(16))
