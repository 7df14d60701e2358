"""The input file of a result folder, for the commands that read such a folder."""

from pathlib import Path

from spirv_execution.interface.feed import Feed
from spirv_reducer.case.loading import Case
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.results import INPUTS, SUMMARY


def is_saved(inputs: Path | None) -> bool:
    if inputs is None or inputs.name != INPUTS:
        return False
    return inputs.is_file() and inputs.with_name(SUMMARY).is_file()


def feed_for(case: Case, inputs: Path | None, uses_saved: bool = True) -> Feed:
    """The case's facts, with `inputs` or else with the input file that a reduction left."""
    if inputs is None and uses_saved and is_saved(saved := case.files[0].with_name(INPUTS)):
        inputs = saved
    # A reduced module's inputs hold the values of its facts, which may no longer fit it.
    has_facts = case.steps is not None or not is_saved(inputs)
    return Feed(uniforms_in(case.facts) if has_facts else {}, inputs)
