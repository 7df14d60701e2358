"""`shrink recheck`: tell which groups of a hunt or a triage are fixed, and which are back."""

import shlex
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from spirv_ir import FormatError
from spirv_reducer.case.loading import read_file
from spirv_reducer.cli.arguments import make_parser
from spirv_reducer.cli.reduction_arguments import (
    add_reduction_arguments,
    check_choice,
    reduction_options,
    require_one_device,
)
from spirv_reducer.cli.triage_common import one_line
from spirv_reducer.engine.settings import cores
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.report.escaping import visible
from spirv_reducer.results import SUMMARY
from spirv_reducer.results.summary import Summary
from spirv_reducer.triage.entry import Entry
from spirv_reducer.triage.folder import open_triage
from spirv_reducer.triage.grouping import Standing
from spirv_reducer.triage.index import INDEX
from spirv_reducer.triage.job import check_fingerprint
from spirv_reducer.triage.pool import LocalPool
from spirv_reducer.triage.rechecking import Answer, Rechecked, Setup, recheck
from spirv_reducer.triage.triage_json import GroupRecord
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
    output = arguments.folder
    require_one_device(arguments)
    if _names_check(arguments):  # Bad usage is not to be taken for a case's fault.
        check_fingerprint(check_choice(arguments), Path.cwd())
    with stop_on_signals(), open_triage(output, None) as folder:
        uses_device = arguments.vulkan if _names_check(arguments) else "--vulkan" in folder.command
        pool = LocalPool(arguments.jobs or (1 if uses_device else cores()))
        found = recheck(folder, partial(_setup, output, arguments, words), pool)
        groups = folder.save().groups
    states = {group.id: _state(group, found[group.id]) for group in groups}
    for group in groups:
        detail = found[group.id].detail
        print(f"{group.id}  {states[group.id]}: {one_line(group.title)}")
        if detail:
            print(f"        {one_line(detail)}")
    counts = ", ".join(f"{count:,} {state}" for state, count in Counter(states.values()).items())
    print(f"{counted(len(groups), 'group')}{': ' * bool(groups)}{counts}.")
    print(f"See {visible(str(output / INDEX))}.")
    return Status.FAILED if Answer.UNTOLD in states.values() else Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink recheck", _DESCRIPTION, _EPILOG)
    parser.usage = "shrink recheck OUT [--run CMD | --through CMD | --vulkan] [options]"
    parser.add_argument("folder", type=Path, metavar="OUT", help="from shrink hunt or triage")
    add_reduction_arguments(parser)
    return parser


def _setup(output: Path, arguments: Namespace, words: Sequence[str], entry: Entry) -> Setup:
    """The check that is given now or else, under the options given now, the case's own."""
    directory = Path.cwd()
    if not _names_check(arguments):
        recorded, directory = _recorded(output, entry)
        try:
            arguments = _parser().parse_args([*recorded, *words])
        except SystemExit:
            raise UsageError("its recorded command cannot be read; give a check") from None
        arguments.device = arguments.device and arguments.device[-1:]  # The new one replaces it.
    return Setup(check_choice(arguments), reduction_options(arguments, None).settings, directory)


def _recorded(output: Path, entry: Entry) -> tuple[list[str], Path]:
    """The options that a case was reduced with, and where."""
    assert entry.result
    path = output / entry.result.folder / SUMMARY
    try:
        summary = Summary.from_json(read_file(path))
        words = shlex.split(summary.shrink_command or "")
    except (FormatError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from error
    directory = Path(summary.directory or "")
    # Triage writes "shrink OPTIONS INPUT -o OUTPUT".
    return words[1:-3], directory.absolute() if directory.is_dir() else Path.cwd()


def _names_check(arguments: Namespace) -> bool:
    commands = (arguments.run, arguments.through, arguments.interesting)
    return arguments.vulkan or any(each is not None for each in commands)


def _state(group: GroupRecord, found: Rechecked) -> str:
    if found.answer is Answer.PASSES:
        return Standing.FIXED
    is_back = found.answer is Answer.FAILS and group.standing is Standing.BACK
    return Standing.BACK if is_back else found.answer
