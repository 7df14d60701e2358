"""Noticing that an earlier run has already done what is asked.

Retracing a search costs no check only while the search stays the same. This also holds for a
folder that another release finished.
"""

from spirv_reducer.reduction.best import Best
from spirv_reducer.results.summary import State, Summary

_SEARCH_OPTIONS = ("strategy", "skipped_passes", "whole_steps", "then_module", "keep_interface")
"""The verdict log answers for all other options."""


def take_over_if_finished(best: Best) -> bool:
    """Call it after `Best.resume`. If it returns true, the summary tells of the earlier search."""
    earlier, summary = best.writer and best.writer.earlier_summary, best.summary
    if not (earlier and earlier.minimal and earlier.options is not None):
        return False
    log = best.oracle.log
    if not (log.has_other_rules or log.is_confirmed(best.smallest.candidate)):
        return False
    if _search_of(earlier) != _search_of(summary):
        return False
    summary.state, summary.original_passes = State.MINIMAL, earlier.original_passes
    summary.history, summary.passes = earlier.history, earlier.passes
    summary.tool_options, summary.neighbours = earlier.tool_options, earlier.neighbours
    return True


def _search_of(summary: Summary) -> list[object]:
    """How it searched, and the sizes that it reached."""
    values = [(summary.options or {}).get(name) for name in _SEARCH_OPTIONS]
    options = [list(each) if isinstance(each, tuple) else each for each in values]
    return [*options, summary.result, summary.minimal_module_instructions]
