"""`shrink triage`: reduce a folder of cases, and group them."""

import itertools
import shlex
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from spirv_reducer.cli.arguments import make_parser
from spirv_reducer.cli.notices import Notices
from spirv_reducer.cli.reduction_arguments import (
    add_reduction_arguments,
    check_choice,
    reduction_options,
)
from spirv_reducer.cli.triage_common import add_folder_arguments, chosen_pool, group_lines, one_line
from spirv_reducer.errors import Status
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.report.escaping import visible
from spirv_reducer.triage.entry import Entry, Fate
from spirv_reducer.triage.index import INDEX
from spirv_reducer.triage.planning import Request
from spirv_reducer.triage.run import Triaged, cases_to_triage, run_triage
from spirv_reducer.wording import counted

_DESCRIPTION = """\
Reduce every case under a folder, group those that look like one bug, and say which to file:

  shrink triage failures -o triaged --run 'spirv-cross -V {}'

Without --interesting, --run, --through or --vulkan, each case uses its own check.sh.
--max-checks and --max-time hold for each case. A rerun does only what is new."""
_EPILOG = """\
exit status:
  0  every case was dealt with           2  bad usage, or no cases
  1  some case is broken; see the index  5  some case is unfinished; rerun to go on"""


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
            notices.say(f"[{number}/{total}] {visible(entry.name)}: {one_line(_ending(entry))}")

    with stop_on_signals(), chosen_pool(arguments, notices) as pool:
        triaged = run_triage(found, request, pool, ended)
    print(*_closing_lines(triaged, request.output), sep="\n")
    fates = {entry.fate for entry in triaged.entries}
    if fates & {Fate.STOPPED, Fate.WAITING}:
        return Status.STOPPED
    return Status.FAILED if Fate.BROKEN in fates else Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink triage", _DESCRIPTION, _EPILOG)
    parser.usage = "shrink triage DIR -o OUT [options]"
    parser.add_argument("folder", metavar="DIR", help="holds the cases, at any depth")
    add_folder_arguments(parser)
    add_reduction_arguments(parser)
    return parser


def _reduction_flags(words: Sequence[str], folder: str) -> tuple[str, ...]:
    parser = make_parser("shrink triage", "")
    add_folder_arguments(parser)
    flags = [word for word in parser.parse_known_args(words)[1] if word != "--"]
    flags.remove(folder)
    return tuple(flags)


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
    yield from group_lines(groups, output)
    if fates[Fate.STOPPED] or fates[Fate.WAITING]:
        reason = f" ({triaged.stop_reason})" if triaged.stop_reason else ""
        yield f"Not finished{reason}. Run the same command to go on."
    yield f"See {visible(str(output / INDEX))}."
