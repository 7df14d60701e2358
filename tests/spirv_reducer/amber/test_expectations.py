import pytest

from tests.support.amber import (
    DRAW,
    RED,
    WITHOUT_SHADERS,
    dispatching,
    drawing,
    result_of,
    verdicts,
)

needs_compiler = pytest.mark.needs("glslangValidator")


@pytest.mark.parametrize(("text", "passes"), WITHOUT_SHADERS, ids=lambda each: str(each)[-40:])
def test_exact_values_get_the_verdict_that_amber_gives(text, passes):
    assert verdicts(f"#!amber\n{text}") == ["holds" if passes else "fails"]


@needs_compiler
def test_an_inexact_float_decides_only_what_its_bounds_do():
    expected = {
        "EQ 0.25": "undecided",  # A quotient may be off by 2.5 ULP.
        "NE 0.25": "undecided",
        "LE 0.25": "undecided",
        "TOLERANCE 0.001 EQ 0.25": "holds",
        "TOLERANCE 0.001 EQ 0.251": "undecided",
        "TOLERANCE 0.001 EQ 0.252": "fails",
        "NE 0.3": "holds",
        "LT 0.3": "holds",
        "GE 0.3": "fails",
        "GT 0.2": "holds",
    }
    lines = [f"EXPECT data IDX 0 {each}" for each in expected]
    script = dispatching("x = 1.0 / x;", "float x;", "4", "RUN p 1 1 1", *lines)
    assert dict(zip(expected, verdicts(script), strict=True)) == expected


@needs_compiler
def test_an_open_value_decides_nothing_and_its_neighbour_still_does():
    lines = ["EXPECT data IDX 0 LT 1.0e30", "EXPECT data IDX 0 EQ 7 2", "EXPECT data IDX 0 EQ 7 3"]
    script = dispatching("x = sin(x);", "float x, y;", "100 2", "RUN p 1 1 1", *lines)
    assert verdicts(script) == ["undecided", "undecided", "fails"]


@needs_compiler
@pytest.mark.parametrize(
    ("body", "other", "comparison", "verdict"),
    [
        ("x += 1.0;", "5", "EQ_BUFFER other", "holds"),
        ("x -= 4.0;", "0.0", "EQ_BUFFER other", "undecided"),  # The zero may have either sign.
        ("x = 1.0 / x;", "0.25", "EQ_BUFFER other", "undecided"),
        ("x = 1.0 / x;", "0.26", "EQ_BUFFER other", "fails"),
        ("x = 1.0 / x;", "0.25", "RMSE_BUFFER other TOLERANCE 0.001", "holds"),
        ("x = 1.0 / x;", "0.25", "RMSE_BUFFER other TOLERANCE 0", "undecided"),
        ("x = 1.0 / x;", "0.26", "RMSE_BUFFER other TOLERANCE 0.001", "fails"),
        ("x = sin(x);", "9", "RMSE_BUFFER other TOLERANCE 1", "undecided"),
    ],
)
def test_two_buffers_are_compared_within_their_bounds(body, other, comparison, verdict):
    lines = f"BUFFER other DATA_TYPE float DATA {other} END", f"EXPECT data {comparison}"
    assert verdicts(dispatching(body, "float x;", "4", "RUN p 1 1 1", *lines)) == [verdict]


@needs_compiler
def test_a_channel_may_be_rounded_to_either_neighbour_and_no_further():
    probe = "EXPECT image IDX 0 0 SIZE 8 8 EQ_RGB {} 0 0".format
    histograms = "EXPECT image EQ_HISTOGRAM_EMD_BUFFER copy TOLERANCE {}".format
    script = drawing(
        "colour = vec4(0.5, 0, 0, 1);",
        *(DRAW, *map(probe, (126, 127, 128, 129))),
        "BUFFER copy FORMAT B8G8R8A8_UNORM\nCOPY image TO copy",
        *(histograms(0.005), histograms(0.003), "CLEAR p", histograms(0.005)),
    )
    assert verdicts(script) == [
        *("fails", "undecided", "undecided", "fails"),
        *("holds", "undecided", "fails"),
    ]
    assert result_of(script).expectations[0].reason == (
        "pixel (0, 0) of image is (from 127 to 128, 0, 0, 255), and should be (126, 0, 0) "
        "(64 of 64 pixels)"
    )


@needs_compiler
@pytest.mark.parametrize(
    ("expectation", "conclusion"),
    [
        ("TOLERANCE 0.001 EQ 0.25", "passed"),
        ("EQ 0.25", "met"),
        ("NE 0.25", "undecided"),
        ("EQ 0.26", "failed"),
    ],
)
def test_the_interpreter_may_meet_what_vulkan_does_not_promise(expectation, conclusion):
    lines = "RUN p 1 1 1", f"EXPECT data IDX 0 {expectation}"
    assert result_of(dispatching("x = 1.0 / x;", "float x;", "4", *lines)).conclusion == conclusion


@needs_compiler
@pytest.mark.parametrize(("comparison", "conclusion"), [("==", "met"), ("!=", "undecided")])
def test_at_a_branch_that_may_go_either_way_the_interpreter_has_its_own(comparison, conclusion):
    body = f"colour = vec4(0); if (exp2(floor(gl_FragCoord.z) + 2.0) {comparison} 4.0) "
    script = drawing(body + "colour = vec4(1, 0, 0, 1);", DRAW, RED)
    assert result_of(script).conclusion == conclusion
