"""`shrink-spirv-reduce`: module reduction, called as spirv-reduce is."""

from collections.abc import Sequence

from spirv_ir import from_binary
from spirv_reducer.case.loading import Case, load_exactly
from spirv_reducer.cli.arguments import at_least
from spirv_reducer.cli.compat.common import Parser, conclude, reduce_case, run_tool
from spirv_reducer.errors import InvalidCandidateError, NotInterestingError, UsageError
from spirv_reducer.results.files import require_not_input, write_atomically
from spirv_reducer.targets.validator import Validator

_PROGRAM = "shrink-spirv-reduce"
_USAGE = "%(prog)s INPUT -o OUTPUT [options] [--] CHECK [args]"
_DESCRIPTION = """\
Reduce a module, with spirv-reduce's flags, outputs and statuses.

CHECK gets a candidate's path last, and exits with 0 if it is interesting."""


def main(arguments: Sequence[str] | None = None) -> int:
    return run_tool(_PROGRAM, _run, arguments)


def _run(words: list[str]) -> int:
    parser = _parser()
    arguments = parser.parse(words)
    if not arguments.check:
        parser.error("there is no check")
    require_not_input(arguments.output, [arguments.input])
    if arguments.fail_on_validation_error:
        Validator.required(())
    case = load_exactly(arguments.input, target_env=arguments.target_env)
    _require_function(case, arguments.target_function)
    try:
        result = reduce_case(
            case,
            arguments,
            only_function=arguments.target_function,
            fail_on_invalid=arguments.fail_on_validation_error,
        )
    except InvalidCandidateError as error:
        write_atomically(arguments.output, error.module)
        raise
    except (UsageError, NotInterestingError):
        write_atomically(arguments.output, b"")  # as spirv-reduce does for a bad start
        raise
    write_atomically(arguments.output, result.variant.binary)
    return conclude(result)


def _require_function(case: Case, target: int) -> None:
    if target and all(function.id != target for function in from_binary(case.module).functions):
        raise UsageError(f"{case.files[0]}: it has no function %{target} for --target-function")


def _parser() -> Parser:
    parser = Parser(_PROGRAM, _USAGE, _DESCRIPTION)
    parser.add_search_arguments("--", step_limit=2500)
    parser.add_argument(
        "--target-function",
        type=at_least(0),
        default=0,
        metavar="ID",
        help="reduce only this function (default: 0, everything)",
    )
    parser.add_argument(
        "--fail-on-validation-error",
        action="store_true",
        help="if spirv-val rejects a candidate, write that to OUTPUT and fail",
    )
    return parser
