from pathlib import Path

import pytest

from spirv_ir import from_text, to_binary
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from tests.support.checks import write_script
from tests.support.commands import (
    ORIGINAL,
    STEPS,
    WORDS,
    finish,
    shrink,
    shrink_running,
    write_case,
)
from tests.support.conformance import digest, recordings

LACKS_ITS_TYPE = AddConstantScalar(200, 77, (0,))


def test_replay_gives_the_bytes_that_spirv_fuzz_gives():
    recording = recordings("all")[0]
    ran = shrink("replay", recording.path, "--original", recording.original, "-o", "out.spv")
    assert ran.status == 0
    assert digest(Path("out.spv").read_bytes()) == recording.expected["subsets"][0]["sha256"]


@pytest.mark.parametrize(("count", "length"), [(0, 16), (5, 5), (99, 16), (-1, 15), (-99, 0)])
def test_a_range_counts_from_either_end(count, length):
    ran = shrink("replay", "seq.pb", "--range", count, "-o", "out.spv")
    assert ran == (0, "", f"Applied {length} steps.\n")
    module = Path("out.spv").read_bytes()
    assert [word for word in WORDS if word.encode() in module] == WORDS[:length]


def test_replay_counts_skipped_steps():
    write_case(steps=[LACKS_ITS_TYPE, *STEPS])
    assert "1 of 17 steps did not apply" in shrink("replay", "seq.pb", "-o", "out.spv").err


@pytest.mark.needs("spirv-val")
def test_validation_passes_a_sound_recording_and_takes_flags():
    words = ("replay", "seq.pb", "--range", "2", "--validate", "-o", "out.spv")
    assert shrink(*words).status == 0
    ran = shrink(*words, "--target-env", "spv1.0")
    assert ran.status == 2
    assert "original.spv: spirv-val rejects the original" in ran.err


def test_validation_names_the_first_step_that_is_rejected(monkeypatch):
    # No kind makes an invalid module, so the validator is a fussy script.
    write_script(Path("spirv-val"), 'if grep -q bug2; then echo "error: bug2"; exit 1; fi')
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    ran = shrink("replay", "seq.pb", "--validate", "-o", "out.spv")
    assert ran.status == 1
    assert ran.err.endswith("after step 12 (add_constant_scalar)\nerror: bug2\n")
    assert not Path("out.spv").exists()


def test_validation_needs_the_validator(monkeypatch):
    monkeypatch.setenv("PATH", "")
    ran = shrink("replay", "seq.pb", "--validate", "-o", "out.spv")
    assert (ran.status, "needs spirv-val" in ran.err) == (2, True)


def test_show_lists_steps_without_an_original():
    Path("original.spv").unlink()
    lines = shrink("show", "seq.pb").out.splitlines()
    assert len(lines) == 16
    assert lines[0].startswith(" 1 add_constant_scalar  fresh_id=%100, type_id=%8")


def test_explain_says_why_a_step_is_skipped():
    write_case(steps=[STEPS[0], LACKS_ITS_TYPE, STEPS[0]])
    _, _, missing, _, taken, total = shrink("show", "--explain", "seq.pb").out.splitlines()
    assert missing.startswith("    skipped: ")
    assert "%77" in missing
    assert "%100" in taken
    assert total == "2 of 3 steps did not apply."


def test_show_prints_a_module_as_text_that_assembles():
    assert to_binary(from_text(shrink("show", "original.spv").out)) == ORIGINAL


def test_a_full_standard_output_is_a_short_error():
    with Path("/dev/full").open("w") as full, shrink_running("show", "seq.pb", stdout=full) as run:
        assert finish(run) == (1, None, "shrink: No space left on device\n")


def test_a_closed_pipe_is_no_traceback():
    with shrink_running("show", "seq.pb") as process:
        process.stdout.close()
        assert finish(process).err == ""
