"""`shrink fuzz`: make a variant of a shader, and write it as a case."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from spirv_fuzzer.fuzzing import DEFAULT_STEPS, MAX_STEPS
from spirv_ir import count_instructions
from spirv_reducer.cli.arguments import add_validator_arguments, make_parser, options_from
from spirv_reducer.cli.display.notices import Notices
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.hunting.case_folder import write_new_case_folder
from spirv_reducer.hunting.programs import Program
from spirv_reducer.hunting.shaders import load_original, load_shaders
from spirv_reducer.report.escaping import visible
from spirv_reducer.results import VARIANT
from spirv_reducer.targets.validator import Validator
from spirv_reducer.wording import counted

_DESCRIPTION = """\
Apply random steps that keep a shader's meaning, and write a case folder:

  shrink fuzz shader.spv --seed 7 -o case

It holds original.spv, the recording seq.pb, and variant.spv. The same arguments give
the same bytes on any machine."""


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_args(words)
    if not 1 <= arguments.steps <= MAX_STEPS:
        raise UsageError(f"--steps must be from 1 to {MAX_STEPS:,}")
    validator, environment = Validator.chosen(options_from(arguments)), arguments.target_env
    original = load_original(arguments.original, arguments.facts, validator, environment)
    donors = load_shaders(arguments.donors, validator, environment, Notices().say)
    modules = [donor.case.module for donor in donors]
    program = Program.fuzzed(original, arguments.seed, arguments.steps, modules)
    write_new_case_folder(arguments.output, program.files() | program.recording_files())
    sizes = [count_instructions(each) for each in (original.module, program.variant)]
    print(
        f"{counted(len(program.steps), 'step')}, from {counted(sizes[0], 'instruction')} to "
        f"{sizes[1]:,}: {visible(str(arguments.output / VARIANT))}"
    )
    return Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink fuzz", _DESCRIPTION)
    parser.add_argument("original", type=Path, metavar="ORIGINAL", help="a valid module")
    parser.add_argument("--seed", type=int, required=True, metavar="N")
    parser.add_argument(
        "--steps",
        type=int,
        default=DEFAULT_STEPS,
        metavar="N",
        help="how many to apply (default: %(default)s)",
    )
    parser.add_argument(
        "--donors",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="modules to take functions from (default: the original)",
    )
    parser.add_argument(
        "--facts", type=Path, metavar="FILE", help="what is known of it (default: <stem>.facts)"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="CASE", help="a new folder"
    )
    parser.add_argument(
        "--no-validate",
        dest="validate",
        action="store_false",
        help="accept modules that spirv-val rejects",
    )
    add_validator_arguments(parser)
    return parser
