"""`shrink run`: run a module once, and say whether it is defined."""

import hashlib
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import attrs

from spirv_reducer.case.formats import is_amber, is_archive
from spirv_reducer.case.loading import head_of, load_case, main_file
from spirv_reducer.checks.failure import Failure
from spirv_reducer.cli.arguments import (
    add_case_arguments,
    add_no_validate,
    add_pipeline_argument,
    add_stages_argument,
    add_validator_arguments,
    make_parser,
    options_from,
)
from spirv_reducer.cli.driver_arguments import add_driver_arguments
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.references.run_json import Run, Values
from spirv_reducer.results import VARIANT
from spirv_reducer.results.files import require_new, write_atomically
from spirv_reducer.results.saving import saved_inputs_beside
from spirv_reducer.running import errors_as_json, feed_for, filled_in, run_case, save_pictures

_DESCRIPTION = """\
Run a shader once, on the interpreter or on a driver, and print its outputs. A driver
runs compute, fragment and vertex shaders, and only compiles the others. The interpreter
also tells whether the shader is defined on its inputs. A value that has no one right
answer is printed as ?, or as null in JSON.

Given an Amber test, check each EXPECT. Given an archive or several stages, build each
pipeline on the driver."""
_EPILOG = """\
exit status:
  0  defined, or compiled             2  unsupported, bad usage or input,
  1  the driver failed, or an output     or it cannot be told
     is not what was expected         7  undefined"""
_STATUSES = {
    "defined": Status.DONE,
    "compiled": Status.DONE,
    "undefined": Status.UNDEFINED,
    "unsupported": Status.BAD_INPUT,
}
_MOST_TEXELS_PRINTED = 4096


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_intermixed_args(words)
    options = options_from(arguments)
    attrs.evolve(options, inputs=None, tolerance=None, budget=None).require_consistent()
    if options.tolerance is not None and not arguments.expect:
        raise UsageError("--tolerance goes with --expect")
    if arguments.in_process and not options.vulkan:
        raise UsageError("--in-process goes with --vulkan")
    head = head_of(path := main_file(arguments.input))
    if arguments.pipeline is not None and not is_archive(head):
        raise UsageError("--pipeline goes with a Fossilize archive")
    if arguments.stages or is_archive(head):
        from spirv_reducer.cli.commands.run_pipelines import run_pipelines  # It is slow to import.

        return run_pipelines([path, *arguments.stages], options, arguments)
    if is_amber(head):
        from spirv_reducer.cli.commands.run_amber import run_amber  # So is this.

        return run_amber(path, options, arguments)
    case = load_case(arguments.input, arguments.original, arguments.facts, options.target_env)
    expect = arguments.expect and load_case(arguments.expect, target_env=options.target_env)
    inputs = options.inputs or saved_inputs_beside(arguments.input / VARIANT)
    feed = feed_for(case, inputs, dict(arguments.uniform))
    if arguments.write_inputs:
        return _write_inputs(arguments.write_inputs, filled_in(case, feed, arguments.search, _warn))
    with (
        stop_on_signals() if options.has_executor and not arguments.in_process else nullcontext(),
        errors_as_json(print) if options.has_executor and arguments.json else nullcontext(),
    ):
        run, outputs, comparison, evidence, has_opened = run_case(
            case, feed, options, expect, arguments.in_process, _warn, arguments.search
        )
    if arguments.images:
        save_pictures(outputs, arguments.images)
    if isinstance(comparison, Failure):
        print(f"wrong result: {comparison.evidence.explanation}", file=sys.stderr)
    elif comparison:
        print(comparison.summary, file=sys.stderr)
    elif evidence and not arguments.json:
        print(evidence(), file=sys.stderr)
    print(run.to_json() if arguments.json else "\n".join(_lines(run)))
    if isinstance(comparison, Failure):
        return Status.FAILED
    return Status.BAD_INPUT if has_opened else _STATUSES[run.status]


def _write_inputs(path: Path, text: bytes) -> int:
    require_new(path)
    write_atomically(path, text)
    return Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink run", _DESCRIPTION, _EPILOG)
    add_case_arguments(
        parser, "a module, a recording, an Amber test, a Fossilize archive, or a result's folder"
    )
    add_stages_argument(parser)
    add_pipeline_argument(parser)
    parser.add_argument("--vulkan", action="store_true", help="print what a Vulkan driver gives")
    add_driver_arguments(parser)
    parser.add_argument(
        "--expect",
        type=Path,
        metavar="MODULE",
        help="compare the outputs with those that the interpreter gives for this module",
    )
    parser.add_argument(
        "--uniform",
        type=uniform,
        action="append",
        default=[],
        metavar="SET.BINDING.INDEX...=WORD,...",
        help="the bits of one scalar, as a fact gives them",
    )
    parser.add_argument(
        "--search", action="store_true", help="choose the inputs that exercise the shader best"
    )
    parser.add_argument(
        "--write-inputs",
        type=Path,
        metavar="FILE",
        help="run nothing, and write the inputs to a new file, to edit and give to --inputs",
    )
    parser.add_argument("--images", type=Path, metavar="DIR", help="write pictures here as PNG")
    parser.add_argument(
        "--in-process", action="store_true", help="load the driver in this process, for a debugger"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_no_validate(parser, "run the module even if spirv-val rejects it, or is not installed")
    add_validator_arguments(parser)
    return parser


def uniform(text: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """argparse names this function when it raises ValueError."""
    where, value = text.split("=")
    words = tuple(int(word, 0) for word in value.split(","))
    if not all(0 <= word < 2**32 for word in words):
        raise ValueError(text)
    return tuple(map(int, where.split("."))), words


def _warn(warning: str) -> None:
    print(f"shrink: warning: {warning}", file=sys.stderr)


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
