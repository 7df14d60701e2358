"""`shrink replay`: apply a recording to its original."""

import sys
from collections.abc import Sequence
from pathlib import Path

from spirv_reducer.case.loading import load_case
from spirv_reducer.case.replaying import replay_range
from spirv_reducer.cli.arguments import (
    add_case_arguments,
    add_validator_arguments,
    make_parser,
    options_from,
)
from spirv_reducer.cli.display.notices import Notices
from spirv_reducer.errors import Status
from spirv_reducer.results.files import require_not_input, write_atomically
from spirv_reducer.targets.validator import Validator
from spirv_reducer.wording import counted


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

    case = load_case(arguments.input, arguments.original, arguments.facts, arguments.target_env)
    require_not_input(arguments.output, case.files)
    validator = (
        Validator.required(options_from(arguments).validator_words) if arguments.validate else None
    )
    variant = replay_range(case, arguments.range, validator, Notices())
    write_atomically(arguments.output, variant.binary)
    print(f"Applied {counted(len(variant.steps or ()), 'step')}.", file=sys.stderr)
    return Status.DONE
