"""Arguments that several commands take."""

import math
from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
    _ArgumentGroup,
)
from collections.abc import Callable
from pathlib import Path

from spirv_reducer.options import FLAGS, Options

VALIDATOR_SWITCHES = (
    "--before-hlsl-legalization",
    "--relax-block-layout",
    "--relax-logical-pointer",
    "--relax-struct-store",
    "--scalar-block-layout",
    "--skip-block-layout",
)


def make_parser(program: str, description: str, epilog: str | None = None) -> ArgumentParser:
    # Abbreviations would stop working whenever a flag is added.
    return ArgumentParser(
        program,
        description=description,
        epilog=epilog,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def at_least(minimum: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < minimum:
            raise ArgumentTypeError(f"must be {minimum} or more")
        return int(text)

    return integer


def seconds(text: str) -> float:
    if math.isnan(float(text)) or float(text) <= 0:
        raise ArgumentTypeError("must be more than 0")
    return float(text)


def add_case_arguments(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help=what)
    parser.add_argument(
        "--original",
        type=Path,
        metavar="MODULE",
        help="the module that the recording starts from "
        "(default: <stem>.spv_orig, else original.spv beside it)",
    )
    parser.add_argument(
        "--facts",
        type=Path,
        metavar="FILE",
        help="what is known of it (default: <stem>.facts, else the original's .facts, else none)",
    )


def add_pipeline_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pipeline", type=pipeline_hash, metavar="HASH", help="take this pipeline of an archive"
    )


def add_stages_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "stages", nargs="*", type=Path, metavar="STAGE", help="further modules of INPUT's pipeline"
    )


def add_without_argument(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--without",
        action="extend",
        type=lambda names: names.replace(",", " ").split(),
        default=[],
        metavar="NAMES",
        help=meaning,
    )


def pipeline_hash(text: str) -> int:
    """argparse names this function when it raises ValueError."""
    return int(text, 16)


def add_validator_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("flags for spirv-val")
    for switch in VALIDATOR_SWITCHES:
        group.add_argument(switch, dest="validator_flags", action="append_const", const=switch)
    group.add_argument("--target-env", metavar="ENV")
    group.add_argument(
        "--val-flag",
        dest="validator_flags",
        action="append",
        metavar="FLAG",
        help="any other, as in --val-flag=--allow-localsizeid",
    )


def add_no_validate(group: "ArgumentParser | _ArgumentGroup", meaning: str) -> None:
    group.add_argument("--no-validate", dest="validate", action="store_false", help=meaning)


def options_from(arguments: Namespace) -> Options:
    """The options that a command's arguments give. It has defaults for those that it lacks."""
    given = {name: value for name in FLAGS if (value := getattr(arguments, name, None)) is not None}
    return Options(**given)


def add_folder_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the folder for the results"
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on this Dask cluster, one case on each thread (default: this machine's cores)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
