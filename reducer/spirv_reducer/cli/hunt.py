"""`shrink hunt`: find bugs, group them, and reduce a case of each."""

import shlex
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path

from spirv_reducer.cli.arguments import at_least, make_parser, seconds
from spirv_reducer.cli.hunt_progress import hunt_display, rate_of
from spirv_reducer.cli.reduction_arguments import (
    add_reduction_arguments,
    check_choice,
    reduction_options,
)
from spirv_reducer.cli.triage_common import add_folder_arguments, group_lines
from spirv_reducer.errors import Status
from spirv_reducer.hunting.request import HuntRequest
from spirv_reducer.hunting.run import Hunted, run_hunt
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.report.escaping import visible
from spirv_reducer.triage.entry import Fate
from spirv_reducer.triage.index import INDEX
from spirv_reducer.triage.pools import open_pool
from spirv_reducer.wording import counted

_DESCRIPTION = """\
Generate and fuzz shaders, run them, and reduce one case of each distinct bug:

  shrink hunt --through 'spirv-opt -O {} -o {out}' -o bugs --max-time 600
  shrink hunt my-shaders --vulkan -o bugs

{seed} in a command is the program's seed, by which a script can vary a tool's options.
It runs until --max-time, --max-programs or Ctrl-C. Run it again to go on."""
_EPILOG = """\
exit status:
  0  it reached its limit, with bugs or none   2  bad usage, or no shader passes
  1  the command stopped working               5  interrupted; the findings are saved"""


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_intermixed_args(words)
    request = HuntRequest(
        shaders=tuple(map(Path, arguments.shaders)),
        output=arguments.output,
        choice=check_choice(arguments),
        options=reduction_options(arguments, None),
        flags=_reduction_flags(words, arguments.shaders),
        seed=arguments.seed,
        max_programs=arguments.max_programs,
        command=shlex.join(["shrink", "hunt", *words]),
    )
    with (
        stop_on_signals(),
        hunt_display(arguments.quiet) as observer,
        open_pool(arguments.scheduler, arguments.jobs, arguments.vulkan, observer.say) as pool,
    ):
        hunted = run_hunt(request, pool, observer)
    print(*_closing_lines(hunted, request.output), sep="\n")
    return Status.STOPPED if hunted.interruption else Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink hunt", _DESCRIPTION, _EPILOG)
    parser.usage = (
        "shrink hunt [SHADERS...] (--run CMD | --through CMD | --vulkan) -o OUT [options]"
    )
    parser.add_argument(
        "shaders", nargs="*", metavar="SHADERS", help="modules, or folders of them, to fuzz as well"
    )
    _add_own_arguments(parser)
    add_reduction_arguments(parser)
    return parser


def _add_own_arguments(parser: ArgumentParser) -> None:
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


def _reduction_flags(words: Sequence[str], shaders: Sequence[str]) -> tuple[str, ...]:
    parser = make_parser("shrink hunt", "")
    _add_own_arguments(parser)
    parser.add_argument("--max-time", type=seconds)
    flags = [word for word in parser.parse_known_args(words)[1] if word != "--"]
    for shader in shaders:
        flags.remove(shader)
    return tuple(flags)


def _closing_lines(hunted: Hunted, output: Path) -> Iterator[str]:
    document, progress = hunted.document, hunted.progress
    spent = f"in {time.monotonic() - progress.began:,.0f} s ({rate_of(progress)})"
    new = sum(group.new for group in document.groups)
    groups = f"{counted(len(document.groups), 'group')}, {new:,} new"
    yield f"{counted(progress.programs, 'program')} {spent}: {groups}."
    yield from group_lines(document.groups, output)
    unfinished = sum(each.fate in (Fate.STOPPED, Fate.WAITING) for each in document.cases)
    if unfinished := unfinished + hunted.waiting:
        yield f"Not yet reduced to the end: {counted(unfinished, 'failure')}. A rerun goes on."
    if document.hunt and (passed_over := sum(document.hunt.passed_over.values())):
        yield f"{counted(passed_over, 'program')} so far could not count; the index says why."
    yield f"See {visible(str(output / INDEX))}."
