"""`shrink mark`: note that a group of a hunt or a triage is known, and where it is filed."""

from collections.abc import Sequence
from pathlib import Path

from spirv_reducer.cli.arguments import make_parser
from spirv_reducer.cli.notices import Notices
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.triage.folder import open_triage, read_triage
from spirv_reducer.triage.marks import read_marks, write_marks

_DESCRIPTION = """\
Mark a group as known, so that nobody files it again:

  shrink mark bugs 3fa9c1 https://example.org/issues/42

The mark lasts through later runs. It can be made while a hunt is running."""
_LONGEST_LINK = 2000


def main(words: Sequence[str]) -> int:
    parser = make_parser("shrink mark", _DESCRIPTION)
    parser.add_argument("folder", type=Path, metavar="OUT", help="from shrink hunt or triage")
    parser.add_argument("group", metavar="GROUP", help="its id in the index")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("link", nargs="?", metavar="LINK", help="a web address, or any other text")
    what.add_argument("--clear", action="store_true", help="remove the mark")
    arguments = parser.parse_args(words)
    folder, document = arguments.folder, read_triage(arguments.folder)
    if arguments.group not in {each.id for each in (*document.groups, *document.former_groups)}:
        ids = ", ".join(each.id for each in document.groups) or "none"
        raise UsageError(f"{folder}: it has no group {arguments.group}; its groups are: {ids}")
    if len(arguments.link or "") > _LONGEST_LINK:
        raise UsageError(f"the link is past the limit of {_LONGEST_LINK:,} characters")
    marks = read_marks(folder) | {arguments.group: arguments.link}
    if arguments.clear:
        del marks[arguments.group]
    write_marks(folder, marks)
    try:
        with open_triage(folder, None) as triage:
            triage.save()
    except UsageError:
        Notices().say(f"A run is using {folder}. The index shows the change at its next save.")
    return Status.DONE
