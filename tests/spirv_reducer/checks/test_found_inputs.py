"""Checks and commands on inputs that a search found, or that name more than lists of values."""

import json
import struct
import sys
from pathlib import Path

import pytest

from spirv_execution.interface.input_file import read_inputs
from spirv_ir import Op, from_binary, from_text, to_binary
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.failure import Failure
from spirv_reducer.hunting.programs import Shader
from spirv_reducer.hunting.tester import open_tester
from spirv_reducer.options import Options
from tests.support import plant
from tests.support.checks import lines_of
from tests.support.commands import shrink, summary_of
from tests.support.faulty_driver import answers_of_each_process, plant_in_driver
from tests.support.glsl import compute, fragment, write_inputs
from tests.support.tools import DRIVERS, icd_file

pytestmark = [
    pytest.mark.needs("glslangValidator", "spirv-val", "spirv-opt"),
    pytest.mark.usefixtures("scratch"),
]

BLOCKS = """layout(binding = 0) buffer Data { int data[4]; };
    layout(push_constant) uniform Push { int count; vec2 scale; };
    layout(constant_id = 5) const int COLUMNS = 1;"""
GUARDED = "data[2] = 1; if (count > 1000) data[1] = data[0] + 7;"
BY_CONSTANT = "data[2] = 1; if (COLUMNS > 1) data[1] = data[0] + 7;"
TWO_ENTRY_POINTS = """; Version: 1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %first "first"
OpEntryPoint GLCompute %second "second"
OpExecutionMode %first LocalSize 1 1 1
OpExecutionMode %second LocalSize 1 1 1
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%int = OpTypeInt 32 1
%zero = OpConstant %int 0
%seven = OpConstant %int 7
%block = OpTypeStruct %int
%to_block = OpTypePointer StorageBuffer %block
%to_int = OpTypePointer StorageBuffer %int
%data = OpVariable %to_block StorageBuffer
%first = OpFunction %void None %signature
%a = OpLabel
%p = OpAccessChain %to_int %data %zero
OpStore %p %seven
OpReturn
OpFunctionEnd
%second = OpFunction %void None %signature
%b = OpLabel
%q = OpAccessChain %to_int %data %zero
%old = OpLoad %int %q
%new = OpIAdd %int %old %seven
OpStore %q %new
OpReturn
OpFunctionEnd"""


def saved(module):
    Path("in.spv").write_bytes(module)
    return "in.spv"


def planting(fault):
    return f"echo >> runs; {sys.executable} -S {plant.__file__} {fault} {{}} {{out}}"


def values_of(ran):
    assert ran.status == 0, ran.err
    return json.loads(ran.out)["buffers"][0]["values"]


def lavapipe():
    return "--vulkan", "--device", icd_file("debian-lavapipe")


def test_a_fault_behind_a_guard_is_found_reduced_and_repeated():
    tool = planting("iadd-to-isub")
    ran = shrink("--through", tool, saved(compute(GUARDED, BLOCKS)), "-j1", "-o", "out")
    assert ran.status == 0, ran.err
    assert "but on ones that a search found" in ran.out
    module = from_binary(Path("out/variant.spv").read_bytes())
    assert sum(each.opcode == Op.IAdd for each in module.walk()) == 1
    assert shrink("--through", tool, "out/variant.spv", "--inputs", "out/inputs.json").status == 0


def test_the_search_costs_a_tool_no_run():
    ran = shrink(
        "--through",
        planting("iadd-to-isub"),
        saved(compute(GUARDED, BLOCKS)),
        "-j1",
        "--max-checks",
        1,
    )
    assert (ran.status, len(lines_of("runs"))) == (5, 1), ran.err


def test_a_run_resumes_on_the_inputs_that_it_found(monkeypatch):
    words = ("--through", planting("iadd-to-isub"), saved(compute(GUARDED, BLOCKS)), "-j1")
    shrink(*words, "--max-checks", 1)
    monkeypatch.setattr("spirv_reducer.references.choosing_inputs._found", None)
    ran = shrink(*words)
    assert "Resuming" in ran.err
    assert summary_of("in-reduced")["state"] == "minimal"


def test_status_3_says_what_was_exercised_and_what_guards_the_rest():
    module = compute("data[2] = count + 1; if (count * count == 2) data[1] = data[0] + 7;", BLOCKS)
    ran = shrink("--through", "cp {} {out}", saved(module))
    assert ran.status == 3
    assert "% of the shader's computations into compared outputs" in ran.err
    assert "which depends on member count of push constants" in ran.err


def test_a_tool_that_is_meant_to_freeze_constants_is_not_blamed():
    tool = "spirv-opt --freeze-spec-const {} -o {out}"
    assert shrink("--through", tool, saved(compute(BY_CONSTANT, BLOCKS))).status == 3


def test_a_lost_constant_that_nothing_reads_hides_no_fault():
    module = compute("int unused = COLUMNS; data[1] = data[0] + 7;", BLOCKS)
    planted = f"{sys.executable} {plant.__file__} iadd-to-isub tmp.spv {{out}}"
    tool = f"spirv-opt -O {{}} -o tmp.spv && {planted}"
    inputs = write_inputs(Path(), specialization={"5": 3})
    assert shrink("--through", tool, saved(module), "--inputs", inputs, "-j1").status == 0


def test_a_drivers_fault_behind_a_constant_is_found(monkeypatch):
    plant_in_driver(monkeypatch, Op.IAdd, Op.ISub)
    ran = shrink(*lavapipe(), saved(compute(BY_CONSTANT, BLOCKS)), "--max-checks", 1)
    assert ran.status == 5, ran.err
    assert read_inputs(Path("in-reduced/inputs.json")).specialization[5] > 1


def test_the_search_costs_a_driver_one_process(monkeypatch):
    asked = answers_of_each_process(monkeypatch)
    module = saved(compute(f"{GUARDED} {BY_CONSTANT}", BLOCKS))
    assert (
        shrink(
            *lavapipe(), module, "--inputs", write_inputs(Path(), fill=1, specialization={"5": 1})
        ).status
        == 3
    )
    without, asked[:] = len(asked), []
    assert shrink(*lavapipe(), module).status == 3
    assert len(asked) == without + 1
    assert asked[-1] > 1


def test_a_hunt_gives_a_shader_inputs_on_which_it_is_defined():
    case = Case(compute(GUARDED, BLOCKS))
    with open_tester(Options(through=planting("iadd-to-isub"))) as tester:
        assert not isinstance(tester.attempt(case, 0), Failure)
        found = [tester.attempt(case, seed, Shader("s", case)) for seed in range(8)]
    assert any(isinstance(each, Failure) for each in found)


def test_run_searches_only_when_it_is_asked_to():
    module = saved(compute(GUARDED, BLOCKS))
    assert values_of(shrink("run", module, "--json"))[:2] == [11, 48]
    first, second, *_ = values_of(shrink("run", module, "--json", "--search"))
    assert second == (first + 7 + 2**31) % 2**32 - 2**31


@pytest.mark.parametrize("name", [None, *DRIVERS])
def test_constants_of_each_type_get_their_values(name):
    declarations = """layout(constant_id = 1) const int I = 1;
        layout(constant_id = 2) const bool B = false;
        layout(constant_id = 3) const float F = 1;
        layout(constant_id = 4) const uint SIZE = 1;
        layout(binding = 0) buffer Data { int data[4]; };"""
    module = compute("data = int[](I, int(B), int(4 * F), int(SIZE));", declarations)
    inputs = write_inputs(Path(), specialization={"1": -9, "2": True, "3": 2.5, "4": 6})
    device = ("--vulkan", "--device", icd_file(name)) if name else ()
    assert values_of(shrink("run", saved(module), "--inputs", inputs, "--json", *device)) == [
        -9,
        1,
        10,
        6,
    ]


def test_an_id_with_two_defaults_gets_the_larger():
    declarations = """layout(local_size_x_id = 0) in; layout(constant_id = 0) const uint N = 8;
        layout(binding = 0) buffer Data { uint data[2]; };"""
    module = saved(
        compute(
            "if (gl_LocalInvocationIndex == 0) data = uint[](N, gl_WorkGroupSize.x);", declarations
        )
    )
    for device in ((), lavapipe()):
        assert values_of(shrink("run", module, "--json", *device)) == [8, 8]


@pytest.mark.parametrize("name", DRIVERS)
@pytest.mark.parametrize("is_front", [False, True])
def test_drivers_agree_on_the_face(name, is_front):
    module = saved(fragment("colour = vec4(gl_FrontFacing);"))
    inputs = write_inputs(Path(), front_facing=is_front, size=[2, 2])
    for device in ((), ("--vulkan", "--device", icd_file(name))):
        ran = shrink("run", module, "--inputs", inputs, "--json", *device)
        assert set(json.loads(ran.out)["images"][0]["values"]) == {255 * is_front}


def test_a_read_past_an_edge_is_only_not_compared_if_the_inputs_say_so():
    blocks = """layout(binding = 0) buffer D { uint data[2]; };
        layout(binding = 1, r32ui) uniform readonly uimage2D picture;"""
    module = saved(compute("data[0] = imageLoad(picture, ivec2(-1, 0)).x; data[1] = 3;", blocks))
    assert shrink("run", module).status == 7
    inputs = write_inputs(Path(), robust_image_reads=True)
    assert values_of(shrink("run", module, "--inputs", inputs, "--json")) == [None, 3]


def test_an_entry_point_is_chosen_by_name_and_the_others_are_named():
    module = saved(to_binary(from_text(TWO_ENTRY_POINTS)))
    ran = shrink("run", module, "--json")
    assert values_of(ran) == [7]
    assert "running 'first', not 'second'" in ran.err
    for device in ((), lavapipe()):
        inputs = write_inputs(Path(), entry_point="second")
        assert values_of(shrink("run", module, "--json", "--inputs", inputs, *device)) == [18]
    ran = shrink("run", module, "--inputs", write_inputs(Path(), entry_point="third"))
    assert ran.status == 2
    assert "entry_point is 'third', and it has first, second" in ran.err


def test_a_fault_in_a_second_entry_point_is_found_and_reduced():
    ran = shrink(
        "--through", planting("iadd-to-isub"), saved(to_binary(from_text(TWO_ENTRY_POINTS))), "-j1"
    )
    assert ran.status == 0, ran.err
    module = from_binary(Path("in-reduced/variant.spv").read_bytes())
    assert sum(each.opcode == Op.EntryPoint for each in module.walk()) == 1


def test_members_go_by_name():
    blocks = """struct Light { vec2 at; int kind; };
        layout(binding = 0) buffer Data { int total; Light lights[2]; int rest[]; };
        layout(push_constant) uniform Push { int count; vec2 scale; };"""
    module = saved(compute("total = count + int(scale.y);", blocks))
    members = {"lights[1].kind": -4, "lights[0].at": [2, 3], "rest[2]": 9}
    inputs = write_inputs(
        Path(),
        buffers=[{"binding": 0, "values": members, "length": 3}],
        push_constants={"scale": [0, 5], "count": 20},
    )
    values = values_of(shrink("run", module, "--inputs", inputs, "--json"))
    assert (values[:3], values[6], values[9:]) == ([25, 2, 3], -4, [9])


def test_dumps_are_read_beside_the_input_file_and_last_in_a_result():
    blocks = """layout(binding = 0) buffer Data { int total; int data[]; };
        layout(binding = 1, r32i) uniform readonly iimage2D picture;"""
    module = saved(
        compute("total = data.length() + data[4999] * imageLoad(picture, ivec2(2, 1)).x;", blocks)
    )
    (folder := Path("my dumps")).mkdir()
    (folder / "buffer.bin").write_bytes(struct.pack("<5001i", *range(5001)))
    (folder / "image.bin").write_bytes(struct.pack("<6i", *range(6)))
    entries = [
        {"binding": 0, "file": "buffer.bin"},
        {"binding": 1, "file": "image.bin", "size": [3, 2]},
    ]
    inputs = write_inputs(folder, buffers=entries)
    for device in ((), lavapipe()):
        assert values_of(shrink("run", module, "--inputs", inputs, "--json", *device))[0] == 30_000
    shrink("--through", planting("iadd-to-isub"), module, "--inputs", inputs, "--max-checks", 1)
    folder.rename("gone")
    assert values_of(shrink("run", "in-reduced", "--json"))[0] == 30_000


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"push_constants": {"cuont": 1}}, "has no member 'cuont'; its members are count, scale"),
        ({"push_constants": {"scale": [1, 2, 3]}}, "has 3 values, and the member holds 2"),
        ({"push_constants": {"count": 0.5}}, "value 0 must be of type int32"),
        ({"specialization": {"5": 0.5}}, "SpecId 5 must be of type int32"),
        ({"specialization": {"COLUMNS": 1}}, "keys are SpecIds"),
        (
            {"buffers": [{"binding": 0, "file": "none.bin"}]},
            "'none.bin', cannot be read: No such file",
        ),
        ({"buffers": [{"binding": 0, "base64": "AAAA"}]}, "has 3 bytes, and the block holds 16"),
        ({"buffers": [{"binding": 0, "base64": "?"}]}, "base64 cannot be read"),
        ({"buffers": [{"binding": 0, "integers": "huge"}]}, 'integers must be one of "small"'),
        ({"buffers": [{"binding": 0, "region": 0}]}, "is a region, which has no set"),
        ({"robust": 1}, "robust must be true or false"),
        ({"entry_point": 1}, "entry_point must be a string"),
        ({"sources": {}}, "unknown key 'sources'"),
    ],
)
def test_a_bad_input_file_is_refused_with_its_cause(fields, cause):
    ran = shrink(
        "run",
        saved(compute(BY_CONSTANT + GUARDED, BLOCKS)),
        "--inputs",
        write_inputs(Path(), **fields),
    )
    assert ran.status == 2
    assert "my inputs.json" in ran.err
    assert cause in ran.err


@pytest.mark.parametrize("flags", [(), ("--search",)])
def test_written_inputs_have_names_and_give_the_same_run(flags):
    module = saved(compute(BY_CONSTANT + GUARDED, BLOCKS))
    assert shrink("run", module, "--write-inputs", "edit.json", *flags).status == 0
    written = json.loads(Path("edit.json").read_text())
    assert (list(written["push_constants"]), list(written["specialization"])) == (
        ["count", "scale"],
        ["5"],
    )
    again = shrink("run", module, "--inputs", "edit.json", "--json")
    assert again.out == shrink("run", module, "--json", *flags).out


def test_inputs_are_never_written_over_a_file():
    Path("edit.json").write_text("mine")
    ran = shrink("run", saved(compute("")), "--write-inputs", "edit.json")
    assert (ran.status, Path("edit.json").read_text()) == (2, "mine")
