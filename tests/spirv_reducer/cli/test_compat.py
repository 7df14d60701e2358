"""The command lines are those that gfauto runs."""

import os
from pathlib import Path

import pytest

from spirv_ir import from_binary, from_text, to_binary, to_text
from spirv_reducer.cli.compat import spirv_fuzz, spirv_reduce
from spirv_reducer.module.render_red import force_render_red
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from spirv_transformations.recording import to_binary_recording
from tests.support.checks import lines_of, write_script
from tests.support.commands import (
    CULPRITS,
    HAS_BUG,
    ORIGINAL,
    STEPS,
    files_in,
    has_bug,
    run,
    shrink,
    steps_in,
    write_check,
)
from tests.support.glsl import fragment
from tests.support.shaders import shader

S = "SRC/variant/shader.frag"
CHECK = "gfauto_interestingness_test SRC --override_shader variant .frag.spv"
SHRINK = (
    f"{S}.spv_orig -o W/final.spv --shrink={S}.transformations --shrinker-temp-file-prefix=W/temp_"
)
REPLAY = f"{S}.spv_orig -o W/final.spv --replay={S}.transformations"
REDUCE = f"{S}.spv -o W/final.spv --temp-file-prefix=W/temp_"
RELAXATIONS = (
    "--before-hlsl-legalization --relax-block-layout --relax-logical-pointer "
    "--relax-struct-store --scalar-block-layout --skip-block-layout"
)


def fuzz(line):
    return run(spirv_fuzz.main, *line.split())


def reduce(line):
    return run(spirv_reduce.main, *line.split())


def outputs():
    return {name: data for name, data in files_in("W").items() if name.startswith("final")}


@pytest.fixture(autouse=True)
def _gfauto(case, monkeypatch):
    for folder in ("SRC/variant", "W", "bin"):
        Path(folder).mkdir(parents=True)
    Path("original.spv").rename(f"{S}.spv_orig")
    Path("seq.pb").rename(f"{S}.transformations")
    shrink("replay", f"{S}.transformations", "-o", f"{S}.spv")
    # As gfauto's does, it works in a folder that is named after the candidate.
    body = f"""[ "$1 $2 $3 $4" = "{CHECK.partition(" ")[2]}" ] && shift 4 && mkdir "${{1%.spv}}" &&
        basename "$1" >> seen && {HAS_BUG}"""
    write_script(Path("bin/gfauto_interestingness_test"), body)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=":")


def test_shrinking_writes_what_gfauto_copies():
    inputs = files_in("SRC/variant")
    assert fuzz(f"{SHRINK} {RELAXATIONS} -- {CHECK}").status == 0
    assert steps_in("W/final.transformations") == CULPRITS
    assert steps_in("W/final.transformations_json") == CULPRITS
    assert '"addConstantScalar"' in Path("W/final.transformations_json").read_text()
    seen = lines_of("seen")
    assert seen == [f"temp_{number:04}.spv" for number in range(len(seen))]
    assert set(files_in("W")) == {*seen, *outputs()}
    assert files_in("SRC/variant") == inputs

    assert fuzz(f"{S}.spv_orig -o again.spv --replay=W/final.transformations").status == 0
    assert Path("again.spv").read_bytes() == outputs()["final.spv"]


def test_reducing_writes_a_smaller_module():
    assert reduce(f"{REDUCE} {RELAXATIONS} -- {CHECK}").status == 0
    assert list(outputs()) == ["final.spv"]
    assert has_bug(outputs()["final.spv"])
    assert b"w0" not in outputs()["final.spv"]
    assert len(set(lines_of("seen"))) == len(lines_of("seen")) > 1


@pytest.mark.parametrize("limit", [0, 3])
@pytest.mark.parametrize(
    ("tool", "line"),
    [(fuzz, f"{SHRINK} --shrinker-step-limit"), (reduce, f"{REDUCE} --step-limit")],
    ids=["fuzz", "reduce"],
)
def test_reaching_the_step_limit_is_a_success(tool, line, limit):
    ran = tool(f"{line}={limit} -- {CHECK}")
    assert (ran.status, len(lines_of("seen"))) == (0, 1 + limit)
    assert "reached the step limit" in ran.err
    assert has_bug(outputs()["final.spv"])


def test_a_signal_writes_the_best_result_so_far_and_is_a_failure():
    write_check("[ $n = 6 ] && kill -TERM $(cat pid) && sleep 300")
    Path("pid").write_text(str(os.getpid()))
    ran = fuzz(f"{SHRINK} -- ./check.sh")
    assert (ran.status, "interrupted by SIGTERM" in ran.err) == (1, True)
    assert has_bug(outputs()["final.spv"])


def test_flags_may_come_anywhere_and_the_check_goes_through_a_shell():
    line = f"-o out.spv {S}.spv_orig X=1 --seed=1 --shrink={S}.transformations ./check.sh"
    assert fuzz(line).status == 0
    assert steps_in("out.transformations") == CULPRITS
    assert Path("temp_0000.spv").read_bytes() == Path(f"{S}.spv").read_bytes()


def test_an_interesting_original_shrinks_to_no_steps_and_those_replay():
    assert fuzz(f"{SHRINK} -- true").status == 0
    assert (outputs()["final.spv"], outputs()["final.transformations"]) == (ORIGINAL, b"")
    for suffix in ("transformations", "transformations_json"):
        assert fuzz(f"{S}.spv_orig -o again.spv --replay=W/final.{suffix}").status == 0
        assert Path("again.spv").read_bytes() == ORIGINAL


@pytest.mark.parametrize(("count", "kept"), [(-1, STEPS[:-1]), (2, STEPS[:2]), (0, STEPS)])
def test_replay_writes_the_steps_that_applied(count, kept):
    recording = [*STEPS[:8], AddConstantScalar(200, 77, (0,)), *STEPS[8:]]
    Path(f"{S}.transformations").write_bytes(to_binary_recording(recording))
    assert fuzz(f"{REPLAY} --replay-range={count}").status == 0
    assert steps_in("W/final.transformations") == steps_in("W/final.transformations_json") == kept


def test_a_variant_can_be_rebuilt_in_place_but_its_recording_is_never_changed():
    inputs = files_in("SRC/variant")
    in_place = REPLAY.replace("W/final", S)
    for line in (f"{in_place} --replay-range=1", f"{SHRINK.replace('W/final', S)} -- true"):
        ran = fuzz(line)
        assert (ran.status, "is an input" in ran.err) == (1, True)
    Path(f"{S}.spv").unlink()
    assert fuzz(in_place).status == 0
    assert inputs.items() < files_in("SRC/variant").items()


def test_the_facts_are_those_beside_the_original():
    Path(f"{S}.transformations").rename("other.transformations")
    Path("other.facts").write_text("not these")
    line = f"{S}.spv_orig -o out.spv --replay=other.transformations"
    assert fuzz(line).status == 0
    Path(f"{S}.facts").write_text("but these")
    assert f"{S}.facts: it is not a facts file" in fuzz(line).err


@pytest.mark.parametrize(
    ("tool", "line", "cause"),
    [
        (fuzz, f"{SHRINK} -- false", "the start is not interesting"),
        (fuzz, SHRINK, "--shrink needs a check"),
        (fuzz, f"{REPLAY} true", "goes with --shrink"),
        (fuzz, f"{REPLAY} --shrink=x -- true", "not allowed with"),
        (fuzz, f"{REPLAY} --donors=x", "not --donors"),
        (fuzz, f"{REPLAY} --force-render-red", "not allowed with"),
        (fuzz, f"{S}.spv -o W/final.spv", "fuzzing needs --donors"),
        (fuzz, f"{S}.spv -o W/final.spv --donors=none.txt", "none.txt: cannot read it"),
        (fuzz, f"{S}.spv -o W/final.spv --donors=x --fuzzing-target=wgsl", "not supported"),
        (fuzz, f"{S}.spv -o W/final.spv --donors=x --replay-validation", "goes with --replay"),
        (fuzz, f"{REPLAY} --replay-range=x", "invalid int"),
        (fuzz, f"{REPLAY}_none", "cannot read it"),
        (fuzz, f"{REPLAY} --frobnicate", "unrecognized argument: --frobnicate"),
        (fuzz, "-o W/final.spv", "no input file"),
        (reduce, f"{S}.spv -- true", "required: -o"),
        (reduce, REDUCE, "there is no check"),
        (reduce, "none.spv -o W/final.spv true", "cannot read it"),
        (reduce, f"{S}.spv -o {S}.spv true", "is an input"),
        (reduce, f"{REDUCE} --target-function=4 true", "no function %4"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else None,
)
def test_a_failure_is_status_1_and_writes_nothing(tool, line, cause):
    ran = tool(line)
    assert (ran.status, outputs()) == (1, {})
    assert cause in ran.err


def test_an_uninteresting_module_leaves_an_empty_output():
    assert (reduce(f"{REDUCE} -- false").status, outputs()) == (1, {"final.spv": b""})


@pytest.mark.needs("spirv-val")
def test_an_invalid_input_is_refused():
    invalid = to_binary(from_text(shader(types="%20 = OpTypeBool")))
    for suffix in ("spv", "spv_orig"):
        Path(f"{S}.{suffix}").write_bytes(invalid)
    assert (fuzz(REPLAY).status, outputs()) == (1, {})
    assert (reduce(f"{REDUCE} -- true").status, outputs()) == (1, {"final.spv": b""})


def test_validation_can_be_made_to_fail_the_run():
    # Candidates are valid, so the validator is a fussy script.
    write_script(Path("bin/spirv-val"), '! grep -q bug1 "$1"')
    ran = fuzz(f"{REPLAY} --replay-validation")
    assert (ran.status, outputs(), "after step 4" in ran.err) == (1, {}, True)

    write_script(Path("bin/spirv-val"), 'grep -q bug1 "$1"')
    assert reduce(f"{REDUCE} --fail-on-validation-error -- true").status == 1
    assert b"bug1" not in outputs()["final.spv"] != b""
    assert reduce(f"{REDUCE} -- true").status == 0
    assert b"bug1" in outputs()["final.spv"]


def test_a_target_function_spares_the_others():
    other = """%20 = OpFunction %1 None %2
        %21 = OpLabel
        %22 = OpIAdd %8 %10 %11
        OpReturn
        OpFunctionEnd"""
    body = "%30 = OpIMul %8 %10 %11\nOpReturn"
    Path(f"{S}.spv").write_bytes(to_binary(from_text(shader(body, functions=other))))
    assert reduce(f"{REDUCE} --target-function=3 -- true").status == 0
    text = to_text(from_binary(outputs()["final.spv"]))
    assert "%22 = OpIAdd %8 %10 %11" in text
    assert "OpIMul" not in text


@pytest.mark.parametrize("tool", [fuzz, reduce])
@pytest.mark.parametrize("flag", ["-h", "--help", "--version"])
def test_help_and_version_succeed(tool, flag):
    ran = tool(flag)
    assert (ran.status, f"shrink-spirv-{tool.__name__} " in ran.out) == (0, True)


@pytest.mark.needs("spirv-val")
def test_fuzzes_as_gfauto_asks_and_the_recording_gives_the_variant():
    shrink("generate", "--seed", "1", "--size", "200", "-o", "donor.spv")
    Path("donors.txt").write_text("donor.spv\n")
    line = f"{S}.spv_orig -o W/final.spv --donors=donors.txt --fuzzer-pass-validation --seed=3"
    assert fuzz(line).status == 0
    first = outputs()
    assert set(first) == {"final.spv", "final.transformations", "final.transformations_json"}
    assert len(steps_in("W/final.transformations")) >= 250
    assert (fuzz(line).status, outputs()) == (0, first)
    assert fuzz(f"{S}.spv_orig -o again.spv --replay=W/final.transformations").status == 0
    assert Path("again.spv").read_bytes() == first["final.spv"]
    assert "is an input" in fuzz(f"{S}.spv_orig -o donor.spv --donors=donors.txt --seed=3").err


@pytest.mark.needs("glslangValidator", "spirv-val")
def test_force_render_red_writes_only_the_module():
    module = fragment("colour = vec4(0, 1, 0, 1);", "layout(location = 0) out vec4 colour;")
    Path("green.spv").write_bytes(module)
    assert fuzz("green.spv -o W/final.spv --force-render-red").status == 0
    assert outputs() == {"final.spv": force_render_red(module, {})}
