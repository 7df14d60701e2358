"""`shrink export`: write a case for another tool."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

import attrs

from spirv_reducer.case.loading import load_case, main_file
from spirv_reducer.case.replaying import module_of
from spirv_reducer.cli.arguments import (
    add_case_arguments,
    add_no_validate,
    add_pipeline_argument,
    make_parser,
    options_from,
)
from spirv_reducer.cli.display.notices import Notices
from spirv_reducer.cli.driver_arguments import add_budget_argument
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.export.c.result import export_c
from spirv_reducer.export.case import export_amber
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.reduction.choosing import Given, choose_case
from spirv_reducer.results.saving import saved_inputs_beside, summary_in

_DESCRIPTION = """\
Write a compute or fragment case as an Amber test, in the style of the Vulkan CTS.
The test compares the variant's output with the original's. For a bare module, it states the
values that the interpreter computes.

Or write a case as a C program, such as a --vulkan result's reproduce.c. The case is first tried on
the device. The program tests for the failure that this shows or, without one, for any."""
_FROM_A_RESULT = ("tolerance", "run_unverified", "compile_only", "timeout", "budget")


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_args(words)
    options = options_from(arguments)
    if arguments.c:
        return _export_c(arguments, options)
    if arguments.pipeline is not None:
        raise UsageError("--pipeline goes with --c")
    if options.has_check and not arguments.force_render_red:
        raise UsageError("a check goes with --force-render-red")
    attrs.evolve(options, inputs=None, budget=None).require_consistent()
    case = load_case(arguments.input, arguments.original, arguments.facts)
    variant, red = module_of(case, Notices()), arguments.force_render_red
    if remark := export_amber(case, variant, arguments.output, options, red):
        print(remark, file=sys.stderr)
    return Status.DONE


def _export_c(arguments: Namespace, options: Options) -> int:
    if options.command or arguments.force_render_red:
        raise UsageError("--c does not go with --force-render-red, --interesting or --run")
    path = main_file(arguments.input)
    summary = summary_in(path.parent)
    earlier = Options.from_given(summary.options or {}) if summary else Options()
    if earlier.through is not None:
        raise UsageError(f"{path} is a tool's input; export the tool's output instead")
    kept = {name: getattr(options, name) or getattr(earlier, name) for name in _FROM_A_RESULT}
    inputs = options.inputs or saved_inputs_beside(path)
    options = attrs.evolve(options, **kept, robust=earlier.robust, vulkan=True, inputs=inputs)
    options.require_one_device()
    with stop_on_signals():
        given = Given([path], arguments.original, arguments.facts, arguments.pipeline)
        case = choose_case(given, options, Notices())
        remark = export_c(case, module_of(case, Notices()), arguments.output, options)
    print(remark, file=sys.stderr)
    return Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink export", _DESCRIPTION)
    form = parser.add_mutually_exclusive_group(required=True)
    form.add_argument("--amber", action="store_true", help="write an Amber test")
    form.add_argument("--c", action="store_true", help="write a C program for a Vulkan driver")
    add_case_arguments(parser, "a result's folder, a recording or a module")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")
    add_pipeline_argument(parser)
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
        help="with --vulkan or --c: a number, a name or an ICD file",
    )
    add_no_validate(group, "with --vulkan or --c: do without spirv-val")
    return parser
