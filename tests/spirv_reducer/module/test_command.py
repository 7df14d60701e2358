"""Module reduction through the command line, with real checks."""

import struct
from pathlib import Path

import pytest

from spirv_ir import Op, count_instructions, from_binary, to_text
from spirv_reducer.module import PASSES
from tests.support.checks import lines_of
from tests.support.commands import ROOT, shrink, summary_of, write_check
from tests.support.modules import assembled, haystack, opcodes, stage_module
from tests.support.opaque import UNKNOWN, with_unknown
from tests.support.shaders import complaint, shader

pytestmark = pytest.mark.usefixtures("scratch")
CHECK = ("--interesting", "check.sh", "-j", "1")
RESULT = Path("crash-reduced/variant.spv")


def crash(binary, *words, check):
    """Reduce a module for as long as the assembly text has `check`."""
    Path("crash.spv").write_bytes(binary)
    write_check(body=f'spirv-dis --raw-id "$1" | grep -q "{check}"')
    return shrink(*CHECK, *words, "crash.spv")


@pytest.mark.needs("spirv-dis")
def test_text_gives_the_same_result_as_binary_at_any_number_of_jobs():
    start = haystack(300, 3)
    ran = crash(start, check="OpBitReverse")
    assert ran.out.startswith(f"Reduced {count_instructions(start)} instructions to 12 in ")
    Path("my crash.spvasm").write_bytes(to_text(from_binary(start)).replace("\n", "\r\n").encode())
    assert shrink("--interesting", "check.sh", "-j", "3", "my crash.spvasm").status == 0
    assert Path("my crash-reduced/variant.spv").read_bytes() == RESULT.read_bytes()
    assert Path("crash.spv").read_bytes() == start


@pytest.mark.needs("spirv-dis")
def test_a_stopped_run_resumes_and_the_passes_account_for_everything():
    start = haystack(300, 3)
    assert crash(start, "--max-checks", "6", check="OpBitReverse").status == 5
    assert shrink(*CHECK, "crash.spv").status == 0
    *seen, confirmed = lines_of("seen")
    assert len(set(seen)) == len(seen)
    assert confirmed in seen
    passes = summary_of("crash-reduced")["passes"].values()
    assert sum(each["checks"] for each in passes) == len(seen) - 1
    assert sum(each["instructions_removed"] for each in passes) == count_instructions(start) - 12


@pytest.mark.needs("spirv-dis")
def test_passes_are_listed_and_can_be_skipped():
    listed = [row.split()[0] for row in shrink("--list-passes").out.splitlines()]
    assert listed == [*(each.name for each in PASSES), "optional-stages", "state"]
    start = assembled(shader(annotations='OpName %3 "kept"'))
    assert crash(start, "--skip-pass", "debug", "--skip-pass", "stage", check="Op").status == 0
    assert b"kept" in RESULT.read_bytes()
    assert Op.ExecutionMode in opcodes(RESULT.read_bytes())


@pytest.mark.needs("spirv-val", "spirv-dis")
def test_an_invalid_module_is_reduced_only_with_no_validate():
    start = assembled(shader("%20 = OpNot %8 %10\n%21 = OpIAdd %8 %12 %20\nOpReturn"))
    refused = crash(start, check="")
    assert (refused.status, "--no-validate" in refused.err) == (2, True)
    write_check(body='spirv-val "$1" 2>&1 | grep -q "Expected int scalar or vector type as"')
    assert shrink(*CHECK, "--no-validate", "crash.spv").status == 0
    assert "Expected int scalar" in complaint(RESULT.read_bytes())
    assert count_instructions(RESULT.read_bytes()) <= 14


def test_a_module_with_an_opcode_newer_than_the_grammar_is_reduced():
    start = with_unknown(haystack(300, 3), Op.BitReverse)
    Path("crash.spv").write_bytes(start)
    first_word = struct.pack("<HH", UNKNOWN + Op.BitReverse, 4).hex(" ")
    write_check(body=f'od -An -v -tx1 -w4 "$1" | grep -q "{first_word}"')
    assert shrink(*CHECK, "--no-validate", "crash.spv").status == 0
    assert count_instructions(RESULT.read_bytes()) <= 16


@pytest.mark.needs("glslangValidator", "spirv-val", "spirv-dis")
@pytest.mark.parametrize(
    ("name", "flags", "culprit", "most_instructions"),
    [
        ("rays.rgen", (), "OpTraceRayKHR", 27),
        ("rays.rgen", (), "OpRayQueryProceedKHR", 17),
        ("cutout.rahit", (), "OpIgnoreIntersectionKHR", 10),
        ("strip.mesh", (), "OpSetMeshOutputsEXT", 19),
        ("fins.geom", (), "OpEmitVertex", 14),
        ("narrow.comp", (), "OpCooperativeMatrixStoreNV", 38),
        ("kernels.spvasm", (), "sqrt", 16),
        ("glaze.frag", ("-gVS",), "OpDPdx", 14),
        ("glaze.frag", ("-gVS",), "DebugDeclare", 48),
    ],
)
def test_any_stage_is_reduced_and_gives_nothing_away(name, flags, culprit, most_instructions):
    assert crash(stage_module(name, *flags), check=culprit).status == 0
    result, summary = RESULT.read_bytes(), summary_of("crash-reduced")
    assert complaint(result) == ""
    assert b"secret" not in result
    assert (summary["invalid_candidates"], summary["replay_errors"]) == (0, 0)
    assert count_instructions(result) <= most_instructions


@pytest.mark.needs("spirv-val", "spirv-cross")
def test_then_module_reduces_a_real_crash_past_its_recording():
    case = ROOT / "bugs" / "core-cross-loop-assert-1"
    words = ("--interesting", case / "check.sh", "-j", "1", "--then-module", case / "seq.pb")
    assert shrink(*words).status == 0
    assert count_instructions(Path("seq-reduced/variant.spv").read_bytes()) > 150
    assert count_instructions(Path("seq-reduced/minimal.spv").read_bytes()) <= 22
