"""Each pass by itself, for a compiler that takes OpBitReverse for OpNot."""

from collections import Counter

import pytest

from spirv_execution.interface.input_file import parse_inputs
from spirv_execution.interface.inputs import Inputs, Source
from spirv_ir import Op, Section
from spirv_reducer.module import SCHEDULES
from tests.support import interpreting
from tests.support.glsl import compute, fragment
from tests.support.miscompiling import mistaking, reduced
from tests.support.modules import names_in, opcodes
from tests.support.shaders import assert_valid

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val")

FAULT = mistaking(Op.BitReverse, Op.Not)
BUFFER = "layout(binding = 0) buffer Data { int d[8]; };"
WRONG = "bitfieldReverse(d[0])"

# For each pass: a shader, and how often some opcodes are left in it.
CASES = {
    "slice": (f"d[1] = d[2] * d[3]; d[4] = {WRONG};", {Op.IMul: 0, Op.Store: 1}),
    "slice: keeps the next store to what is read": (
        f"d[4] = {WRONG}; d[0] = d[1] * d[2]; d[0] = 5;",
        {Op.IMul: 0, Op.Store: 2},
    ),
    "slice: keeps a loop's counter": (
        "for (int i = 0; i < 3; i++) { d[1] *= 3; d[2] += bitfieldReverse(d[0]); }",
        {Op.IMul: 0, Op.IAdd: 2, Op.LoopMerge: 1},
    ),
    "unreached": (
        f"d[1] = d[2] * d[3]; if (d[0] < 0) d[5] = d[2] - d[3]; d[4] = {WRONG};",
        {Op.IMul: 1, Op.ISub: 0},
    ),
    "observe": (
        f"d[4] = ((((({WRONG} + d[1]) ^ d[2]) * 3) - d[3]) * 5) ^ d[1];",
        {Op.IMul: 0, Op.ISub: 0, Op.BitwiseXor: 0},
    ),
    "fold": ("int k = 3; k *= 5; d[4] = bitfieldReverse(k);", {Op.IMul: 0, Op.Variable: 1}),
    "loads": (
        "d[4] = bitfieldReverse(d[0] * d[1] - d[2]);",
        {Op.IMul: 0, Op.ISub: 0, Op.Load: 1},
    ),
    "operands": (f"d[4] = {WRONG} * 3;", {Op.IMul: 0}),
    "branches": (f"if (d[1] > 0) d[4] = {WRONG}; else d[4] = 1;", {Op.SelectionMerge: 0}),
    "branches: a switch": (
        f"switch (d[0]) {{ case 1: d[4] = 1; break; case 11: d[4] = {WRONG}; }}",
        {Op.Switch: 0, Op.Store: 1},
    ),
    "once": (f"for (int i = 0; i < 3; i++) d[4] = {WRONG};", {Op.LoopMerge: 0}),
    "effects": (f"d[0] += 2; barrier(); d[4] = {WRONG};", {Op.Store: 1, Op.ControlBarrier: 0}),
    "promote": (
        f"int s = 0; for (int i = 0; i < 3; i++) s += {WRONG}; d[4] = s;",
        {Op.Variable: 1, Op.Phi: 2},
    ),
    "promote: in parts": (
        f"ivec3 v = ivec3(d[1]); if (d[2] > 0) v.y = {WRONG}; d[4] = v.y;",
        {Op.Variable: 1, Op.Phi: 1},
    ),
    "forward": (f"d[0] = ivec2({WRONG}, d[1]).x;", {Op.CompositeExtract: 0, Op.AccessChain: 1}),
    "scalars": (
        "d[4] = (bitfieldReverse(ivec2(d[0], d[1])) * 3).y;",
        {Op.TypeVector: 0, Op.Load: 1},
    ),
    "signs": (f"d[4] = int(uint({WRONG}) / 3u);", {Op.TypeInt: 1}),
}


def counts_in(binary, wanted):
    counts = Counter(opcodes(binary))
    return {opcode: counts[opcode] for opcode in wanted}


@pytest.mark.parametrize("name", CASES)
def test_a_pass_makes_its_edit(name):
    (body, wanted), only = CASES[name], name.partition(":")[0]
    start = compute(body, BUFFER)
    result = reduced(start, FAULT, only=[only, "unused"])
    assert counts_in(start, wanted) != wanted
    assert counts_in(result.best.binary, wanted) == wanted
    assert_valid(result.best.binary)


def test_every_new_pass_has_a_test():
    elsewhere = {"outputs", "trips", "invocations", "inputs", "initialise", "settings"}
    new = set(names_in(SCHEDULES["wrong result"])) - set(names_in(SCHEDULES["crash"]))
    assert {name.partition(":")[0] for name in CASES} | elsewhere == new | {"promote"}


def test_a_specialisation_value_becomes_the_default_and_needless_keys_go():
    start = compute(
        f"if (N == 5) d[4] = {WRONG};", f"layout(constant_id = 2) const int N = 1; {BUFFER}"
    )
    inputs = Inputs(specialization={2: 5}, filter="linear", subgroup_size=32)
    result = reduced(start, FAULT, inputs, only=["settings"])
    assert [i.operands for i in result.module.walk() if i.opcode == Op.SpecConstant] == [(5,)]
    kept = parse_inputs(result.best.inputs)
    assert (kept.specialization, kept.filter, kept.subgroup_size) == ({}, "nearest", 8)


def test_a_dump_is_cut_after_the_last_element_that_is_used():
    start = compute(f"d[4] = {WRONG};", "layout(binding = 0) buffer Data { int d[]; };")
    inputs = Inputs(sources={(0, 0, 0): Source(data=bytes([7, 0, 0, 0]) * 10_000)})
    result = reduced(start, FAULT, inputs, only=["inputs"])
    assert result.inputs.buffers[0, 0, 0][0] == 7
    assert len(result.inputs.buffers[0, 0, 0]) == 5


def test_with_every_pass_skipped_nothing_is_checked():
    assert reduced(compute(CASES["slice"][0], BUFFER), FAULT, only=[]).candidates == []


def test_a_load_gets_the_value_that_it_replaces():
    result = reduced(compute(CASES["loads"][0], BUFFER), FAULT, only=["loads"])
    assert 11 * 48 - 85 in result.inputs.buffers[0, 0, 0]


def test_the_wrong_output_is_found_by_bisection_if_the_check_does_not_name_it():
    body = "".join(f"d[{n}] = {WRONG if n == 6 else f'd[0] * {n + 1}'};" for n in range(1, 8))
    result = reduced(compute(body, BUFFER), FAULT, only=["outputs"], tells_value=False)
    assert opcodes(result.best.binary).count(Op.Store) == 1
    assert len(result.candidates) <= 4


def test_a_loop_keeps_the_fewest_trips_that_show_the_fault():
    body = "for (int i = 0; i < 40; i += 2) if (i == 4) d[4] = bitfieldReverse(i);"
    result = reduced(compute(body, BUFFER), FAULT, only=["trips"])
    assert list(result.execution.trace.trips.values()) == [3]


@pytest.mark.parametrize(("first_wrong", "invocations"), [(0, 1), (1, 2)])
def test_invocations_are_cut(first_wrong, invocations):
    start = compute(
        f"uint n = gl_GlobalInvocationID.x; if (n >= {first_wrong}) d[n] = bitfieldReverse(d[n]);",
        "layout(local_size_x = 8) in; layout(binding = 0) buffer Data { int d[]; };",
    )
    result = reduced(start, FAULT, Inputs(workgroups=(4, 1, 1)), only=["invocations"])
    assert result.execution.trace.invocations == invocations
    assert_valid(result.best.binary)


def test_the_image_shrinks_until_it_ends_at_the_first_wrong_pixel():
    start = fragment("colour = vec4(0.25 * (int(gl_FragCoord.x) + int(gl_FragCoord.x)));")
    result = reduced(
        start, mistaking(Op.IAdd, Op.ISub), Inputs(size=(32, 32)), only=["invocations"]
    )
    assert result.inputs.size == (2, 1)


def test_only_the_inputs_that_are_read_are_listed():
    result = reduced(compute("d[6] = bitfieldReverse(d[2]);", BUFFER), FAULT, only=["inputs"])
    assert parse_inputs(result.best.inputs) == Inputs(buffers={(0, 0, 0): (0, 0, 85)}, fill=0)


def test_an_input_follows_its_load_when_members_go():
    block = "layout(binding = 0) buffer Data { int a; int b; int c; };"
    result = reduced(compute("c = bitfieldReverse(c);", block), FAULT, only=["members"])
    assert result.inputs.buffers[0, 0, 0] == (85,)


def test_a_harmless_uninitialised_read_gets_an_initialiser():
    start = compute(f"ivec2 v; v.x = {WRONG}; d[4] = (v + 1).x;", BUFFER)
    result = reduced(start, FAULT, only=["initialise"])
    (variable,) = (i for i in result.module.functions[0].walk() if i.opcode == Op.Variable)
    assert result.module[variable.operands[1]].opcode == Op.ConstantNull


def test_a_harmless_undef_becomes_zero():
    start = interpreting.assembly(
        """%pair = OpCompositeConstruct %ivec2 %two %undef
        %reversed = OpBitReverse %ivec2 %pair
        %result = OpCompositeExtract %int %reversed 0"""
    ).plan.code
    result = reduced(start, FAULT, only=["initialise"])
    assert Op.Undef not in {i.opcode for i in result.module.section(Section.GLOBALS)}
