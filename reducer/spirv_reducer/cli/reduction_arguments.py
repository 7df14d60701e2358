"""The arguments that choose a check and steer a reduction, for `shrink` and `shrink triage`."""

from argparse import ArgumentParser, Namespace

from spirv_reducer.cli.arguments import (
    add_no_validate,
    add_validator_arguments,
    at_least,
    options_from,
    seconds,
)
from spirv_reducer.cli.driver_arguments import add_driver_arguments
from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options
from spirv_reducer.sequence import Strategy


def add_reduction_arguments(parser: ArgumentParser) -> None:
    _add_check_arguments(parser)
    _add_search_arguments(parser)
    _add_running_arguments(parser)
    add_validator_arguments(parser)


def _add_check_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("what counts as the bug")
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--interesting",
        metavar="CHECK",
        help="a program or quoted command that gets a module's path, and exits with 0 if the bug "
        "is there (125: cannot tell)",
    )
    source.add_argument(
        "--run",
        metavar="COMMAND",
        help="a shell command with {} for the module; the way it first fails is kept",
    )
    source.add_argument(
        "--through",
        metavar="COMMAND",
        help="a shell command that turns {} into {out}; the output must be valid, and compute what "
        "the input does",
    )
    group.add_argument(
        "--tool-options",
        metavar="OPTIONS",
        help="with --run or --through: what {options} in the command stands for, as in "
        "--tool-options='--a --b'. The result says which of them the bug needs",
    )
    group.add_argument(
        "--vulkan",
        action="store_true",
        help="run the module on a Vulkan driver; its crash or wrong result is kept. With "
        "--through, run the tool's input and output there",
    )
    group.add_argument(
        "--against", metavar="DEVICE", help="with --vulkan: a second driver to compare with"
    )
    group.add_argument(
        "--keep-defined",
        action="store_true",
        help="with --interesting or --run: check only modules that are defined on their inputs. "
        "$SHRINK_INPUTS and $SHRINK_EXPECTED name files with the inputs and the right outputs",
    )
    group.add_argument("--match", metavar="REGEX", help="with --run: keep output that matches")
    group.add_argument(
        "--differs", action="store_true", help="with --run: keep output unlike the original's"
    )
    group.add_argument(
        "--exact", action="store_true", help="with --run: keep the very same wrong output"
    )
    group.add_argument(
        "--slow-after",
        type=seconds,
        metavar="SECONDS",
        help="run no module, and keep a compile that takes more CPU time than this",
    )
    group.add_argument(
        "--slow-per-1000",
        type=seconds,
        metavar="SECONDS",
        help="with --slow-after: allow this much more for each 1,000 instructions",
    )
    add_driver_arguments(group, several_devices=True)


def _add_search_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("how to search")
    group.add_argument(
        "--strategy",
        choices=[each.value for each in Strategy],
        help="ddmin is plain chunk deletion, and needs many more checks (default: bisect)",
    )
    group.add_argument(
        "--whole-steps", action="store_true", help="only delete steps, and never edit one"
    )
    group.add_argument(
        "--then-module",
        action="store_true",
        help="go on to reduce the variant itself, into minimal.spv. For a wrong result, this "
        "needs --vulkan, --runner, --through or --keep-defined",
    )
    group.add_argument(
        "--keep-interface",
        action="store_true",
        help="leave what an application binds to as it is, so that a candidate can replace a "
        "dumped shader",
    )
    group.add_argument(
        "--skip-pass",
        action="append",
        dest="skipped_passes",
        metavar="NAME",
        help="turn off a pass of module reduction (see shrink --list-passes)",
    )


def _add_running_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("running checks")
    group.add_argument(
        "-j",
        "--jobs",
        type=at_least(1),
        metavar="N",
        help="checks at a time; each has its worker's index, 0 to N-1, in $SHRINK_WORKER. The "
        "result is the same for any N (default: all cores, one for each device with --vulkan, "
        "and one with --runner)",
    )
    group.add_argument(
        "--timeout",
        type=seconds,
        metavar="SECONDS",
        help="for each check (default: ten times the first check's time)",
    )
    group.add_argument(
        "--retries",
        type=at_least(0),
        default=0,
        metavar="N",
        help="for a flaky check: repeat each 'no' N times",
    )
    group.add_argument(
        "--repeat-time",
        type=at_least(0),
        metavar="SECONDS",
        help="how long to spend on repeats that would show a flaky check (default: 2)",
    )
    group.add_argument("--max-checks", type=at_least(1), metavar="N", help="stop after N checks")
    group.add_argument("--max-time", type=seconds, metavar="SECONDS", help="stop after this long")
    add_no_validate(group, "do without spirv-val, and so accept invalid candidates")


def reduction_options(arguments: Namespace) -> Options:
    options = options_from(arguments)
    options.require_consistent()
    if options.skipped_passes:
        from spirv_reducer.module import PASSES
        from spirv_reducer.pipeline.state import PASSES as OF_PIPELINES

        if unknown := set(options.skipped_passes) - {*(p.name for p in PASSES), *OF_PIPELINES}:
            raise UsageError(f"there is no pass {min(unknown)}; see shrink --list-passes")
    return options
