"""What cannot be interpreted is refused by name, and within bounds."""

import random
import re
import tracemalloc

import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter import interpret
from spirv_execution.interpreter.machine import MAX_MEMORY
from spirv_ir import to_text
from tests.support.conformance import DATA
from tests.support.interpreting import assembly, compute, fragment, planned, with_replaced

pytestmark = pytest.mark.needs("glslangValidator")


def refusal(shader, **options):
    execution = interpret(shader, **options)
    assert execution.status == "unsupported"
    return execution.reason


def test_an_unknown_instruction_is_named():
    shader = assembly("%result = OpReadClockKHR %int %one")
    assert refusal(shader) == "it uses OpReadClockKHR"


def test_an_unknown_built_in_is_named():
    assert "PointCoord" in refusal(fragment("colour = gl_PointCoord.xyxy;", size=(64, 2)))


def test_too_many_invocations_are_refused():
    assert "invocations" in refusal(compute("", local_size=64, workgroups=(65535, 65535, 1)))


@pytest.mark.parametrize("kind", ["", "shared"])
def test_a_variable_past_the_memory_bound_is_refused_before_it_is_made(kind):
    shader = compute("a[i[0]] = 1; i[1] = a[0];", f"{kind} int a[500000000];", local_size=1024)
    tracemalloc.start()
    reason = refusal(shader)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f"{MAX_MEMORY >> 20} MiB" in reason
    assert peak < 10 << 20


def test_memory_does_not_grow_with_the_dispatch():
    def peak(groups):
        body = "s[gl_LocalInvocationIndex] = 1.0 / float(gl_GlobalInvocationID.x + 1);"
        shader = compute(body, "shared float s[64];", local_size=64, workgroups=(groups, 1, 1))
        tracemalloc.start()
        assert interpret(shader).status == "defined"
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(4096) < 1.5 * peak(512)


@pytest.mark.parametrize("name", ["bit_mixer_opt", "faceted_lighting", "shared_histogram_opt"])
def test_a_damaged_module_gets_a_status(name):
    data, chance = (DATA / "modules" / f"{name}.spv").read_bytes(), random.Random(1)
    statuses = set()
    for _ in range(60):
        damaged = bytearray(data)
        damaged[4 * chance.randrange(5, len(data) // 4)] = chance.randrange(100)
        try:
            shader = planned(bytes(damaged), size=(2, 2))
        except UnsupportedError:
            continue
        statuses.add(interpret(shader, budget=3000, trace=True).status)
    assert {"defined", "unsupported"} <= statuses


@pytest.mark.parametrize("control", ["DependencyInfinite", "DependencyLength 2", "MinIterations 1"])
def test_a_promise_about_a_loop_is_refused(control):
    shader = compute("for (int k = 0; k < 2; k++) i[0]++;")
    promising = with_replaced(shader, r"(OpLoopMerge \S+ \S+) None", rf"\1 {control}")
    assert "promise" in refusal(promising)


@pytest.mark.parametrize(
    ("body", "pure", "const"),
    [
        ("int y = 2; y++; return y;", "defined", "defined"),
        ("return i[1];", "defined", "unsupported"),
        ("return i[1]++;", "unsupported", "unsupported"),
        ("return inner();", "unsupported", "unsupported"),
    ],
)
def test_a_function_that_may_not_be_pure_as_promised_is_refused(body, pure, const):
    functions = f"uint inner() {{ return atomicAdd(i[1], 1); }} int outer() {{ {body} }}"
    shader = compute("i[0] = outer();", functions.replace("inner();", "int(inner());"))
    outer = re.search(r'OpName (\S+) "outer', to_text(shader.module))[1]
    pattern = rf"({outer} = OpFunction \S+) None"
    shaders = [with_replaced(shader, pattern, rf"\1 {each}") for each in ("Pure", "Const")]
    assert [interpret(each).status for each in shaders] == [pure, const]


def test_a_promise_that_a_value_is_uniform_is_refused():
    shader = assembly("%result = OpCopyObject %int %one", decorations="OpDecorate %result Uniform")
    assert interpret(shader).status == "defined"
    assert "uniform" in refusal(with_replaced(shader, "LocalSize 1", "LocalSize 2"))


def test_a_null_pointer_is_refused():
    shader = assembly("%result = OpLoad %int %null", "%null = OpConstantNull %to_int")
    assert "null pointer" in refusal(shader)
