"""`shrink`: reduce a recording or a module."""

import shlex
import sys
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import attrs

from spirv_reducer.case.loading import Case, main_file
from spirv_reducer.checks.building import build_check
from spirv_reducer.cli.arguments import (
    add_case_arguments,
    add_pipeline_argument,
    add_stages_argument,
    make_parser,
)
from spirv_reducer.cli.display.closing import closing_lines, warnings
from spirv_reducer.cli.display.notices import hint_if_the_start_hangs
from spirv_reducer.cli.display.progress import display
from spirv_reducer.cli.reduction_arguments import (
    add_reduction_arguments,
    reduction_options,
)
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stop, Stopped, stop_on_signals
from spirv_reducer.reduction.choosing import Given, choose_case
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.run import run_reduction
from spirv_reducer.results.default_folder import default_folder, folders_for
from spirv_reducer.results.summary import State
from spirv_reducer.version import version

_DESCRIPTION = """\
Find the few steps of a spirv-fuzz recording that trigger a bug:

  shrink --interesting check.sh seq.pb
  shrink --run 'spirv-cross -V {}' seq.pb

Given a module instead, reduce the module itself. For a wrong result, only modules
that are defined on their inputs count:

  shrink --vulkan shader.spv
  shrink --through 'spirv-opt -O {} -o {out}' shader.spv

Whole pipelines and tests are reduced too:

  shrink --vulkan game.foz
  shrink --vulkan a.vert.spv b.frag.spv
  shrink --vulkan test.amber

Run the same command again to resume."""
_EPILOG = """\
other commands (each has its own --help):
  shrink replay   apply a recording to its original
  shrink show     print a recording or a module
  shrink run      run a module once, and tell whether it is defined
  shrink fuzz     make a variant of a shader, with its recording
  shrink generate write a new compute shader
  shrink hunt     find, group and reduce bugs
  shrink triage   reduce and group a folder of cases
  shrink recheck  tell which groups are fixed, and which are back
  shrink mark     note that a group is known
  shrink export   write a case as an Amber test

exit status:
  0  reduced as far as it goes        4  the original is already interesting
  1  a file could not be written      5  stopped early; the best result is saved
  2  bad usage or input               6  the result failed its last check
  3  the start is not interesting     7  the start is undefined on its inputs"""
STATUSES = {
    State.MINIMAL: Status.DONE,
    State.STOPPED: Status.STOPPED,
    State.UNCONFIRMED: Status.UNCONFIRMED,
}


def main(words: Sequence[str]) -> int:
    if "--version" in words:
        print(f"shrink {version()}")
        return Status.DONE
    if "--list-passes" in words:
        return _list_passes()
    arguments = _parser().parse_intermixed_args(words)
    options = reduction_options(arguments)
    options.require_a_job_for_each_device()
    if not options.has_check:
        raise UsageError(
            "say what the bug is, with --interesting, --run, --through, --vulkan or --runner"
        )
    options = attrs.evolve(
        options,
        began=time.monotonic(),
        guesses_hangs=options.can_keep_a_hang,
        command_line=shlex.join(["shrink", *words]),
    )
    stem = _stem_of(arguments.input)
    earlier = [arguments.output] if arguments.output else folders_for(stem)
    paths = [arguments.input, *arguments.stages]
    given = Given(paths, arguments.original, arguments.facts, arguments.pipeline, earlier)
    with stop_on_signals(), display(quiet=arguments.quiet) as observer, ExitStack() as stack:
        try:
            case = Stop(options.deadline()).call(lambda: choose_case(given, options, observer))
            check = build_check(options, case.facts)
            output = arguments.output or _default_folder(stem, case, options, observer)
            if options.can_keep_a_hang and options.timeout is None:
                stack.enter_context(hint_if_the_start_hangs(observer, check))
            result = run_reduction(case, check, output, options, observer)
        except Stopped as stop:
            message = f"stopped before the start had passed its check: {stop}"
            raise Stopped(stop.reason, message) from stop
    for warning in warnings(result.summary):
        print(f"shrink: {warning}", file=sys.stderr)
    print(*closing_lines(result.summary, output), sep="\n")
    return STATUSES[result.summary.state]


def _parser() -> ArgumentParser:
    parser = make_parser("shrink", _DESCRIPTION, _EPILOG)
    checks = "--interesting CHECK | --run COMMAND | --through COMMAND | --vulkan | --runner COMMAND"
    parser.usage = f"shrink ({checks}) [options] INPUT [STAGE ...]"
    add_case_arguments(
        parser,
        "a recording (binary or JSON), a module (binary or text), a Fossilize archive, "
        "an Amber test, or a case's folder",
    )
    add_stages_argument(parser)
    add_pipeline_argument(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="DIR",
        help="the folder for the result (default: <stem>-reduced, with a number if that is taken)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    parser.add_argument("--list-passes", action="store_true", help="list module reduction's passes")
    parser.add_argument("--version", action="store_true", help="print the version")
    add_reduction_arguments(parser)
    return parser


def _stem_of(path: Path) -> str:
    return path.stem if path == main_file(path) else path.resolve().name


def _default_folder(stem: str, case: Case, options: Options, observer: Observer) -> Path:
    folder = default_folder(stem, case.digest, options)
    if not folder.name.endswith("-reduced") and not folder.exists():
        observer.notice(f"Writing to {folder}: {stem}-reduced is of another case or check.")
    return folder


def _list_passes() -> int:
    from spirv_reducer.module import describe_passes
    from spirv_reducer.pipeline.state import PASSES

    print(*describe_passes(), sep="\n")
    print(*(f"{name:13} {text} (pipeline)" for name, text in PASSES.items()), sep="\n")
    return Status.DONE
