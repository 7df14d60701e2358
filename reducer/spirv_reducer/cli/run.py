"""`shrink run`: run a module once, and say whether it is defined."""

import hashlib
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import InputsError
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interpreter import Execution, interpret
from spirv_reducer.case.loading import load_case
from spirv_reducer.checks.differences import agreement, difference_from
from spirv_reducer.checks.driver import find_device
from spirv_reducer.checks.reference import SUBGROUP_SIZE
from spirv_reducer.checks.single_run import Run, Values, module_of, require_fit, run_planned
from spirv_reducer.checks.tool_output import lost_outputs, plan_like
from spirv_reducer.cli.arguments import add_case_arguments, make_parser
from spirv_reducer.cli.driver_arguments import add_driver_arguments, require_companions
from spirv_reducer.cli.saved_inputs import feed_for, is_saved
from spirv_reducer.errors import Status, UndefinedError, UsageError
from spirv_reducer.process.stopping import stop_on_signals

_DESCRIPTION = """\
Run a compute, fragment or vertex shader once, on the interpreter or on a driver, and
print its outputs. The interpreter also tells whether the shader is defined on its
inputs. A value that has no one right answer is printed as ?, or as null in JSON."""
_EPILOG = """\
exit status:
  0  defined                          2  unsupported, or bad usage or input
  1  the driver failed, or an output  7  undefined
     is not what --expect gives"""
_STATUSES = {
    "defined": Status.DONE,
    "undefined": Status.UNDEFINED,
    "unsupported": Status.BAD_INPUT,
}
_MOST_TEXELS_PRINTED = 4096


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_args(words)
    require_companions(arguments, {"device": ["vulkan"], "no_robust_access": ["vulkan"]})
    require_companions(arguments, {"tolerance": ["expect"]})
    case = load_case(arguments.input, arguments.original, arguments.facts, arguments.target_env)
    feed = feed_for(case, arguments.inputs, uses_saved=arguments.input.is_dir())
    device = find_device(arguments.device) if arguments.vulkan else None
    wrong = None
    try:
        if arguments.expect:
            given, expected = _expected(arguments, feed, device.subgroup_size if device else None)
            planned = plan_like(module_of(case), given)
        else:
            planned = _planned(module_of(case), feed)
        with stop_on_signals() if device else nullcontext():
            run, actual = run_planned(planned, device, not arguments.no_robust_access)
        if arguments.expect and run.status == "defined":
            difference = difference_from(expected, actual, arguments.tolerance)
            lost = [f"{name} is lost" for name in lost_outputs(planned, given, expected)]
            wrong = "\n".join([*lost, *([difference.text] if difference else [])])
            fine = agreement(expected, actual, "what is expected")
            print(f"wrong result: {wrong}" if wrong else fine, file=sys.stderr)
    except UnsupportedError as error:
        run = Run("unsupported", str(error))
    print(run.to_json() if arguments.json else "\n".join(_lines(run)))
    return Status.FAILED if wrong else _STATUSES[run.status]


def _parser() -> ArgumentParser:
    parser = make_parser("shrink run", _DESCRIPTION, _EPILOG)
    add_case_arguments(parser, "a module, a recording, or a result's folder")
    parser.add_argument("--vulkan", action="store_true", help="print what a Vulkan driver gives")
    add_driver_arguments(parser)
    parser.add_argument(
        "--expect",
        type=Path,
        metavar="MODULE",
        help="compare the outputs with those that the interpreter gives for this module",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--target-env", metavar="ENV", help="the version of assembly that has none")
    return parser


def _planned(module: bytes, feed: Feed) -> Planned:
    planned = plan_for(module, feed)
    try:
        warnings = require_fit(feed, planned.interface)
    except InputsError as error:
        if not is_saved(feed.path):  # A result's inputs are its variant's, and serve minimal.spv.
            raise
        warnings = [str(error)]
    for warning in warnings:
        print(f"shrink: warning: {warning}", file=sys.stderr)
    return planned


def _expected(
    arguments: Namespace, feed: Feed, subgroup_size: int | None
) -> tuple[Planned, Execution]:
    given = _planned(module_of(load_case(arguments.expect, target_env=arguments.target_env)), feed)
    expected = interpret(given, subgroup_size=subgroup_size or SUBGROUP_SIZE)
    if expected.reason:
        error = UndefinedError if expected.status == "undefined" else UsageError
        raise error(f"{arguments.expect} is {expected.status}: {expected.reason}")
    return given, expected


def _lines(run: Run) -> Iterator[str]:
    yield ": ".join(filter(None, [run.status, run.reason]))
    if run.device:
        yield f"device: {run.device}"
    for output in run.outputs:
        yield f"{output.name}: {_shown(output)}"


def _shown(output: Values) -> str:
    texts = (
        "?" if v is None else f"{v:.9g}" if isinstance(v, float) else str(v) for v in output.values
    )
    text = " ".join(texts)
    if output.kind != "images" or len(output.values) <= _MOST_TEXELS_PRINTED:
        return text
    size = f"{output.place['width']}x{output.place['height']}"
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    return f"{size} image, digest {digest} (--json prints its values)"
