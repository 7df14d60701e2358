"""`shrink triage`: reduce a folder of cases, and group them."""

import itertools
import shlex
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from spirv_reducer.cli.arguments import make_parser
from spirv_reducer.cli.notices import Notices
from spirv_reducer.cli.reduction_arguments import (
    add_reduction_arguments,
    check_choice,
    reduction_options,
)
from spirv_reducer.engine.settings import cores
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.report.escaping import shortened, visible
from spirv_reducer.triage.entry import Entry, Fate
from spirv_reducer.triage.index import INDEX
from spirv_reducer.triage.planning import Request
from spirv_reducer.triage.pool import LocalPool, Pool
from spirv_reducer.triage.run import Triaged, cases_to_triage, run_triage
from spirv_reducer.wording import counted

_DESCRIPTION = """\
Reduce every case under a folder, group those that look like one bug, and say which to file:

  shrink triage failures -o triaged --run 'spirv-cross -V {}'

Without --interesting, --run or --vulkan, each case uses its own check.sh.
--max-checks and --max-time hold for each case. A rerun does only what is new."""
_EPILOG = """\
exit status:
  0  every case was dealt with           2  bad usage, or no cases
  1  some case is broken; see the index  5  some case is unfinished; rerun to go on"""
_LONGEST_LINE = 200
_MOST_GROUPS_LISTED = 20


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_args(words)
    request = Request(
        root=Path(arguments.folder),
        output=arguments.output,
        choice=check_choice(arguments),
        options=reduction_options(arguments, None),
        flags=_reduction_flags(words, arguments.folder),
        command=shlex.join(["shrink", "triage", *words]),
    )
    found = cases_to_triage(request)
    notices, numbers = Notices(), itertools.count(1)

    def ended(entry: Entry, total: int) -> None:
        number = next(numbers)
        if not arguments.quiet or entry.fate is Fate.BROKEN:
            notices.say(f"[{number}/{total}] {visible(entry.name)}: {_line(_ending(entry))}")

    with stop_on_signals(), _pool(arguments, notices) as pool:
        triaged = run_triage(found, request, pool, ended)
    print(*_closing_lines(triaged, request.output), sep="\n")
    fates = {entry.fate for entry in triaged.entries}
    if fates & {Fate.STOPPED, Fate.WAITING}:
        return Status.STOPPED
    return Status.FAILED if Fate.BROKEN in fates else Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink triage", _DESCRIPTION, _EPILOG)
    parser.usage = "shrink triage DIR -o OUT [--interesting CHECK | --run COMMAND | --vulkan] ..."
    parser.add_argument("folder", metavar="DIR", help="holds the cases, at any depth")
    _add_own_arguments(parser)
    add_reduction_arguments(parser)
    return parser


def _add_own_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the folder for the results"
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on this Dask cluster, one case on each thread (default: this machine's cores)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def _reduction_flags(words: Sequence[str], folder: str) -> tuple[str, ...]:
    parser = make_parser("shrink triage", "")
    _add_own_arguments(parser)
    flags = [word for word in parser.parse_known_args(words)[1] if word != "--"]
    flags.remove(folder)
    return tuple(flags)


def _pool(arguments: Namespace, notices: Notices) -> AbstractContextManager[Pool]:
    if arguments.scheduler is None:
        return nullcontext(LocalPool(arguments.jobs or (1 if arguments.vulkan else cores())))
    try:
        from spirv_reducer.triage.cluster import connected
    except ModuleNotFoundError as error:
        raise UsageError("--scheduler needs Dask: install spirv-shrink[dask]") from error
    return connected(arguments.scheduler, notices.say)


def _ending(entry: Entry) -> str:
    result, cause = entry.result, entry.message.partition("\n")[0]
    if result is None or entry.fate is not Fate.REDUCED:
        return f"{entry.fate}: {cause}" if cause else entry.fate
    if result.start_steps is None:
        size = f"{counted(result.start_instructions, 'instruction')} to {result.instructions:,}"
    else:
        size = f"{counted(result.start_steps, 'step')} to {result.steps:,}"
    return f"{size}; {result.signature}" if result.signature else size


def _closing_lines(triaged: Triaged, output: Path) -> Iterator[str]:
    entries, groups = triaged.entries, triaged.groups
    fates = Counter(entry.fate for entry in entries)
    counts = ", ".join(f"{fates[fate]:,} {fate}" for fate in Fate if fates[fate])
    before = f" ({triaged.done_before:,} done before)" if triaged.done_before else ""
    yield f"{counted(len(entries), 'case')}{before}: {counts}. {counted(len(groups), 'group')}."
    for number, group in enumerate(groups[:_MOST_GROUPS_LISTED], 1):
        yield f"{number:3}. {_line(group.title)}"
        first = visible(str(output / group.members[0][1].folder))
        yield f"     {counted(len(group.members), 'case')}; file {first}"
    if len(groups) > _MOST_GROUPS_LISTED:
        yield f"     and {len(groups) - _MOST_GROUPS_LISTED:,} more"
    if fates[Fate.STOPPED] or fates[Fate.WAITING]:
        reason = f" ({triaged.stop_reason})" if triaged.stop_reason else ""
        yield f"Not finished{reason}. Run the same command to go on."
    yield f"See {visible(str(output / INDEX))}."


def _line(text: str) -> str:
    return visible(shortened(text, _LONGEST_LINE))
