"""Planted culprits pin the minimum and bound the checks."""

import random
import struct
from array import array
from functools import partial
from statistics import mean
from zlib import crc32

import pytest

from spirv_ir import Op, from_binary, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.schedule import reduce_function_body
from tests.support.conformance import DATA, MODULES
from tests.support.modules import FunctionOracle, assembled, having, haystack, opcodes, reduced
from tests.support.shaders import assert_valid, shader

SKELETON = 9  # an empty vertex shader
SHADER = (DATA / "modules" / "bezout_pairs.spv").read_bytes()


@pytest.mark.parametrize("functions", [1, 30])
def test_one_culprit_is_found_in_about_as_many_checks_as_bisection_takes(functions):
    problem, answers = reduced(haystack(4_000, functions), having(Op.BitReverse))
    assert problem.best.instructions == SKELETON + 3  # with a type and an operand
    assert len(answers) <= 25
    assert "revisit" not in problem.passes
    assert_valid(problem.best.binary)


def test_a_bug_in_a_declaration_keeps_none_of_its_users():
    constants = "\n".join(f"%{n} = OpConstant %8 {n * 7919}" for n in range(100, 400))
    sums = "\n".join(f"%{n + 300} = OpIAdd %8 %{n} %11" for n in range(100, 400))
    start = assembled(shader(f"{sums}\nOpReturn", types=constants))
    problem, answers = reduced(start, lambda binary: struct.pack("<I", 321 * 7919) in binary)
    assert problem.best.instructions == SKELETON + 2
    assert len(answers) <= 20


def test_a_value_that_must_reach_an_output_keeps_no_detours():
    def reaches_output(binary):
        module = from_binary(binary)
        stores = [i for i in module.walk() if i.opcode == Op.Store]
        pending = [s.operands[1] for s in stores if s.operands[0] == 22]
        for value in pending:
            if module[value].opcode == Op.Load:
                pending += [
                    s.operands[1] for s in stores if s.operands[0] == module[value].operands[0]
                ]
            pending += module[value].operand_ids
        return 50 in pending

    body = """%24 = OpVariable %20 Function
        %50 = OpBitReverse %8 %11
        %51 = OpIAdd %8 %50 %11
        OpStore %24 %51
        %52 = OpLoad %8 %24
        %53 = OpNot %8 %52
        OpStore %22 %53
        OpReturn"""
    types = """%20 = OpTypePointer Function %8
        %21 = OpTypePointer Private %8
        %22 = OpVariable %21 Private"""
    problem, _ = reduced(assembled(shader(body, types=types)), reaches_output, skip=["copies"])
    assert opcodes(problem.best.binary)[-5:-2] == [Op.Label, Op.BitReverse, Op.Store]


def test_a_long_chain_between_two_needed_instructions_costs_few_checks():
    def feeds(binary):
        module = from_binary(binary)
        values = [i for i in module.walk() if i.opcode == Op.BitCount]
        while values and values[-1].opcode in (Op.BitCount, Op.Not):
            values.append(module[values[-1].operands[0]])
        return bool(values) and values[-1].opcode == Op.BitReverse

    links = "\n".join(f"%{n + 1} = OpNot %8 %{n}" for n in range(100, 140))
    body = f"%100 = OpBitReverse %8 %11\n{links}\n%150 = OpBitCount %8 %140\nOpReturn"
    problem, answers = reduced(assembled(shader(body)), feeds)
    assert problem.best.instructions == SKELETON + 4
    assert len(answers) <= 22


def test_a_message_that_names_the_culprit_saves_the_bisection():
    start = haystack(1_000, 5)
    (culprit,) = (i.result_id for i in from_binary(start).walk() if i.opcode == Op.BitReverse)
    silent, named, misled = (
        reduced(start, having(Op.BitReverse), message=message)
        for message in ("", f"error: bad operand of %{culprit}", f"error: %{culprit + 50} is bad")
    )
    assert {problem.best.instructions for problem, _ in (silent, named, misled)} == {SKELETON + 3}
    assert len(named[1]) <= len(silent[1]) - 5


def test_a_bug_that_comes_and_goes_with_unrelated_code_keeps_little_of_it():
    def check(salt, binary):
        ops = opcodes(binary)
        return binary == start or (Op.BitReverse in ops and crc32(array("H", ops), salt) % 2)

    start = haystack(300, 3)
    runs = {salt: reduced(start, partial(check, salt)) for salt in range(2, 22)}
    assert mean(problem.best.instructions for problem, _ in runs.values()) <= 2 * SKELETON
    salt = next(n for n, (problem, _) in runs.items() if "revisit" in problem.passes)
    assert list(runs[salt][1]) == list(reduced(start, partial(check, salt), ahead=3)[1])


def test_the_first_candidate_reveals_nothing():
    _, answers = reduced((DATA / "modules" / "bezout_pairs_lines.spv").read_bytes(), bool)
    first = from_binary(next(iter(answers)))
    assert not {i.opcode for i in first.walk()} & {Op.Name, Op.MemberName, Op.String, Op.Source}
    assert not any(i.lines for i in first.walk())


def test_drawing_candidates_ahead_changes_nothing():
    check = having(Op.SDiv, Op.LoopMerge, Op.Store)
    alone, ahead = (reduced(SHADER, check, ahead=count) for count in (0, 3))
    assert list(alone[1]) == list(ahead[1])
    assert alone[0].passes == ahead[0].passes


def test_a_check_that_accepts_nothing_else_ends():
    start = assembled(shader("%50 = OpBitReverse %8 %10\nOpReturn"))
    problem, answers = reduced(start, start.__eq__)
    assert problem.best.binary == start
    assert len(answers) < 50


def outside(binary, function_id):
    module = from_binary(binary)
    inside = {
        i
        for block in module.function(function_id).blocks
        for i in (block.label, *block.instructions)
    }
    return [i.encode() for i in module.walk() if i not in inside and i.opcode != Op.Name]


@pytest.mark.parametrize("most_checks", [0, 1, 4, 100])
def test_a_body_is_reduced_within_its_function_and_its_allowance(most_checks):
    start = from_binary(SHADER)
    (function,) = (f for f in start.functions if any(i.opcode == Op.SDiv for i in f.walk()))
    oracle = FunctionOracle(having(Op.SDiv))
    problem = ReductionProblem(oracle, Variant(SHADER))
    problem.begin("bodies")
    module = from_binary(SHADER)
    reduce_function_body(problem, module, function.id, lambda m: Variant(to_binary(m)), most_checks)

    assert min(most_checks, 5) <= len(oracle.answers) <= most_checks
    assert set(problem.passes) <= {"bodies"}
    for candidate in oracle.answers:
        assert outside(candidate, function.id) == outside(SHADER, function.id)
        assert set(from_binary(candidate).def_use.definitions) <= set(start.def_use.definitions)
        assert_valid(candidate)
    if most_checks == 100:
        (block,) = from_binary(problem.best.binary).function(function.id).blocks
        assert [i.opcode for i in block.instructions] == [Op.SDiv, Op.ReturnValue]


@pytest.mark.parametrize("seed", range(40))
def test_a_module_with_a_wrong_id_is_reduced_around_it(seed):
    chance = random.Random(seed)
    module = from_binary(chance.choice(MODULES).read_bytes())
    culprit = chance.choice([i for f in module.functions for i in f.walk() if i.id_positions])
    module.set_operand(culprit, culprit.id_positions[0], chance.randrange(1, module.bound + 3))
    start = Variant(to_binary(module))
    problem, _ = reduced(start.binary, lambda binary: culprit.encode() in binary, keep_valid=False)
    assert problem.best.size < start.size
