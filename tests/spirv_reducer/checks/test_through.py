"""Planted faulty tools: each one copies a prepared module to its output."""

import shlex
from contextlib import contextmanager
from pathlib import Path

import attrs
import pytest

from spirv_execution.interface.input_file import parse_inputs
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.building import build_check
from spirv_reducer.errors import NotInterestingError, UndefinedError, UsageError
from spirv_reducer.options import Options
from spirv_reducer.results.summary import WrongValue
from spirv_reducer.targets.driver import Driver
from spirv_reducer.targets.template import with_seed
from tests.support.checks import started
from tests.support.glsl import compile_glsl, compute, write_inputs

pytestmark = [
    pytest.mark.needs("glslangValidator", "spirv-val"),
    pytest.mark.usefixtures("scratch"),
]

TOOL = "cat {} > /dev/null && cp prepared.spv {out}"
DATA = "layout(binding = 0) buffer Data { int data[4]; };"
FLOATS = "layout(binding = 0) buffer Data { float data[4]; };"
CLOCK = f"#extension GL_ARB_shader_clock : require\n{DATA}"


def doubling():
    return compute("data[1] = 2 * data[0];")


def gives(output):
    Path("prepared.spv").write_bytes(output)


@contextmanager
def through(start, output, tool=TOOL, **choice):
    gives(output)
    with started(build_check(Options(through=tool, **choice)), start, validate=True) as o:
        yield o


def refusal_of(start, output, **choice):
    with pytest.raises(NotInterestingError) as refused, through(start, output, **choice):
        pass
    return str(refused.value)


def test_other_values_are_kept_and_do_not_slide_into_another_failure():
    with through(doubling(), compute("data[1] = 3 * data[0];")) as oracle:
        assert oracle.check.keeps_defined
        assert oracle.outcome(doubling()).wrong_value == WrongValue(
            "set 0 binding 0", 1, "22", "33"
        )
        assert oracle.ask(compute("data[2] = 1;"))
        assert not oracle.ask(compute("data[1] = data[0] + 22;"))
        for number, output in enumerate([compute("data[data[0]] = 1;"), b"junk", b""]):
            gives(output)
            assert not oracle.ask(compute(f"data[3] = {number};"))


def test_an_undefined_candidate_costs_no_check():
    with through(doubling(), compute("data[1] = 0;")) as oracle:
        for body in ("int x; data[1] = x;", "data[data[0]] = 1;", "while (data[0] > 0) data[1]++;"):
            assert not oracle.ask(compute(body))
        assert oracle.statistics.checks == 1


def test_an_undefined_output_is_kept_by_its_rule():
    with through(doubling(), compute("data[data[0]] = 1;")) as oracle:
        assert oracle.check.failure.signature == "undefined output: out-of-bounds"
        assert oracle.ask(compute("data[3] = 7;"))
        for number, body in enumerate(["int x; data[1] = x;", "data[1] = 5;"]):
            gives(compute(body))
            assert not oracle.ask(compute(f"data[3] = {number};"))


@pytest.mark.parametrize(
    ("tool", "signature"),
    [
        ("kill -SEGV $$ # {} {out}", "SIGSEGV"),
        ("echo 'error: cannot do images' >&2; false {} {out}", "cannot do images"),
        ("true {} {out}", "no output"),
        ("head -c 100 {} > {out}", "invalid output: "),
    ],
)
def test_a_failure_of_the_tool_is_kept_even_for_an_undefined_start(tool, signature):
    with through(compute("int x; data[1] = x;"), b"", tool) as oracle:
        assert oracle.check.failure.signature.startswith(signature)
        assert not oracle.check.keeps_defined
        assert oracle.ask(compute("int x; data[2] = x;"))


def test_members_and_bindings_that_are_only_declared_may_go():
    settings = "layout(binding = 1) uniform Settings {{ {} layout(offset = 4) int used; }};"
    unused = "layout(binding = 2) buffer Unused { int other; };"
    start = compute("data[1] = used;", DATA + unused + settings.format("int unused;"))
    message = refusal_of(start, compute("data[1] = used;", DATA + settings.format("")))
    assert "the input's results in 2 values of the 2 that the shader wrote on 2 sets" in message


def test_a_lost_binding_that_the_input_writes_is_a_wrong_result():
    with through(doubling(), compute("", "")) as oracle:
        assert oracle.outcome(doubling()).wrong_value.actual == "48"


def test_a_lost_vertex_output_counts_only_if_the_input_writes_it():
    def vertex(declarations, body):
        main = f"void main() {{ gl_Position = vec4(1); {body} }}"
        return compile_glsl("vert", f"#version 450\n{declarations}\n{main}")

    declared = "layout(location = 0) out float shade;"
    assert "no difference" in refusal_of(vertex(declared, ""), vertex("", ""))
    with through(vertex(declared, "shade = 1;"), vertex("", "")) as oracle:
        assert oracle.check.failure.signature == "lost output"


@pytest.mark.parametrize(
    ("declarations", "body", "cause"),
    [
        (DATA.replace("= 0", "= 3"), "data[1] = 0;", "set 0 binding 3 is new or changed"),
        (CLOCK, "data[1] = int(clock2x32ARB().x);", "cannot run the tool's output"),
    ],
)
def test_an_output_that_cannot_be_compared_is_no_wrong_result(declarations, body, cause):
    message = refusal_of(doubling(), compute(body, declarations))
    assert "nothing was compared" in message
    assert cause in message


def test_a_start_that_cannot_be_interpreted_is_compared_with_nothing():
    start = compute("data[1] = int(clock2x32ARB().x);", CLOCK)
    assert "to compare on a driver, add --vulkan" in refusal_of(start, doubling())


def test_rounding_is_not_wrong_and_a_gross_error_does_not_slide_into_a_slight_one():
    def scaled(factor):
        return compute(f"data[1] = data[0] * {factor};", FLOATS)

    division = compute("data[1] = data[0] / 3.0;", FLOATS)
    assert "no difference" in refusal_of(division, scaled("0.33333334"))
    with through(division, scaled("0.334")) as oracle:
        assert oracle.check.failure.error == pytest.approx(0.002, rel=0.01)
        assert list(oracle.check.caveats()) == []
    assert "no difference" in refusal_of(division, scaled("0.334"), tolerance=0.01)
    with through(division, scaled("4.0")) as oracle:
        assert list(oracle.check.caveats()) == []
        assert not oracle.ask(scaled("4.001"))
        assert oracle.ask(scaled("8.0"))


def test_default_inputs_are_replaced_but_the_users_never_are():
    start, output = compute("data[data[0]] = 7;"), compute("data[data[0]] = 8;")
    with through(start, output) as oracle:
        assert "The default inputs were replaced" in next(oracle.check.caveats())
        (values,) = parse_inputs(oracle.check.saved_inputs(Candidate(start))).buffers.values()
        assert 0 <= values[0] < 4
    with (
        pytest.raises(UndefinedError, match=r"my inputs\.json.*out of bounds"),
        through(
            start, output, inputs=write_inputs(Path(), buffers=[{"binding": 0, "values": [4]}])
        ),
    ):
        pass


def test_a_start_that_no_inputs_make_defined_is_refused():
    start = compute("int x; data[1] = x;")
    with pytest.raises(UndefinedError, match="uninitialised"), through(start, doubling()):
        pass


def test_a_candidate_is_run_on_its_own_inputs():
    with through(doubling(), compute("data[1] = 3 * data[0];")) as oracle:
        assert not oracle.ask(Candidate(doubling(), b'{"version": 1, "fill": 0}'))
        assert oracle.ask(Candidate(doubling(), b'{"version": 1, "fill": 1}'))


@pytest.mark.needs("vulkan")
def test_on_a_driver_the_interpreter_says_who_is_to_blame(lavapipe, monkeypatch):
    tripling, added = compute("data[1] = 3 * data[0];"), compute("data[1] = data[0] + data[0];")
    with through(doubling(), tripling, vulkan=True) as oracle:
        assert oracle.check.failure.culprit == "tool"
    run_module = Driver.run

    def faulty(self, trial, planned):
        plan = planned.plan._replace(code=tripling) if planned.plan.code == added else planned.plan
        return run_module(self, trial, attrs.evolve(planned, plan=plan))

    monkeypatch.setattr(Driver, "run", faulty)
    with through(doubling(), added, vulkan=True) as oracle:
        assert "which the interpreter finds right" in oracle.check.describe()
        assert oracle.check.culprit_name() == "llvmpipe"
    assert "is wrong about the tool's input" in refusal_of(added, doubling(), vulkan=True)


def test_the_command_must_name_its_output():
    with pytest.raises(UsageError, match=r"write \{out\}"):
        build_check(Options(through='out=x; tool {} "${out}"'))


def test_a_seed_and_awkward_names_reach_the_command():
    choice = Options(through="tool --seed={seed} ${seed} {} -o '{out}'")
    words = shlex.split(
        build_check(with_seed(choice, 7)).command_for(Path("it's here/variant.spv"))
    )
    files = ["it's here/variant.spv", "-o", "it's here/tool-output.spv"]
    assert words == ["tool", "--seed=7", "${seed}", *files]
