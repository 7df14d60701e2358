"""What every order of atomics gives is compared, and the rest is not, without being undefined."""

import subprocess

import numpy as np
import pytest

from spirv_execution.interpreter import Rule, interpret, mismatches
from spirv_execution.interpreter.instructions.atomic_values import Turns
from tests.support.interpreting import on_driver, planned
from tests.support.kernels import compared, kernel, verdict
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("glslangValidator")

TICKET = "uint t = atomicAdd(c, 1);"
LOCAL = "if (n == 0) counter = 0; barrier(); uint t = atomicAdd(counter, 1);"
FUNCTIONS = """uint last;
uint triple(uint x) { return 3 * x; }
uint take() { return atomicAdd(c, 1); }
void put(uint at, uint x) { o[at] = x; }
void keep(uint x) { last = x; }"""
X = None

# The first values of `o`, for four invocations.
SAME_IN_EVERY_ORDER = {
    "tickets": (TICKET + "o[t] = t + 5;", [5, 6, 7, 8, 0]),
    "shared": (LOCAL + "o[t] = t + 5;", [5, 6, 7, 8, 0]),
    "stride": ("uint t = atomicAdd(c, 2); o[t + 1] = 1;", [0, 1, 0, 1, 0, 1, 0, 1, 0]),
    "downwards": ("uint t = atomicAdd(c, -1); o[t + 3] = -t;", [3, 2, 1, 0]),
    "some invocations": ("if (n % 2 == 1) {" + TICKET + "o[t] = 9; }", [9, 9, 0, 0]),
    "after a return": (
        "if (n == 1) return; uint b = d + 1;" + TICKET + "o[b + t] = 9;",
        [0, 9, 9, 9, 0],
    ),
    "a capacity": (TICKET + "if (t < 2) o[t] = 9;", [9, 9, 0, 0]),
    "calls": ("uint t = take(); put(t, triple(t));", [0, 3, 6, 9]),
    "a loop on the ticket": (TICKET + "for (uint k = 0; k < t; k++) o[t] += 2;", [0, 2, 4, 6]),
    "the first": ("if (atomicAdd(c, 1) == 0) o[0] = 9;", [9, 0]),
    "a flag": ("if (atomicExchange(c, 1) == 0) o[0] = 9;", [9, 0]),
    "a lock that is tried": ("if (atomicCompSwap(c, 0, 1) == 0) atomicAdd(o[0], 9);", [9, 0]),
    "a sum": (TICKET + "atomicAdd(o[0], t * t);", [14, 0]),
    "several each": ("for (uint k = 0; k < n; k++) {" + TICKET + "o[t] = t; }", [*range(6), 0]),
    "a queue": ("while (true) {" + TICKET + "if (t >= 6) break; o[t] += t; }", [*range(6), 0]),
    "a queue in a for": (
        "for (uint t = atomicAdd(c, 1); t < 6; t = atomicAdd(c, 1)) o[t] = t; o[n + 6] = 1;",
        [*range(6), 1, 1, 1, 1, 0],
    ),
    "through a barrier": (LOCAL + "s[t] = t + 5; barrier(); o[n] = s[n];", [5, 6, 7, 8]),
    "two counters": (TICKET + "o[t] = 1; o[4 + atomicAdd(d, 1)] = 2;", [1] * 4 + [2] * 4),
    "the same exchange": ("atomicExchange(o[0], 9);", [9]),
    "adding nothing": ("o[n] = atomicAdd(c, 0) + 1;", [1, 1, 1, 1]),
    "own words": ("o[n] = atomicAdd(a[n], n) + 1;", [1, 1, 1, 1]),
    "in turn": (
        "if (n == 0) atomicAdd(c, 3); memoryBarrierBuffer(); barrier();"
        "if (n == 1) o[0] = atomicAdd(c, 1);",
        [3],
    ),
}
PARTLY = {
    "who drew": (TICKET + "o[t] = n;", [X, X, X, X, 0]),
    "what was drawn": (TICKET + "o[n] = t; o[4 + t] = 1;", [X, X, X, X, 1, 1, 1, 1]),
    "the winner": ("if (atomicAdd(c, 1) == 0) o[0] = n;", [X, 0]),
    "the winner's word": ("if (atomicAdd(c, 1) == 0) o[n] = 1;", [X, X, X, X, 0]),
    "one rare order": (TICKET + "o[t] = uint(t == 2 && n == 0);", [X, X, X, X, 0]),
    "a choice before": ("uint x = 1; if (n == 3) x = 2;" + TICKET + "o[t] = x;", [X, X, X, X, 0]),
    "a choice after": (TICKET + "uint x = 1; if (n == 3) x = 2; o[t] = x;", [X, X, X, X, 0]),
    "a choice in calls": ("if (n == 3) keep(1); else keep(2);" + TICKET + "o[t] = last;", [X] * 4),
    "a choice by the ticket": (TICKET + "uint x = 1; if (t == 3) x = 2; o[n] = x;", [X] * 4 + [0]),
    "an array": (TICKET + "uint x[4] = uint[](0, 0, 0, 0); x[t] = 1; o[n] = x[0];", [X] * 4 + [0]),
    "the trip": ("for (uint k = 0; k < 2; k++) {" + TICKET + "o[t] = k; }", [X] * 8 + [0]),
    "the ticket before": (TICKET + "o[atomicAdd(d, 1)] = t;", [X, X, X, X, 0]),
    "a share of a queue": (
        "uint k = 0; while (atomicAdd(c, 1) < 6) k++; o[n] = k;",
        [X, X, X, X, 0],
    ),
    "different exchanges": ("atomicExchange(o[0], n);", [X, 0]),
    "exchanges in turn": ("if (n < 2) atomicExchange(o[0], 1); else atomicExchange(o[0], 2);", [X]),
    "different operations": ("atomicAdd(o[0], 2); atomicMax(o[0], 5);", [X, 0]),
    "compare and exchange": ("atomicCompSwap(o[0], 0, n + 1);", [X, 0]),
    "a load": ("if (n == 0) o[0] = atomicLoad(c, DEVICE, 0, 0); else atomicAdd(c, 1);", [X, 0]),
    "changed later": ("if (n == 0) o[0] = atomicAdd(c, 1); if (n == 1) atomicAdd(c, 1);", [X, 0]),
    "a loop that exchanges": (
        "uint old = 0, now; while ((now = atomicCompSwap(c, old, old + n + 1)) != old) old = now;",
        [X],
    ),
}
# In each of these, some order leaves another value in one of the first words than lane order does.
ORDER_DECIDES_THE_ADDRESS = {
    "different addends": "o[atomicAdd(c, n + 1)] = 1;",
    "an own offset": TICKET + "atomicAdd(o[t + n], 1);",
    "only some write": TICKET + "if (n == 0) o[t] = 1;",
    "two places": "if (n == 0) o[atomicAdd(c, 1)] = 1; else o[atomicAdd(c, 1)] = 2;",
    "two calls": "if (n == 0) o[take()] = 1; else o[take()] = 2;",
    "another atomic before": "if (n == 0) atomicAdd(c, 2);" + TICKET + "o[t] = 1;",
    "another atomic after": TICKET + "o[t] = 1; if (n == 0) atomicAdd(c, 2);",
    "the last of several": "uint t; for (uint k = 0; k < 2; k++) t = atomicAdd(c, 1); o[t] = 1;",
    "an own write first": "o[n] = 1;" + TICKET + "o[t] = 2;",
    "an own write after": TICKET + "o[t] = 2; o[n] = 1;",
    "an own write in a call": TICKET + "put(t, 2); put(n, 1);",
    "two tickets on a word": "for (uint k = 0; k < 2; k++) {" + TICKET + "o[t % 4] = t; }",
    "a subgroup operation": TICKET + "o[t] = subgroupBroadcastFirst(t);",
}


def optimised(shader):
    command = ["spirv-opt", "-O", "-", "-o", "-"]
    data = subprocess.run(command, input=shader.plan.code, capture_output=True, check=True).stdout
    return planned(data, fill=0)


@pytest.mark.parametrize(
    ("body", "expected"),
    (SAME_IN_EVERY_ORDER | PARTLY).values(),
    ids=list(SAME_IN_EVERY_ORDER | PARTLY),
)
def test_just_what_every_order_gives_is_compared(body, expected):
    assert compared(kernel(body, FUNCTIONS))[: len(expected)] == expected


@pytest.mark.parametrize(
    "body", ORDER_DECIDES_THE_ADDRESS.values(), ids=list(ORDER_DECIDES_THE_ADDRESS)
)
def test_nothing_is_compared_that_an_order_may_overwrite(body):
    assert compared(kernel(body, FUNCTIONS))[:4] == [X] * 4


@pytest.mark.needs("spirv-opt")
def test_the_same_holds_with_phis_in_place_of_variables():
    for name in ("tickets", "calls", "a capacity", "a queue", "a queue in a for", "several each"):
        body, expected = SAME_IN_EVERY_ORDER[name]
        assert compared(optimised(kernel(body, FUNCTIONS)))[: len(expected)] == expected, name
    for body in [*(body for body, _ in PARTLY.values()), *ORDER_DECIDES_THE_ADDRESS.values()]:
        assert compared(optimised(kernel(body, FUNCTIONS)))[0] is X, body


def test_the_counter_is_compared():
    assert compared(kernel(TICKET + "o[t] = n;"), output=1)[0] == 4
    assert compared(kernel(SAME_IN_EVERY_ORDER["a queue"][0]), output=1)[0] == 10


def test_a_workgroups_id_is_the_same_only_for_a_counter_of_its_own():
    local = kernel(LOCAL + "o[4 * gl_WorkGroupID.x + t] = gl_WorkGroupID.x;", workgroups=2)
    assert compared(local)[:8] == [0] * 4 + [1] * 4
    assert compared(kernel(TICKET + "o[t] = gl_WorkGroupID.x;", workgroups=2))[:9] == [X] * 8 + [0]


def test_tickets_go_on_through_batches():
    shader = kernel(TICKET + "if (t % 1000 == 0) o[t / 1000] = t;", size=(64, 1), workgroups=300)
    assert compared(shader)[:21] == [*range(0, 20000, 1000), 0]


def test_what_is_undefined_in_one_order_is_undefined():
    assert verdict(kernel(TICKET + "o[t / 2] = 1;")) == Rule.DATA_RACE
    assert verdict(kernel(TICKET + "o[t + 29] = 1;")) == Rule.OUT_OF_BOUNDS
    assert verdict(kernel("o[atomicAdd(counter, 1)] = 1;")) == Rule.UNINITIALISED


def test_turns_give_what_one_lane_after_another_does():
    random = np.random.default_rng(1)
    for _ in range(50):
        words, operands, comparators = random.integers(0, 4, (3, 20))
        start, turns = random.integers(0, 4, 4), Turns(words)
        held, results = np.tile(start, (3, 1)), np.zeros((3, 20), int)
        for lane, (word, new, wanted) in enumerate(zip(words, operands, comparators, strict=True)):
            results[:, lane] = total, _, old = held[:, word]
            held[:, word] = total + new, new, new if old == wanted else old
        assert (turns.combined(np.add, start[words], operands) == results[0]).all()
        assert (turns.exchanged(start[words], operands) == results[1]).all()
        found, left, _ = turns.compared(start[words], operands, comparators)
        assert (found == results[2]).all()
        assert (left == held[2, words]).all()


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_drivers_give_what_is_compared(driver):
    shaders = [kernel(body, FUNCTIONS) for body, _ in SAME_IN_EVERY_ORDER.values()]
    results = on_driver(driver, shaders)
    for name, shader, outputs in zip(SAME_IN_EVERY_ORDER, shaders, results, strict=True):
        assert not isinstance(outputs, str), (name, outputs)
        assert list(map(str, mismatches(interpret(shader), outputs))) == [], name
