"""`shrink recheck`: tell which groups of a hunt or a triage are fixed, and which are back."""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from spirv_reducer.cli.arguments import make_parser, options_from
from spirv_reducer.cli.display.groups import one_line
from spirv_reducer.cli.reduction_arguments import add_reduction_arguments
from spirv_reducer.errors import Status
from spirv_reducer.groups.grouping import GroupState
from spirv_reducer.groups.index import INDEX
from spirv_reducer.groups.rechecking import Answer, Rechecked, recheck
from spirv_reducer.groups.triage_json import GroupRecord
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.report.escaping import visible
from spirv_reducer.wording import counted

_DESCRIPTION = """\
Run the reduced cases of a hunt or a triage again, and say which groups are fixed or back:

  shrink recheck bugs
  shrink recheck bugs --through 'new/spirv-opt -O {} -o {out}'

Without a check, each case runs the command that the folder records for it, so
recheck only folders that you trust. No report is changed."""
_EPILOG = """\
exit status:
  0  every group was checked           2  bad usage
  1  some group could not be checked   5  interrupted; nothing is changed"""


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_args(words)
    with stop_on_signals():
        groups = recheck(arguments.folder, options_from(arguments))
    states = [_state(group, found) for group, found in groups]
    for (group, found), state in zip(groups, states, strict=True):
        print(f"{group.id}  {state}: {one_line(group.title)}")
        if found.detail:
            print(f"        {one_line(found.detail)}")
    counts = ", ".join(f"{count:,} {state}" for state, count in Counter(states).items())
    print(f"{counted(len(groups), 'group')}{': ' * bool(groups)}{counts}.")
    print(f"See {visible(str(arguments.folder / INDEX))}.")
    return Status.FAILED if Answer.UNCHECKED in states else Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink recheck", _DESCRIPTION, _EPILOG)
    parser.usage = (
        "shrink recheck OUT [--run CMD | --through CMD | --vulkan | --runner CMD] [options]"
    )
    parser.add_argument("folder", type=Path, metavar="OUT", help="from shrink hunt or triage")
    add_reduction_arguments(parser)
    return parser


def _state(group: GroupRecord, found: Rechecked) -> str:
    if found.answer is Answer.PASSES:
        return GroupState.FIXED
    is_back = found.answer is Answer.FAILS and group.state is GroupState.BACK
    return GroupState.BACK if is_back else found.answer
