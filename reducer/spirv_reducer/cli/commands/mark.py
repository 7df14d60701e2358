"""`shrink mark`: note that a group of a hunt or a triage is known, and where it is filed."""

from collections.abc import Sequence
from pathlib import Path

from spirv_reducer.cli.arguments import make_parser
from spirv_reducer.cli.display.notices import Notices
from spirv_reducer.errors import Status
from spirv_reducer.groups.folder import mark_group

_DESCRIPTION = """\
Mark a group as known, so that nobody files it again:

  shrink mark bugs 3fa9c1 https://example.org/issues/42

The mark lasts through later runs. It can be made while a hunt is running."""


def main(words: Sequence[str]) -> int:
    parser = make_parser("shrink mark", _DESCRIPTION)
    parser.add_argument("folder", type=Path, metavar="OUT", help="from shrink hunt or triage")
    parser.add_argument("group", metavar="GROUP", help="its id in the index")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("link", nargs="?", metavar="LINK", help="a web address, or any other text")
    what.add_argument("--clear", action="store_true", help="remove the mark")
    arguments = parser.parse_args(words)
    folder = arguments.folder
    if not mark_group(folder, arguments.group, arguments.link, is_known=not arguments.clear):
        Notices().say(f"A run is using {folder}. The index shows the change at its next save.")
    return Status.DONE
