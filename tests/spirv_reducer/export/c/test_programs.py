"""Programs for each kind of resource, output and state, on correct drivers."""

import re
import struct
from pathlib import Path

import attrs
import numpy as np
import pytest

from spirv_execution.interface.outputs import Output
from spirv_execution.interpreter import Conditions, interpret
from spirv_execution.pipelines import structs
from spirv_execution.pipelines.pipeline import pipeline_of
from spirv_execution.vulkan.registry import FEATURE_STRUCTS
from spirv_ir import Op
from spirv_reducer.export.c.bounds import bounds_of
from spirv_reducer.export.c.program import Program, Setting
from spirv_reducer.export.c.source import Source
from spirv_reducer.export.c.structs import StructWriter, enum_text, is_in_all_headers
from spirv_reducer.references.differences import difference_from
from tests.support import kernels, memory_kernels
from tests.support.archives import Recording
from tests.support.drivers import device_of
from tests.support.glsl import SHADERS, compute, fragment, shader_file
from tests.support.graphics import CASES
from tests.support.interpreting import planned
from tests.support.reproducers import built, run_on
from tests.support.shim import faulty_driver
from tests.support.tools import icd_file

pytestmark = [
    pytest.mark.needs("vulkan", "glslangValidator", "cc"),
    pytest.mark.usefixtures("scratch"),
]

OLD, NEW = "debian-lavapipe", "conda-lavapipe"
FLOATS = "layout(binding = 0) buffer Data { float data[4]; };"
NODE = """layout(buffer_reference) buffer Node { uint v[2]; };
    layout(binding = 1) buffer Holder { uint first; Node node; };
    layout(push_constant) uniform Pushed { Node pushed; };"""
SHADERS_BY_NAME = {
    **{
        path.name: lambda name=path.name: planned(shader_file(name), size=(4, 4))
        for path in sorted(SHADERS.iterdir())
    },
    **CASES,
    "addresses": lambda: memory_kernels.kernel("o[0] = node.v[1]; pushed.v[0] += first;", NODE),
    "subgroups": lambda: kernels.kernel("o[n] = subgroupAdd(n);", size=(16, 1)),
}


def program_for(driver=OLD, **setting):
    return Program(Setting(device_of(driver), **setting))


def bounds_for(shader, driver=OLD, tolerance=None):
    conditions = Conditions(device_of(driver).subgroup_size)
    return bounds_of(shader, conditions.interpret(shader), conditions, tolerance)


def compiled(program, edit=lambda text: text):
    Path("reproduce.c").write_text(edit(program.text([])))
    return built("reproduce.c")


def expecting(shader, bounds=None, driver=OLD):
    (program := program_for(driver)).expect(shader, bounds or bounds_for(shader, driver))
    return program


@pytest.mark.parametrize("name", SHADERS_BY_NAME)
def test_a_correct_driver_passes_in_silence(name):
    status, lines = run_on(compiled(expecting(SHADERS_BY_NAME[name]())), icd_file(OLD))
    assert status == 0, lines
    assert re.fullmatch(r"PASS: 0 of [1-9]\d* values are wrong", "\n".join(lines))


@pytest.mark.parametrize(
    ("function", "instead", "status", "said"),
    [
        ("vkCreateComputePipelines", "VK_ERROR_UNKNOWN", 1, "VkResult -13 from vkCreateCompute"),
        ("vkCreateComputePipelines", "VK_ERROR_OUT_OF_HOST_MEMORY", 2, "VkResult -1 from"),
        ("vkCreateComputePipelines", "(exit(0), 0)", 1, "exit(0) while compiling"),
        ("vkQueueWaitIdle", "VK_ERROR_DEVICE_LOST", 1, "VkResult -4 from vkQueueWaitIdle"),
        ("vkQueueWaitIdle", "(abort(), 0)", 1, "signal 6 (Aborted) while running"),
        ("vkCreateDevice", "(abort(), 0)", 2, "while setting up"),
    ],
)
def test_only_a_failure_on_the_module_is_blamed(function, instead, status, said):
    def planted(text):
        other = f"#define {function}(...) ({function}(__VA_ARGS__), {instead})\n"
        return text.replace("#define DEVICE", f"{other}#define DEVICE")

    (program := program_for()).run(planned(compute("data[0] = 1;")))
    ran = run_on(compiled(program, planted), icd_file(OLD))
    assert (ran.status, said in ran.lines[-1]) == (status, True), ran.lines


def test_a_driver_that_takes_too_much_memory_fails():
    def greedy(text):
        compiling = 'begin("compiling", FAILED);'
        endless = text.replace("  limit_memory();\n", "").replace(
            compiling, f"{compiling} limit_memory(); for (;;) {{}}"
        )
        return endless.replace("0.5 * sysconf", "1e-9 * sysconf")

    (program := program_for(limits_memory=True)).run(planned(compute("data[0] = 1;")))
    assert run_on(compiled(program, greedy), icd_file(OLD)) == (
        1,
        ["FAIL: the driver took more than half of the machine's memory"],
    )


def test_buffers_in_a_devices_own_memory():
    def as_discrete(text):
        assert "VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU" in text
        return text.replace("TYPE_DISCRETE_GPU", "TYPE_CPU")

    program = compiled(expecting(SHADERS_BY_NAME["addresses"]()), as_discrete)
    status, lines = run_on(program, icd_file(OLD))
    assert (status, len(lines)) == (0, 1), lines


@pytest.mark.parametrize("kind", ["compute", "graphics", "rendering", "linked", "ray_tracing"])
def test_pipelines_are_built(kind):
    getattr(recording := Recording(), kind)()
    (program := program_for(NEW)).build(pipeline_of(recording.data()))
    status, lines = run_on(compiled(program), icd_file(NEW))
    assert (status, lines) == (0, ["PASS: the driver did not fail"])


def test_a_device_that_lacks_a_need_cannot_tell_and_one_that_lacks_an_extra_can():
    (recording := Recording()).ray_tracing()
    (program := program_for(NEW)).build(pipeline_of(recording.data()))
    status, lines = run_on(compiled(program), icd_file(OLD))
    assert (status, lines[-1][:50]) == (2, 'CANNOT TELL: the test needs enable_extension("VK_K')
    wide = compiled(expecting(planned(compute("data[0] = 1;", FLOATS.replace("float", "double")))))
    status, lines = run_on(wide, icd_file("swiftshader"))
    assert (status, lines[-1].rpartition(".")[2]) == (2, "shaderFloat64")
    plain = compiled(expecting(planned(compute("data[0] = 1;"))))
    assert run_on(plain, icd_file("swiftshader")).status == 0


def test_with_other_subgroups_it_cannot_tell(monkeypatch):
    program = compiled(expecting(SHADERS_BY_NAME["subgroups"]()))
    status, lines = run_on(program, icd_file("swiftshader"))
    assert (status, "SubgroupSize" in lines[-1]) == (2, True)
    only_in_probe = faulty_driver(monkeypatch.setenv, [Op.CompositeConstruct])
    assert run_on(program, only_in_probe).status == 2


NAN, INF = float("nan"), float("inf")


@pytest.mark.parametrize(
    ("kind", "code", "actual", "nominal", "errors", "wrong"),
    [
        ("float", "f", [NAN, NAN, 1, INF], [-NAN, 1, NAN, INF], [0, 9, 9, 0], [1, 2]),
        ("float", "f", [INF, 1.5, 1.5, -0.0], [-INF, 1, 1, 0], [9, 0.5, 0.49, 0], [0, 2]),
        ("float16_t", "e", [6e-8, -2, INF, NAN], [6e-8, 2, 65504, NAN], [0, 0, 9, 0], [1, 2]),
        ("double", "d", [0.1, 1e300, 0, 0], [0.1, 1.0000001e300, 0, 0], [0] * 4, [1]),
        ("int8_t", "b", [-128, -1, 1, 5], [127, 1, -1, 8], [2, 2, 2, 2], [0, 3]),
        ("uint64_t", "Q", [2**64 - 1] * 4, [2**64 - 1, 2**64 - 2, 0, 2**63], [0] * 4, [1, 2, 3]),
        ("int64_t", "q", [-(2**63)] * 4, [-(2**63), 2**63 - 1, 0, -(2**63)], [0] * 4, [1, 2]),
    ],
)
def test_values_are_compared_as_shrink_does(kind, code, actual, nominal, errors, wrong):
    extension = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
    shader = planned(compute("data[0] = data[0];", extension + FLOATS.replace("float", kind)))
    given, right = (struct.pack(f"<4{code}", *each) for each in (actual, nominal))
    resources = (shader.plan.resources[0]._replace(contents=(given,)),)
    shader = attrs.evolve(shader, plan=shader.plan._replace(resources=resources))
    output = Output("set 0 binding 0", right, shader.shapes["set 0 binding 0"])
    expected = attrs.evolve(
        interpret(shader).outputs[0],
        output=output,
        errors=np.array(errors, float),
        compared=np.ones(4, bool),
    )
    by_shrink = expected.mismatches(attrs.evolve(output, data=given))
    assert [each.number for each in by_shrink] == wrong
    status, lines = run_on(compiled(expecting(shader, [expected])), icd_file(OLD))
    offsets = [int(n) for n in re.findall(r"byte (\d+)", "\n".join(lines))]
    assert (status, offsets) == (1, [n * struct.calcsize(code) for n in wrong])


def test_the_sign_of_a_zero_counts_where_it_is_promised():
    shader = planned(compute("data[0] = data[1] = -0.0;", FLOATS), fill=0)
    (own,) = bounds_for(shader)
    zeros = attrs.evolve(own.output, data=bytes(16))
    expected = attrs.evolve(own, output=zeros, signed_zeros=np.array([0, 1, 1, 0], bool))
    assert run_on(compiled(expecting(shader, [expected])), icd_file(OLD)).lines == [
        "set 0 binding 0, byte 4: expected 0 (within 0), got -0",
        "FAIL: 1 of 4 values are wrong",
    ]


@pytest.mark.parametrize("tolerance", [None, 0.01, 0.1])
@pytest.mark.parametrize("qualifier", ["", "precise"])
def test_the_bounds_are_those_at_which_shrink_blames(qualifier, tolerance):
    shader = planned(compute(f"{qualifier} float x = data[1] + data[2]; data[0] = x;", FLOATS))
    execution, (bounds,) = interpret(shader), bounds_for(shader, tolerance=tolerance)
    right, verdicts = execution.outputs[0].output, set()
    for error in np.geomspace(1e-8, 1, 60):
        data = struct.pack("<f", bounds.values()[0] + error) + right.data[4:]
        actual = attrs.evolve(right, data=data)
        found = difference_from(execution, [actual], tolerance)
        verdicts.add(blames := bool(found and (found.is_far or qualifier)))
        assert bool([*bounds.mismatches(actual)]) == blames, error
    assert verdicts == {False, True}


@pytest.mark.parametrize(
    ("declared", "body", "near", "far"),
    [
        (FLOATS, "data[1] = {};", "0.5009", "0.5011"),
        *(
            (
                f"layout(binding = 0, {name}) uniform image2D i;",
                "imageStore(i, ivec2(1), vec4(0, {}, 0, 0));",
                near,
                far,
            )
            for name, near, far in [("rgb10_a2", "0.501", "0.505"), ("rg8_snorm", "0.51", "-0.5")]
        ),
        ("", "colour = vec4({});", "0.505", "0.52"),
    ],
    ids=["floats", "packed", "signed", "picture"],
)
def test_two_runs_may_differ_by_rounding(declared, body, near, far):
    def shader(value):
        text = body.format(value)
        return planned(compute(text, declared) if declared else fragment(text), size=(4, 4))

    for value, status in ((near, 0), (far, 1)):
        names = ["set 0 binding 0", "location 0"]
        (program := program_for()).compare(shader("0.5"), shader(value), names)
        assert run_on(compiled(program), icd_file(OLD)).status == status


def test_two_runs_may_differ_in_their_addresses():
    shader = SHADERS_BY_NAME["addresses"]()
    (program := program_for()).compare(shader, shader, ["set 0 binding 1"])
    assert run_on(compiled(program), icd_file(OLD)) == (0, ["PASS: 0 of 2 values are wrong"])


def test_the_oldest_headers_have_every_name_that_is_taken_from_them():
    source, lines = Source(), []
    writer = StructWriter(source, (), {})
    for name in structs._TABLE["structs"]:
        if (own := structs.described(name)).members is None:
            continue
        kind, is_known = writer.type_of(name), is_in_all_headers(own.providers)
        lines.append(f"(void)({kind}){writer.initialiser(structs.Struct(name, {}))};")
        for member in own.members:
            lines.append(f"(void)offsetof({kind}, {member.name});")
            if is_known and (enum := structs.enum_type(member.type)):
                lines += (f"(void)({enum_text(member.type, each)});" for each in enum.values)
    for name, entry in FEATURE_STRUCTS.items():
        if is_in_all_headers(entry["from"]):
            lines += (f"(void)offsetof({name}, {each});" for each in entry["features"])
    parts = ["#include <vulkan/vulkan.h>", *source.definitions, "int main(void) {", *lines, "}"]
    Path("names.c").write_text("\n".join(parts))
    assert built("names.c").exists()
