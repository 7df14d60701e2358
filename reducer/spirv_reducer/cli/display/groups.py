"""Listing the groups of a hunt or a triage."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spirv_reducer.groups.index import states_of
from spirv_reducer.groups.reducing import RESULTS
from spirv_reducer.groups.triage_json import GroupRecord
from spirv_reducer.report.escaping import shortened, visible
from spirv_reducer.wording import counted

_LONGEST_LINE = 200
_MOST_GROUPS_LISTED = 20


def group_lines(groups: Sequence[GroupRecord], output: Path) -> Iterator[str]:
    """Two lines for each group, the new ones first."""
    for group in sorted(groups, key=lambda group: not group.new)[:_MOST_GROUPS_LISTED]:
        yield f"  {group.id}  {one_line(group.title)}"
        remarks = ", ".join([*states_of(group), counted(group.times_seen, "case")])
        advice = group.link or f"file {output / RESULTS / group.recommended}"
        yield f"          {remarks}; {visible(advice)}"
    if len(groups) > _MOST_GROUPS_LISTED:
        yield f"  and {len(groups) - _MOST_GROUPS_LISTED:,} more"


def one_line(text: str) -> str:
    return visible(shortened(text, _LONGEST_LINE))
