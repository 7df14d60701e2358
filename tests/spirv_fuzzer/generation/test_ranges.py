"""The known ranges and loop proofs that decide where a guard can be left out."""

import itertools
import operator
import random

import pytest

from spirv_fuzzer.generation.arithmetic import BINARY, result_range
from spirv_fuzzer.generation.counting import Counting
from spirv_fuzzer.generation.values import INT, Value, integer
from spirv_ir import Op

TINY = integer(4, True)
SHIFT_AMOUNTS, NATURAL, POSITIVE, ANY = range(4), range(8), range(1, 8), range(-8, 8)
# What each instruction gives, and the operands that its guards let through.
MEANINGS = {
    Op.IAdd: (operator.add, ANY, ANY),
    Op.ISub: (operator.sub, ANY, ANY),
    Op.IMul: (operator.mul, ANY, ANY),
    Op.SDiv: (lambda a, b: int(a / b) if b else None, ANY, ANY),
    Op.UDiv: (lambda a, b: (a % 16) // (b % 16) if b else None, ANY, ANY),
    Op.UMod: (lambda a, b: (a % 16) % (b % 16) if b else None, ANY, ANY),
    Op.SRem: (operator.mod, NATURAL, POSITIVE),
    Op.SMod: (operator.mod, NATURAL, POSITIVE),
    Op.BitwiseAnd: (operator.and_, ANY, ANY),
    Op.BitwiseOr: (operator.or_, ANY, ANY),
    Op.BitwiseXor: (operator.xor, ANY, ANY),
    Op.ShiftLeftLogical: (operator.lshift, ANY, SHIFT_AMOUNTS),
    Op.ShiftRightLogical: (lambda a, b: a % 16 >> b, ANY, SHIFT_AMOUNTS),
    Op.ShiftRightArithmetic: (operator.rshift, ANY, SHIFT_AMOUNTS),
    "SMin": (min, ANY, ANY),
    "SMax": (max, ANY, ANY),
    "UMin": (lambda a, b: min(a % 16, b % 16), ANY, ANY),
    "UMax": (lambda a, b: max(a % 16, b % 16), ANY, ANY),
}


@pytest.mark.parametrize("operation", BINARY)
def test_a_known_range_holds_every_result(operation):
    meaning, *domains = MEANINGS[operation]
    chance, checked = random.Random(0), 0
    for _ in range(800):
        a, b = (Value(0, TINY, *sorted(chance.choices(domain, k=2))) for domain in domains)
        known = result_range(operation, a, b)
        if known and known[0] >= -8 and known[1] <= 7:
            checked += 1
            for pair in itertools.product(range(a.low, a.high + 1), range(b.low, b.high + 1)):
                result = meaning(*pair)
                assert result is None or known[0] <= TINY.wrap(result) <= known[1], pair
    assert checked > 10


UP = Counting(INT, (0, 0), Op.IAdd, 2, Op.SLessThan, (4, 4))
RUNS = {
    "exclusive": (UP, [[0, 2]]),
    "inclusive": (UP._replace(comparison=Op.SLessThanEqual), [[0, 2, 4]]),
    "each start": (UP._replace(starts=(3, 4)), [[3], []]),
    "the farthest bound": (UP._replace(bounds=(1, 5)), [[0, 2, 4]]),
    "tested last": (UP._replace(starts=(9, 9), tests_last=True), [[9]]),
    "on the old value": (UP._replace(tests_last=True, tests_old_value=True), [[0, 2, 4]]),
    "steps over its bound": (UP._replace(comparison=Op.INotEqual, bounds=(3, 3)), None),
    "unsigned never below 0": (
        UP._replace(stride=-1, comparison=Op.UGreaterThanEqual, bounds=(0, 0)),
        None,
    ),
}


@pytest.mark.parametrize(("counting", "runs"), RUNS.values(), ids=list(RUNS))
def test_simulates_a_counter(counting, runs):
    assert counting.longest_runs(8) == runs
