"""Noticing that an earlier run has already done what is asked.

Retracing a search costs no check only while the search stays the same. This also holds for a
folder that another release finished.
"""

import shlex
from argparse import ArgumentError, ArgumentParser, Namespace

from spirv_reducer.reduction.best import Best
from spirv_reducer.results.summary import State


def take_over_if_finished(best: Best) -> bool:
    """Call it after `Best.resume`. If it returns true, the summary tells of the earlier search."""
    earlier, summary = best.writer and best.writer.earlier_summary, best.summary
    if not (earlier and earlier.minimal and best.oracle.log.is_confirmed(best.smallest.candidate)):
        return False
    asked = _search_flags(summary.shrink_command)
    if asked is None or asked != _search_flags(earlier.shrink_command):
        return False
    if (earlier.result, earlier.minimal_module_instructions) != (
        summary.result,
        summary.minimal_module_instructions,
    ):
        return False
    summary.state, summary.original_passes = State.MINIMAL, earlier.original_passes
    summary.history, summary.passes = earlier.history, earlier.passes
    return True


def _search_flags(command: str | None) -> Namespace | None:
    """The verdict log answers for all other flags."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--strategy", default="bisect")
    parser.add_argument("--skip-pass", action="append")
    for switch in ("--whole-steps", "--then-module"):
        parser.add_argument(switch, action="store_true")
    try:
        return parser.parse_known_args(shlex.split(command))[0] if command else None
    except (ValueError, ArgumentError):
        return None
