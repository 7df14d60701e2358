import pytest

from spirv_execution.interpreter import interpret
from spirv_execution.interpreter.tracing import recorder
from spirv_ir import Op
from tests.support.interpreting import compute, fragment, vertex

pytestmark = pytest.mark.needs("glslangValidator")

BUFFER = "set 0 binding 0"


def stored_at(shader, number, name=BUFFER):
    """The opcode of the value of each store that the trace has for a scalar of an output."""
    trace = interpret(shader, trace=True).trace
    memory, address, invocations = trace.place_of(name, number)
    instructions = list(shader.module.walk())
    return [
        shader.module[instructions[each.position].operands[1]].opcode
        for each in trace.accesses()
        if each.writes and each[1:3] == (memory, address) and each.invocations & invocations
    ]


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


def test_values_say_whether_they_vary():
    body = "uint n = gl_LocalInvocationIndex; f[n] = sin(float((n ^ 2u) | uint(-i[0])));"
    shader = compute(body, i=[-1], local_size=2)
    values = interpret(shader, trace=True).trace.values
    seen = {
        op: values[only(shader, op).result_id] for op in (Op.BitwiseXor, Op.SNegate, Op.ExtInst)
    }
    assert seen[Op.BitwiseXor] == ((2,), False)
    assert seen[Op.SNegate] == ((1,), True)
    assert seen[Op.ExtInst].is_constant


def test_the_stores_to_a_scalar_of_a_buffer():
    shader = compute("i[7] = i[2] | 1; i[6] = i[0] * 3; i[7] = i[3] - 1;")
    assert stored_at(shader, 7) == [Op.BitwiseOr, Op.ISub]
    assert stored_at(shader, 3) == []


def test_the_stores_to_a_pixel_are_those_of_its_own_path():
    body = (
        "colour = vec4(0); if (gl_FragCoord.x > 2.0) colour.g = uv.x * uv.y; else colour.g = -uv.x;"
    )
    green = [stored_at(fragment(body), 4 * (4 * 1 + x) + 1, "location 0")[-1] for x in (3, 0)]
    assert green == [Op.FMul, Op.FNegate]


def test_the_stores_to_a_vertex():
    body = "gl_Position.x = -float(gl_VertexIndex); gl_Position.y = float(gl_VertexIndex * 2);"
    assert stored_at(vertex(body), 9, "position") == [Op.ConvertSToF]


def test_a_run_too_long_to_record_has_no_accesses(monkeypatch):
    monkeypatch.setattr(recorder, "MAX_MEMORY", 1000)
    assert interpret(compute("i[0] = i[1] * 3; i[2] = 1;"), trace=True).trace.accesses() is None
