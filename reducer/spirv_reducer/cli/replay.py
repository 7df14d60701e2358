"""`shrink replay`: apply a recording to its original."""

from collections.abc import Callable, Sequence
from pathlib import Path

from spirv_ir import to_binary
from spirv_reducer.case import Case, load_case
from spirv_reducer.cli.arguments import (
    add_case_arguments,
    add_validator_arguments,
    make_parser,
    validator_flags,
)
from spirv_reducer.cli.progress import Notices
from spirv_reducer.errors import ShrinkError, Status, UsageError
from spirv_reducer.files import write_atomically
from spirv_reducer.oracle import Validator
from spirv_reducer.variant import Variant
from spirv_reducer.wording import counted
from spirv_transformations.replay import ReplayError


def main(words: Sequence[str]) -> int:
    parser = make_parser("shrink replay", "Apply a recording to its original.")
    add_case_arguments(parser, "a recording (binary or JSON), or a case's folder")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.spv")
    parser.add_argument(
        "--range",
        type=int,
        default=0,
        metavar="N",
        help="only the first N steps, or all but the last -N (default: 0, all)",
    )
    parser.add_argument(
        "--validate",
        action="store_true",
        help="run spirv-val after each step, and name the first that it rejects",
    )
    add_validator_arguments(parser)
    arguments = parser.parse_args(words)

    case = load_case(arguments.input, arguments.original, arguments.facts)
    require_not_input(arguments.output, case)
    validator = require_validator(validator_flags(arguments)) if arguments.validate else None
    variant, visited = replay_range(case, arguments.range, validator)
    write_atomically(arguments.output, variant.binary)
    applied = len(variant.steps or ())
    Notices().say(f"Applied {applied:,} of {counted(visited, 'step')}.")
    Notices().replayed(applied, visited)
    return Status.DONE


def require_not_input(output: Path, case: Case) -> None:
    if output.is_file() and any(path.exists() and output.samefile(path) for path in case.files):
        raise UsageError(f"{output} is an input and would be overwritten; choose another -o")


def require_validator(flags: Sequence[str]) -> Validator:
    if validator := Validator.find(flags):
        return validator
    raise UsageError("validation needs spirv-val, which is in the package spirv-tools")


def replay_range(
    case: Case, count: int, validate: Callable[[bytes], str | None] | None
) -> tuple[Variant, int]:
    """The variant after a range of steps, as spirv-fuzz counts it, and the length of the range."""
    if case.steps is None:
        raise UsageError(f"{case.files[0]}: it is a SPIR-V module, not a recording")
    steps, replayer = case.steps, case.replayer()
    Notices().ignored_facts(replayer.ignored_facts)
    length = len(steps[: count or None])
    if validate and (complaint := validate(case.module)):
        raise UsageError(f"{case.files[1]}: spirv-val rejects the original\n{complaint}")
    applied = []
    try:
        # Steps past the range still count towards the first overflow id.
        for _, index in zip(range(length), replayer.stepwise(steps), strict=False):
            if replayer.refusals[index] is None:
                applied.append(steps[index])
                if validate and (complaint := validate(to_binary(replayer.module))):
                    step = f"step {index + 1} ({steps[index].kind})"
                    raise ShrinkError(f"spirv-val rejects the module after {step}\n{complaint}")
    except ReplayError as error:
        raise UsageError(f"{case.files[0]}: {error}") from error
    return Variant(to_binary(replayer.module), tuple(applied)), length
