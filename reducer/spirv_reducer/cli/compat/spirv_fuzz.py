"""`shrink-spirv-fuzz`: spirv-fuzz's replay and shrink modes."""

from argparse import SUPPRESS, Namespace
from collections.abc import Sequence
from pathlib import Path

from spirv_reducer.case.loading import Case, facts_beside, load_exactly, sibling
from spirv_reducer.case.replaying import replay_range, require_valid_original
from spirv_reducer.case.variant import Variant
from spirv_reducer.checks.validator import Validator
from spirv_reducer.cli.arguments import validator_flags
from spirv_reducer.cli.compat.common import Parser, conclude, reduce_case, run_tool
from spirv_reducer.cli.notices import Notices
from spirv_reducer.cli.replay import require_validator
from spirv_reducer.errors import Status
from spirv_reducer.results.files import require_not_input, same_file, write_atomically
from spirv_transformations.recording import to_binary_recording, to_json_recording

_PROGRAM = "shrink-spirv-fuzz"
_USAGE = """\
%(prog)s INPUT -o OUTPUT --replay=FILE [options]
       %(prog)s INPUT -o OUTPUT --shrink=FILE [options] [--] CHECK [args]"""
_DESCRIPTION = """\
Replay or shrink a recording, with spirv-fuzz's flags, outputs and statuses.

INPUT is the original, and its facts are in the .facts file beside it. The variant
goes to OUTPUT, and its steps to .transformations and .transformations_json beside
that. CHECK gets a candidate's path last, and exits with 0 if it is interesting."""
_BINARY, _JSON = ".transformations", ".transformations_json"


def main(arguments: Sequence[str] | None = None) -> int:
    return run_tool(_PROGRAM, _run, arguments)


def _run(words: list[str]) -> int:
    arguments = _parse(words)
    recording = arguments.replay or arguments.shrink
    case = load_exactly(
        arguments.input, recording, facts_beside(arguments.input), arguments.target_env
    )
    require_not_input(arguments.output, case.files)
    flags = validator_flags(arguments)
    each_step = require_validator(flags) if arguments.replay_validation else None
    if not each_step and (validator := Validator.find(flags)):
        require_valid_original(case, validator)
    if arguments.replay:
        variant = replay_range(case, arguments.replay_range, each_step, Notices())
        _write(variant, arguments.output, case)
        return Status.DONE
    for suffix in (_BINARY, _JSON):
        require_not_input(sibling(arguments.output, suffix), case.files)
    if each_step:
        replay_range(case, validate=each_step)
    result = reduce_case(case, arguments, fail_on_invalid=arguments.replay_validation)
    _write(result.variant, arguments.output, case)
    return conclude(result)


def _write(variant: Variant, output: Path, case: Case) -> None:
    steps = variant.steps or ()
    files = {
        sibling(output, _BINARY): to_binary_recording(steps),
        sibling(output, _JSON): to_json_recording(steps).encode(),
        output: variant.binary,  # last, because gfauto takes it for the sign of success
    }
    if steps == case.steps:  # as when a variant is rebuilt beside its own recording
        files = {path: data for path, data in files.items() if not same_file(path, case.files[0])}
    for path in files:
        require_not_input(path, case.files)
    for path, data in files.items():
        write_atomically(path, data)


def _parse(words: list[str]) -> Namespace:
    parser = _parser()
    arguments = parser.parse(words)
    if arguments.donors or arguments.force_render_red or not (arguments.replay or arguments.shrink):
        parser.error("only --replay and --shrink are here, and not --donors or --force-render-red")
    if arguments.shrink and not arguments.check:
        parser.error("--shrink needs a check")
    if arguments.replay and arguments.check:
        parser.error(f"a check ({arguments.check[0]}) goes with --shrink, and not with --replay")
    return arguments


def _parser() -> Parser:
    parser = Parser(_PROGRAM, _USAGE, _DESCRIPTION)
    parser.add_search_arguments("--shrinker-", step_limit=250)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--replay", type=Path, metavar="FILE", help="apply this recording")
    mode.add_argument("--shrink", type=Path, metavar="FILE", help="reduce this recording")
    parser.add_argument(
        "--replay-range",
        type=int,
        default=0,
        metavar="N",
        help="replay only the first N steps, or all but the last -N (default: 0, all)",
    )
    parser.add_argument(
        "--replay-validation", action="store_true", help="fail if a step makes an invalid module"
    )
    # The other modes' flags. spirv-fuzz ignores all but the first of each list in these modes.
    for flag in ("--donors", "--seed", "--fuzzing-target", "--repeated-pass-strategy"):
        parser.add_argument(flag, help=SUPPRESS)
    for flag in ("--force-render-red", "--enable-all-passes", "--fuzzer-pass-validation"):
        parser.add_argument(flag, action="store_true", help=SUPPRESS)
    return parser
