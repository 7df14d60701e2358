"""The simpler forms that kinds offer, on recorded steps."""

import pytest

from tests.support.conformance import recordings

KINDS_WITH_SIMPLER_FORMS = [
    "access_chain",
    "add_function",
    "add_loop_to_create_int_constant_synonym",
    "duplicate_region_with_selection",
    "outline_function",
    "replace_opselect_with_conditional_branch",
    "wrap_region_in_selection",
]


def simpler_forms_that_apply(recording, kind):
    steps, replayer = recording.steps(), recording.replayer()
    for index, step in enumerate(steps):
        if step.kind == kind and replayer.replay(steps[: index + 1])[-1]:
            replayer.replay(steps[:index])
            for form in step.simpler_forms(replayer.module):
                if form != step and replayer.replay([*steps[:index], form])[-1]:
                    yield form


@pytest.mark.parametrize("kind", KINDS_WITH_SIMPLER_FORMS)
def test_a_simpler_form_applies_in_place_of_a_recorded_step(kind):
    shortest_first = sorted(recordings("probes", "all"), key=lambda each: each.path.stat().st_size)
    assert any(any(simpler_forms_that_apply(each, kind)) for each in shortest_first)
