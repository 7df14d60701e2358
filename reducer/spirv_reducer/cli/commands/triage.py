"""`shrink triage`: reduce a folder of cases, and group them."""

import itertools
import shlex
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from spirv_reducer.cli.arguments import add_folder_arguments, make_parser
from spirv_reducer.cli.display.groups import group_lines, one_line
from spirv_reducer.cli.display.notices import Notices
from spirv_reducer.cli.reduction_arguments import (
    add_reduction_arguments,
    reduction_options,
)
from spirv_reducer.errors import Status
from spirv_reducer.groups.entry import CaseState, Entry
from spirv_reducer.groups.index import INDEX
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.report.escaping import visible
from spirv_reducer.triage.run import Request, Triaged, cases_to_triage, run_triage
from spirv_reducer.wording import counted
from spirv_reducer.workers.choosing import open_pool

_DESCRIPTION = """\
Reduce every case under a folder, group those that look like one bug, and say which to file:

  shrink triage failures -o triaged --run 'spirv-cross -V {}'

Without --interesting, --run, --through, --vulkan or --runner, each case uses its own
check.sh.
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
        options=reduction_options(arguments),
        command=shlex.join(["shrink", "triage", *words]),
    )
    request.options.require_one_device()
    found = cases_to_triage(request)
    notices, numbers = Notices(), itertools.count(1)

    def ended(entry: Entry, total: int) -> None:
        number = next(numbers)
        if not arguments.quiet or entry.state is CaseState.BROKEN:
            notices.say(f"[{number}/{total}] {visible(entry.name)}: {one_line(_ending(entry))}")

    with stop_on_signals(), open_pool(request.options, arguments.scheduler, notices.say) as pool:
        triaged = run_triage(found, request, pool, ended, lambda line: notices.say(visible(line)))
    print(*_closing_lines(triaged, request.output), sep="\n")
    states = {entry.state for entry in triaged.entries}
    if states & {CaseState.STOPPED, CaseState.WAITING}:
        return Status.STOPPED
    return Status.FAILED if CaseState.BROKEN in states else Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink triage", _DESCRIPTION, _EPILOG)
    parser.usage = "shrink triage DIR -o OUT [options]"
    parser.add_argument("folder", metavar="DIR", help="holds the cases, at any depth")
    add_folder_arguments(parser)
    add_reduction_arguments(parser)
    return parser


def _ending(entry: Entry) -> str:
    result, cause = entry.result, entry.message.partition("\n")[0]
    if result is None or entry.state is not CaseState.REDUCED:
        return f"{entry.state}: {cause}" if cause else entry.state
    if result.start_steps is None:
        size = f"{counted(result.start_instructions, 'instruction')} to {result.instructions:,}"
    else:
        size = f"{counted(result.start_steps, 'step')} to {result.steps:,}"
    return f"{size}; {result.signature}" if result.signature else size


def _closing_lines(triaged: Triaged, output: Path) -> Iterator[str]:
    entries, groups = triaged.entries, triaged.groups
    states = Counter(entry.state for entry in entries)
    counts = ", ".join(f"{states[state]:,} {state}" for state in CaseState if states[state])
    before = f" ({triaged.done_before:,} done before)" if triaged.done_before else ""
    yield f"{counted(len(entries), 'case')}{before}: {counts}. {counted(len(groups), 'group')}."
    yield from group_lines(groups, output)
    if states[CaseState.STOPPED] or states[CaseState.WAITING]:
        reason = f" ({triaged.stop_reason})" if triaged.stop_reason else ""
        yield f"Not finished{reason}. Run the same command to go on."
    yield f"See {visible(str(output / INDEX))}."
