"""What the commands that write a triage folder share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from spirv_reducer.cli.notices import Notices
from spirv_reducer.report.escaping import shortened, visible
from spirv_reducer.triage.index import states_of
from spirv_reducer.triage.job import RESULTS
from spirv_reducer.triage.pool import Pool
from spirv_reducer.triage.pools import open_pool
from spirv_reducer.triage.triage_json import GroupRecord
from spirv_reducer.wording import counted

_LONGEST_LINE = 200
_MOST_GROUPS_LISTED = 20


def add_folder_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the folder for the results"
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on this Dask cluster, one case on each thread (default: this machine's cores)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def chosen_pool(arguments: Namespace, notices: Notices) -> AbstractContextManager[Pool]:
    return open_pool(arguments.scheduler, arguments.jobs, arguments.vulkan, notices.say)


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
