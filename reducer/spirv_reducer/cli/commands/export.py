"""`shrink export`: write a case for another tool."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

import attrs

from spirv_reducer.case.loading import load_case
from spirv_reducer.case.replaying import module_of
from spirv_reducer.cli.arguments import (
    add_case_arguments,
    add_no_validate,
    make_parser,
    options_from,
)
from spirv_reducer.cli.display.notices import Notices
from spirv_reducer.cli.driver_arguments import add_budget_argument
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.export.case import export_amber

_DESCRIPTION = """\
Write a compute or fragment case as an Amber test, in the style of the Vulkan CTS.
The test compares the variant's output with the original's. For a bare module, it states the
values that the interpreter computes."""


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_args(words)
    options = options_from(arguments)
    if options.has_check and not arguments.force_render_red:
        raise UsageError("a check goes with --force-render-red")
    attrs.evolve(options, inputs=None, budget=None).require_consistent()
    case = load_case(arguments.input, arguments.original, arguments.facts)
    variant, red = module_of(case, Notices()), arguments.force_render_red
    if remark := export_amber(case, variant, arguments.output, options, red):
        print(remark, file=sys.stderr)
    return Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink export", _DESCRIPTION)
    parser.add_argument("--amber", action="store_true", required=True, help="the format")
    add_case_arguments(parser, "a result's folder, a recording or a module")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.amber")
    parser.add_argument(
        "--inputs",
        type=Path,
        metavar="FILE",
        help="the contents of buffers, as for --vulkan (default: a result's inputs.json)",
    )
    add_budget_argument(parser)
    parser.add_argument(
        "--force-render-red",
        action="store_true",
        help="for a crash in a fragment shader: draw red, skip the old code, and expect red",
    )
    group = parser.add_argument_group("with --force-render-red: how to tell if the crash remains")
    check = group.add_mutually_exclusive_group()
    check.add_argument("--interesting", metavar="CHECK", help="as for a reduction")
    check.add_argument("--run", metavar="COMMAND", help="as for a reduction")
    check.add_argument("--vulkan", action="store_true", help="as for a reduction")
    group.add_argument(
        "--device",
        dest="devices",
        action="append",
        metavar="DEVICE",
        help="with --vulkan: a number, a name or an ICD file",
    )
    add_no_validate(group, "with --vulkan: do without spirv-val")
    return parser
