"""What spirv-fuzz and spirv-reduce share: their syntax, their way with checks, their statuses."""

import math
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import attrs

from spirv_reducer.case.loading import Case
from spirv_reducer.checks.script import ScriptCheck
from spirv_reducer.cli.arguments import add_validator_arguments, at_least, options_from
from spirv_reducer.cli.display.closing import outcome_lines, warnings
from spirv_reducer.cli.display.progress import display
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.process.command import run_command
from spirv_reducer.process.stopping import StopReason, stop_on_signals
from spirv_reducer.reduction.best import Best
from spirv_reducer.reduction.run import run_reduction
from spirv_reducer.version import version


class Parser(ArgumentParser):
    """For `INPUT -o OUTPUT [flags] [--] CHECK [args]`, in which flags may come anywhere."""

    def __init__(self, program: str, usage: str, description: str) -> None:
        super().__init__(
            program,
            usage,
            description,
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.add_argument("-o", dest="output", type=Path, required=True, metavar="OUTPUT")
        self.add_argument("--version", action="version", version=f"{program} {version()}")
        add_validator_arguments(self)

    def add_search_arguments(self, prefix: str, step_limit: int) -> None:
        self.add_argument(
            f"{prefix}step-limit",
            dest="step_limit",
            type=at_least(0),
            default=step_limit,
            metavar="N",
            help="stop N checks after the first (default: %(default)s)",
        )
        self.add_argument(
            f"{prefix}temp-file-prefix",
            dest="prefix",
            default="temp_",
            metavar="P",
            help="write candidates to P0000.spv onwards (default: %(default)s)",
        )

    def parse(self, words: Sequence[str]) -> Namespace:
        """The flags, with `input` and the words of the `check`."""
        end = words.index("--") if "--" in words else len(words)
        arguments, others = self.parse_known_args(words[:end])
        if unknown := [word for word in others if word.startswith("-")]:
            self.error(f"unrecognized argument: {unknown[0]}")
        positional = [*others, *words[end + 1 :]]
        if not positional:
            self.error("there is no input file")
        arguments.input, arguments.check = Path(positional[0]), positional[1:]
        return arguments

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see --help")


def run_tool(
    program: str, tool: Callable[[list[str]], int], arguments: Sequence[str] | None
) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    return Status.FAILED if run_command(lambda: tool(words), program) else Status.DONE


def reduce_case(
    case: Case, arguments: Namespace, *, only_function: int = 0, fail_on_invalid: bool = False
) -> Best:
    options = attrs.evolve(
        options_from(arguments),
        jobs=1,
        timeout=math.inf,
        max_checks=arguments.step_limit + 1,  # The first check is no step.
        fail_on_invalid=fail_on_invalid,
        candidate_prefix=arguments.prefix,
        only_function=only_function,
        check_original=False,
    )
    with stop_on_signals(), display(quiet=False) as observer:
        return run_reduction(case, ScriptCheck.joined(arguments.check), None, options, observer)


def conclude(result: Best) -> int:
    """Say how a reduction ended. To reach the step limit is a success, and a signal is not."""
    summary = result.summary
    print(*warnings(summary), *outcome_lines(summary), sep="\n", file=sys.stderr)
    if summary.stop_reason is None:
        return Status.DONE
    at_limit = result.stop_reason is StopReason.OUT_OF_CHECKS
    reason = "reached the step limit" if at_limit else summary.stop_reason
    print(f"Stopped early ({reason}), so the result is not minimal.", file=sys.stderr)
    return Status.DONE if at_limit else Status.FAILED
