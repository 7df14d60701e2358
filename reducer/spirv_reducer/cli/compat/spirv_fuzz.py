"""`shrink-spirv-fuzz`: spirv-fuzz's modes, with its flags and outputs."""

from argparse import SUPPRESS, Namespace
from collections.abc import Sequence
from pathlib import Path

import attrs

from spirv_reducer.case.loading import Case, facts_beside, load_exactly, sibling
from spirv_reducer.case.replaying import replay_range, require_valid_original
from spirv_reducer.case.variant import Variant
from spirv_reducer.cli.arguments import options_from
from spirv_reducer.cli.compat.common import Parser, conclude, reduce_case, run_tool
from spirv_reducer.cli.display.notices import Notices
from spirv_reducer.errors import ShrinkError, Status
from spirv_reducer.results.files import require_not_input, same_file, write_atomically
from spirv_reducer.targets.validator import Validator
from spirv_transformations.recording import to_binary_recording, to_json_recording

_PROGRAM = "shrink-spirv-fuzz"
_USAGE = """\
%(prog)s INPUT -o OUTPUT --donors=LIST [--seed=N] [options]
       %(prog)s INPUT -o OUTPUT --force-render-red
       %(prog)s INPUT -o OUTPUT --replay=FILE [options]
       %(prog)s INPUT -o OUTPUT --shrink=FILE [options] [--] CHECK [args]"""
_DESCRIPTION = """\
Make, replay or shrink a recording, with spirv-fuzz's flags, outputs and statuses.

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
    flags = options_from(arguments).validator_words
    each_step = Validator.required(flags) if arguments.replay_validation else None
    if not each_step and (validator := Validator.find(flags)):
        require_valid_original(case, validator)
    if arguments.force_render_red:
        _force_render_red(case, arguments.output)
        return Status.DONE
    if arguments.donors:
        _fuzz(case, arguments)
        return Status.DONE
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


def _force_render_red(case: Case, output: Path) -> None:
    from spirv_reducer.case.uniforms import uniforms_in
    from spirv_reducer.module.render_red import force_render_red

    write_atomically(output, force_render_red(case.module, uniforms_in(case.facts)))


def _fuzz(case: Case, arguments: Namespace) -> None:
    from spirv_reducer.hunting.spirv_fuzz import donor_files, fuzzed_variant

    donors = donor_files(arguments.donors)
    variant = fuzzed_variant(case, arguments.donors, arguments.seed, arguments.enable_all_passes)
    validator = Validator.find(options_from(arguments).validator_words)
    if arguments.fuzzer_pass_validation and validator and (complaint := validator(variant.binary)):
        raise ShrinkError(f"spirv-val rejects the variant; is each donor valid?\n{complaint}")
    inputs = (*case.files, arguments.donors, *donors)
    _write(variant, arguments.output, attrs.evolve(case, files=inputs))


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
    has_recording = arguments.replay or arguments.shrink
    if has_recording and arguments.donors:
        parser.error("--replay and --shrink take a recording, and not --donors")
    if not (has_recording or arguments.donors or arguments.force_render_red):
        parser.error("fuzzing needs --donors, a file that lists modules and may be empty")
    if arguments.replay_validation and not has_recording:
        parser.error("--replay-validation goes with --replay or --shrink")
    if arguments.donors and arguments.fuzzing_target == "wgsl":
        parser.error("--fuzzing-target=wgsl is not supported")
    if arguments.shrink and not arguments.check:
        parser.error("--shrink needs a check")
    if arguments.check and not arguments.shrink:
        parser.error(f"a check ({arguments.check[0]}) goes with --shrink")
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
    mode.add_argument(
        "--force-render-red", action="store_true", help="make a fragment shader draw only red"
    )
    parser.add_argument(
        "--donors", type=Path, metavar="LIST", help="fuzz, with functions from the listed modules"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="for fuzzing (default: at random)")
    parser.add_argument(
        "--enable-all-passes", action="store_true", help="fuzz with all kinds, and not a subset"
    )
    parser.add_argument(
        "--fuzzer-pass-validation", action="store_true", help="fail if the variant is invalid"
    )
    parser.add_argument("--fuzzing-target", choices=("spir-v", "wgsl"), help=SUPPRESS)
    strategies = ("looped", "random", "simple")
    parser.add_argument("--repeated-pass-strategy", choices=strategies, help=SUPPRESS)
    return parser
