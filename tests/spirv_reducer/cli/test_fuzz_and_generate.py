from pathlib import Path

import pytest

from spirv_fuzzer.generation import generate, generate_with_inputs
from tests.support.commands import files_in, shrink, steps_in

pytestmark = pytest.mark.usefixtures("scratch")

FUZZ = ("fuzz", "a.spv", "--seed", "1", "--steps", "40", "-o", "case")


@pytest.fixture(autouse=True)
def _original(scratch):
    assert shrink("generate", "--seed", "5", "--size", "100", "-o", "a.spv").status == 0


def test_generate_writes_the_seeds_shader():
    assert Path("a.spv").read_bytes() == generate(5, 100)


def test_generate_leaves_names_out_and_writes_new_inputs():
    words = ("generate", "--seed", "5", "--without", "GLCompute,Int64", "--without", "Vertex")
    assert shrink(*words, "-o", "b.spv", "--write-inputs", "b.json").status == 0
    expected = generate_with_inputs(5, without=["GLCompute", "Int64", "Vertex"])
    assert (Path("b.spv").read_bytes(), Path("b.json").read_bytes()) == expected
    again = shrink(*words, "-o", "c.spv", "--write-inputs", "b.json")
    assert (again.status, "b.json exists already" in again.err) == (2, True)


@pytest.mark.needs("spirv-val")
def test_fuzz_writes_a_case_whose_recording_gives_its_variant():
    Path("donors").mkdir()
    Path("donors/good.spv").write_bytes(generate(6, 300))
    Path("donors/bad.spv").write_bytes(b"no module")
    ran = shrink(*FUZZ, "--donors", "donors")
    assert (ran.status, "Leaving out a shader: donors/bad.spv" in ran.err) == (0, True)
    files = files_in("case")
    assert (files["original.spv"], len(steps_in("case/seq.pb"))) == (generate(5, 100), 40)
    assert shrink("replay", "case", "-o", "again.spv").status == 0
    assert Path("again.spv").read_bytes() == files["variant.spv"]

    assert shrink(*FUZZ, "--donors", "donors").status == 0
    assert "case exists and is not this case" in shrink(*FUZZ, "--seed", "2").err
    assert files_in("case") == files


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((*FUZZ, "--steps", "100001"), "--steps must be from 1 to 100,000"),
        ((*FUZZ, "--donors", "none"), "none: cannot read it"),
        ((*FUZZ, "-o", "a.spv"), "a.spv exists"),
        (("generate", "--seed", "1", "--size", "9", "-o", "case"), "--size must be from 100"),
        (("generate", "--seed", "1", "--without", "Int7", "-o", "case"), "'Int7' is no capability"),
    ],
)
def test_refuses(words, message):
    ran = shrink(*words)
    assert (ran.status, message in ran.err) == (2, True), ran.err
    assert not Path("case").exists()
