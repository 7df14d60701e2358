"""The `reproduce.c` of a result fails on the faulty driver, and passes on a correct one."""

import re
import shlex
import signal
from pathlib import Path

import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_ir import Op, from_binary, from_text, to_binary, to_text
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.building import build_check
from spirv_reducer.export.c.reproducer import reproducer
from spirv_reducer.options import Options
from tests.support.archives import Recording, module
from tests.support.checks import started
from tests.support.commands import shrink, summary_of
from tests.support.glsl import compile_glsl, compute, fragment, write_inputs
from tests.support.reproducers import built, run_on
from tests.support.shim import faulty_driver
from tests.support.tools import icd_file

pytestmark = [
    pytest.mark.needs("vulkan", "glslangValidator", "cc"),
    pytest.mark.usefixtures("scratch"),
]

XOR_AS_OR = (Op.BitwiseXor, Op.BitwiseOr)
FLOATS = "layout(binding = 0) buffer Data { float data[4]; };"
CLOCK = "#extension GL_ARB_shader_clock : require\nlayout(binding = 0) buffer D { int data[4]; };"


@pytest.fixture
def faulty(monkeypatch):
    def manifest(fault, *needs):
        return faulty_driver(monkeypatch.setenv, needs or fault[:1], fault)

    return manifest


def given(data, name="a.spv"):
    Path(name).write_bytes(data)
    return name


def xor():
    return given(compute("data[1] = data[0] ^ 3;"))


def failure_of(source, driver):
    """What it prints on the faulty driver. It must pass in silence on the correct one."""
    program = built(source)
    status, lines = run_on(program, icd_file("debian-lavapipe"))
    assert (status, len(lines), lines[-1][:5]) == (0, 1, "PASS:"), lines
    status, lines = run_on(program, driver)
    assert status == 1, lines
    return lines


def reduced(driver, *words):
    ran = shrink("--vulkan", "--device", driver, *words, "-o", "out")
    assert ran.status == 0, ran.err
    return Path("out/reproduce.c")


def exported(driver, *words):
    ran = shrink("export", "--c", "--device", driver, *words, "-o", "exported.c")
    assert ran.status == 0, ran.err
    return Path("exported.c")


def written(driver, variant, original=None, **options):
    """The program for a start, which spares the test a reduction."""
    check = build_check(Options(vulkan=True, devices=(str(driver),), **options))
    with started(check, variant, original):
        start = Candidate(variant)
        Path("start.c").write_text(reproducer(check, start, check.evidence(start), "", 60))
    return Path("start.c")


def test_a_wrong_result(faulty):
    source = reduced(driver := faulty(XOR_AS_OR), xor())
    wrong = summary_of("out")["wrong_value"]
    values = f"expected {wrong['expected']}, got {wrong['actual']}"
    first, last = failure_of(source, driver)
    assert first == f"set 0 binding 0, byte {4 * wrong['index']}: {values}"
    assert last.startswith("FAIL: 1 of ")
    assert "reproduce.c" in summary_of("out")["files"]
    assert "cc reproduce.c -lvulkan -lm" in Path("out/report.md").read_text()
    text = source.read_text()
    assert not any(word in text for word in (str(Path.cwd()), str(driver), "VkImage", "float_at"))
    assert exported(driver, "out").read_text() == text


def test_a_crash_is_told_and_a_debugger_can_see_it(faulty):
    source = reduced(driver := faulty("crash", Op.BitwiseXor), xor())
    assert failure_of(source, driver) == [
        "FAIL: expected no crash, got signal 11 (Segmentation fault) while compiling"
    ]
    assert run_on(source.with_suffix(".out").absolute(), driver, "--debug") == (-signal.SIGSEGV, [])
    assert "vkQueueSubmit" not in source.read_text()


def test_a_hang_ends_at_the_timeout(faulty):
    check = build_check(Options(vulkan=True, devices=(str(faulty("crash", Op.BitwiseXor)),)))
    with started(check, module := Path(xor()).read_bytes()):
        Path("a.c").write_text(reproducer(check, Candidate(module), None, "", 60))
    assert run_on(built("a.c", "-DTIMEOUT=3"), faulty("hang", Op.BitwiseXor)) == (
        1,
        ["FAIL: expected an end, got a hang of 3 s while compiling"],
    )


def test_a_pipeline_of_an_archive(faulty):
    (recording := Recording()).graphics()
    source = reduced(driver := faulty("crash", Op.BitwiseXor), given(recording.data()))
    assert "signal 11" in failure_of(source, driver)[0]


def test_a_stage_that_no_device_runs(faulty):
    source = exported(driver := faulty("crash", Op.EmitVertex), given(module("geom")))
    assert "signal 11" in failure_of(source, driver)[0]


def test_a_fragment_shader_behind_its_vertex_shader(faulty):
    driver = faulty((Op.SMod, Op.IAdd), Op.BitwiseXor, Op.SMod)
    source = reduced(driver, *(given(module(each), f"a.{each}.spv") for each in ("vert", "frag")))
    assert summary_of("out")["part"] == "the two stages together"
    assert failure_of(source, driver)[0].startswith("location 0, byte ")


def test_an_output_of_a_vertex_shader(faulty):
    body = "layout(location = 2) out ivec2 o; void main() { o.x = 1; o.y = gl_VertexIndex ^ 2; }"
    shader = given(compile_glsl("vert", f"#version 450\n{body}"))
    *values, last = failure_of(exported(driver := faulty(XOR_AS_OR), shader), driver)
    assert [each.partition(": ")[2] for each in values] == [
        "expected 0, got 2",
        "expected 1, got 3",
    ]
    assert last == "FAIL: 2 of 8 values are wrong"


def test_a_slight_error_is_shown_with_no_contraction(faulty):
    inputs = write_inputs(Path(), buffers=[{"set": 0, "binding": 0, "values": [1, 1e-4, 0, 0]}])
    shader = given(compute("data[2] = data[0] + data[1];", FLOATS))
    source = exported(driver := faulty((Op.FAdd, Op.FSub)), shader, "--inputs", inputs)
    assert "expected 1.0001" in failure_of(source, driver)[0]
    assert re.search(r"OpDecorate %\w+ NoContraction", source.read_text())


def test_a_tools_output_on_which_the_driver_is_wrong(faulty):
    before, after = (compute(f"data[1] = {x};") for x in ("~data[0]", "data[0] ^ -1"))
    tool = f"cp {shlex.quote(str(Path(given(after)).absolute()))} {{out}}; true {{}}"
    source = written(driver := faulty(XOR_AS_OR), before, through=tool)
    assert failure_of(source, driver)[0] == "set 0 binding 0, byte 4: expected -12, got -1"


def test_a_variant_is_compared_with_an_original_that_cannot_be_interpreted(faulty):
    body = "clock2x32ARB(); data[1] = {};"
    original, variant = (compute(body.format(x), CLOCK) for x in ("~data[0]", "data[0] ^ -1"))
    source = written(driver := faulty(XOR_AS_OR), variant, original)
    assert failure_of(source, driver)[0] == (
        "set 0 binding 0, byte 4: expected the original's -12, got -1"
    )
    assert "It was not verified" in source.read_text()


def test_an_original_that_the_driver_is_wrong_about(faulty):
    original, variant = (compute(f"data[1] = {x};") for x in ("data[0] ^ -1", "~data[0]"))
    source = written(driver := faulty(XOR_AS_OR), variant, original)
    assert failure_of(source, driver)[0] == "set 0 binding 0, byte 4: expected -12, got -1"


def test_a_second_driver_alone_gives_no_program(faulty):
    driver, second = faulty(XOR_AS_OR), str(icd_file("conda-lavapipe"))
    shader = compute("clock2x32ARB(); data[1] = data[0] ^ 3;", CLOCK)
    with pytest.raises(UnsupportedError, match="which of the two drivers"):
        written(driver, shader, against=second)
    source = written(driver, compute("data[1] = data[0] ^ 3;"), against=second)
    assert failure_of(source, driver)[0] == "set 0 binding 0, byte 4: expected 8, got 11"


def test_a_result_that_is_not_minimal_has_none(faulty):
    flags = ("--vulkan", "--device", faulty("crash", Op.BitwiseXor), "--max-checks", 1)
    assert shrink(*flags, xor(), "-o", "out").status == 5
    assert not Path("out/reproduce.c").exists()
    assert "There is no reproduce.c: the result is not minimal" in summary_of("out")["caveats"][-1]
    assert "cc reproduce.c" not in Path("out/report.md").read_text()


def test_users_text_stays_text(faulty):
    name = '*/ #error /* "%s" ??/\\ é\n'
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    text = to_text(from_binary(fragment("colour = vec4(ivec4(gl_FragCoord) ^ 1);")))
    shader = to_binary(from_text(text.replace('"main"', f'"{quoted}"')))
    check = build_check(Options(vulkan=True, devices=(str(driver := faulty(XOR_AS_OR)),)))
    with started(check, shader):
        start = Candidate(shader)
        Path("a.c").write_text(reproducer(check, start, check.evidence(start), name * 2, 60))
    assert failure_of("a.c", driver)[-1].startswith("FAIL:")


def test_another_device_can_be_named():
    program = built(exported(driver := icd_file("debian-lavapipe"), xor()))
    assert [run_on(program, driver, name).status for name in ("0", "llvm", "1")] == [0, 0, 2]
    assert run_on(program, driver, "radeon") == (2, ["CANNOT TELL: there is no such device"])
    assert run_on(program, "missing.json").status == 2
