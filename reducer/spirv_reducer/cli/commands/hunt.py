"""`shrink hunt`: find bugs, group them, and reduce a case of each."""

import shlex
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path

from spirv_reducer.cli.arguments import (
    add_folder_arguments,
    add_without_argument,
    at_least,
    make_parser,
)
from spirv_reducer.cli.display.groups import group_lines
from spirv_reducer.cli.display.hunt_progress import hunt_display, rate_of
from spirv_reducer.cli.reduction_arguments import (
    add_reduction_arguments,
    reduction_options,
)
from spirv_reducer.errors import Status
from spirv_reducer.groups.entry import CaseState
from spirv_reducer.groups.index import INDEX
from spirv_reducer.hunting.request import HuntRequest
from spirv_reducer.hunting.run import Hunted, run_hunt
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.report.escaping import visible
from spirv_reducer.wording import counted
from spirv_reducer.workers.choosing import open_pool

_DESCRIPTION = """\
Generate and fuzz shaders, run them, and reduce one case of each distinct bug:

  shrink hunt --through 'spirv-opt -O {} -o {out}' -o bugs --max-time 600
  shrink hunt my-shaders --vulkan -o bugs

In a command, {options} is a few of --tool-options, or of spirv-opt's passes, that each program's
seed picks, and {seed} is that seed. With --device repeated, each program is tried on each device.
It runs until --max-time, --max-programs or Ctrl-C. Run it again to go on."""
_EPILOG = """\
exit status:
  0  it reached its limit, with bugs or none   2  bad usage, or no shader passes
  1  the command stopped working               5  interrupted; the findings are saved"""


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_intermixed_args(words)
    options = reduction_options(arguments)
    request = HuntRequest(
        shaders=tuple(map(Path, arguments.shaders)),
        output=arguments.output,
        options=options,
        seed=arguments.seed,
        max_programs=arguments.max_programs,
        without=tuple(arguments.without),
        command=shlex.join(["shrink", "hunt", *words]),
    )
    with (
        stop_on_signals(),
        hunt_display(arguments.quiet) as observer,
        open_pool(options, arguments.scheduler, observer.say) as pool,
    ):
        hunted = run_hunt(request, pool, observer)
    print(*_closing_lines(hunted, request.output), sep="\n")
    return Status.STOPPED if hunted.interruption else Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink hunt", _DESCRIPTION, _EPILOG)
    targets = "--run CMD | --through CMD | --vulkan | --runner CMD"
    parser.usage = f"shrink hunt [SHADERS...] ({targets}) -o OUT [options]"
    parser.add_argument(
        "shaders", nargs="*", metavar="SHADERS", help="modules, or folders of them, to fuzz as well"
    )
    add_folder_arguments(parser)
    parser.add_argument(
        "--seed", type=at_least(0), default=0, metavar="N", help="the first seed (default: 0)"
    )
    parser.add_argument(
        "--max-programs",
        type=at_least(1),
        metavar="N",
        help="try this many, and end once their findings are reduced",
    )
    add_without_argument(
        parser, "leave these out of all programs, as in Int64,OpIAddCarry,FindSMsb,Fragment"
    )
    add_reduction_arguments(parser)
    return parser


def _closing_lines(hunted: Hunted, output: Path) -> Iterator[str]:
    document, progress = hunted.document, hunted.progress
    spent = f"in {time.monotonic() - progress.began:,.0f} s ({rate_of(progress)})"
    new = sum(group.new for group in document.groups)
    groups = f"{counted(len(document.groups), 'group')}, {new:,} new"
    yield f"{counted(progress.programs, 'program')} {spent}: {groups}."
    yield from group_lines(document.groups, output)
    unfinished = sum(
        each.state in (CaseState.STOPPED, CaseState.WAITING) for each in document.cases
    )
    if unfinished := unfinished + hunted.waiting:
        yield f"Not yet reduced to the end: {counted(unfinished, 'failure')}. A rerun goes on."
    if document.hunt and (passed_over := sum(document.hunt.passed_over.values())):
        yield f"{counted(passed_over, 'program')} so far could not count; the index says why."
    yield f"See {visible(str(output / INDEX))}."
