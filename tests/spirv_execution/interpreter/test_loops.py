"""Only a loop that is proved endless is undefined. Others may run out of budget."""

import itertools
import math
import operator

import pytest

from spirv_execution.interpreter import Rule, interpret
from spirv_execution.interpreter.loops.counters import CounterTest
from spirv_ir import Op
from tests.support.interpreting import assembly, compute, fragment

pytestmark = pytest.mark.needs("glslangValidator")

FUNCTIONS = """
int g = 0;
void count() { i[1]++; }
void advance() { g++; }
void add(inout int x, int y) { x += y; }
int same(int x) { return x; }
"""
ENDLESS = [
    "for (;;) f[0] += 0.1;",
    "int k = 0, x = 0; while (k < 9) { if (++x % 2 == 0) i[0]++; }",
    "int x = 0; do { x++; if (i[1] > 0) break; } while (i[0] == 0);",
    "while (i[0] == 0) i[1]++;",
    "while (i[0] == 0) count();",
    "for (int k = 0; k < 9; k += i[0]) i[1]++;",
    "for (int k = 0; k < 9; add(k, i[0])) i[1]++;",
    "for (int k = 0; k < 9; k = same(k)) i[1]++;",
    "for (int k = 0; k < 9; k = (k + 1) % 7) i[1]++;",
    "for (float x = 1e9; x > 0.0; x = abs(x)) i[1]++;",
    "for (int k = 0; k != 9; k += 2) { if (i[1]++ > 3) i[2]++; }",
    "for (uint k = 5; k >= 0; k--) i[1]++;",
    "for (uint8_t k = uint8_t(0); k < 300; k++) i[1]++;",
    "for (int k = 0; ; k += 4) { int next = k + 2; if (next == 8) break; }",
    "for (int k = 0; k < 3; k++) { while (i[k] == 0) i[7] = 0; }",
]
FINITE = [
    "while (i[0] < 300) i[0]++;",
    "int k = 0; for (;;) { if (++k > 300) { if (i[0] == 0) break; } }",
    "int a[2] = int[](0, 0); while (a[0] == 0) a[int(++i[0] < 300)] = 1;",
    "while (atomicAdd(i[0], 1) < 300) {}",
    "float x = 0.0, whole = 0.0; while (whole < 300.0) modf(++x, whole);",
    "while (i[1] < 300) count();",
    "while (g < 300) advance();",
    "for (int k = 0; k < 300; add(k, 1)) {}",
    "int x = 0; for (int k = 0; k < 2;) { if (++x % 300 == 0) k++; }",
    "int x = 0; for (int k = 0; k < 2; k++) { if (++x < 300) k--; }",
    "int x = 0; for (int k = 0; k < 2;) { if (++x < 300) continue; k++; }",
    "int x = 0; for (int k = 0; k == 0;) { for (int n = ++x; n > 300; n--) k = 1; }",
    "for (int k = 0; k != 901; k += k < 600 ? 2 : 1) {}",
    "for (int k = 0, s = 2; k != 901; k += s) { if (k == 600) s = 1; }",
    "for (int k = 0, s = 0; k < 90000; k += s) s++;",
    "for (uint k = 400; k < 500; k--) {}",
    "for (int k = 0, n = 900; k != n; k += 2) n--;",
    "while (i[0] == 0) i[int(++i[2] < 300)] = 1;",
]


@pytest.mark.parametrize("body", ENDLESS)
def test_a_loop_that_cannot_end_is_refused_early(body):
    execution = interpret(compute(body, FUNCTIONS), budget=20_000)
    assert (execution.status, execution.rule) == ("undefined", Rule.ENDLESS_LOOP)


@pytest.mark.parametrize("body", FINITE)
def test_a_long_loop_that_ends_is_not(body):
    execution = interpret(compute(body, FUNCTIONS))
    assert execution.status == "defined", execution.reason
    assert execution.operations > 2000


@pytest.mark.parametrize(("stride", "status"), [("%two", "undefined"), ("%one", "defined")])
def test_a_counter_may_be_a_phi(stride, status):
    body = f"""OpBranch %loop
    %loop = OpLabel
    %result = OpPhi %int %zero %entry %next %loop
    %next = OpIAdd %int %result {stride}
    %is_done = OpIEqual %bool %next %limit
    OpLoopMerge %after %loop None
    OpBranchConditional %is_done %after %loop
    %after = OpLabel"""
    assert interpret(assembly(body, "%limit = OpConstant %int 999")).status == status


def test_the_invocation_that_never_leaves_is_named():
    body = "for (uint k = 0; k < 400; k += uint(gl_LocalInvocationIndex != 2)) {}"
    assert "invocation (2, 0, 0)" in interpret(compute(body, local_size=4)).reason


def test_a_callee_that_discards_ends_a_loop():
    stop = "void stop(int k) { if (k > 300) discard; }"
    assert interpret(fragment("for (int k = 0; ; k++) stop(k);", stop)).status == "defined"


def test_a_loop_that_only_some_drivers_never_leave_is_not_undefined():
    execution = interpret(compute("while (sin(f[0]) < 2.0) i[0]++;", f=[100]))
    assert (execution.status, execution.rule) == ("unsupported", None)
    assert "may never end" in execution.reason


@pytest.mark.parametrize(
    "shader",
    [
        lambda: compute("for (int k = 0; k < 500; k++) i[0]++;"),
        lambda: compute("for (int k = 0; k < 2; k++) {}", workgroups=(65535, 4, 1)),
        lambda: compute("", local_size=64, workgroups=(65535, 1, 1)),
        lambda: fragment("for (int k = 0; k < 500; k++) colour = vec4(k);", size=(128, 128)),
    ],
)
def test_running_out_of_budget_is_not_undefined(shader):
    execution = interpret(shader(), budget=3000)
    assert (execution.status, execution.is_over_budget) == ("unsupported", True)
    assert execution.reason == "it takes over 3,000 operations"


def test_a_loop_that_cannot_end_within_the_budget_does_not_spend_it():
    execution = interpret(compute("for (int k = 0; k < 9; k--) i[0]++;"))
    assert (execution.status, execution.is_over_budget) == ("unsupported", True)
    assert 2**31 - 1000 < execution.least_trips < 2**31
    assert execution.operations < 200_000


def test_such_a_loop_may_still_break_a_rule():
    shader = compute("int a[200]; for (int k = 0; k > -1; k++) a[k] = 1;")
    assert interpret(shader).rule == Rule.OUT_OF_BOUNDS


@pytest.mark.parametrize(
    "name", ["IEqual", "ULessThan", "UGreaterThan", "SLessThanEqual", "SGreaterThanEqual"]
)
@pytest.mark.parametrize("is_counter_first", [True, False])
def test_a_count_of_trips_is_never_too_high(name, is_counter_first):
    relations = {"Equal": "eq", "LessThan": "lt", "GreaterThan": "gt", "LessThanEqual": "le"}
    compare = getattr(operator, relations.get(name[1:], "ge"))
    test = CounterTest(getattr(Op, name), 0, 0, is_counter_first)

    def result(value, limit):
        pair = [n % 16 - 16 * (name[0] == "S" and n % 16 >= 8) for n in (value, limit)]
        return compare(*pair[:: 1 if is_counter_first else -1])

    for value, stride, limit in itertools.product(range(16), repeat=3):
        results = [result(value + n * stride, limit) for n in range(17)]
        true = results.index(not results[0]) - 1 if len(set(results)) > 1 else math.inf
        claimed = test.trips_unchanged(value, stride, limit, 4)
        assert claimed <= true
        assert (claimed == math.inf) == (true == math.inf)
