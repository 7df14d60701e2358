"""Run one module on a Vulkan driver, and print its output.

The driver runs in this very process, so a debugger sees its crash.
"""

import argparse
import hashlib
import sys
from contextlib import ExitStack
from pathlib import Path

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import InputsError
from spirv_execution.interface.outputs import Output, outputs_in
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.vulkan.driver import choose_device, icd_file_in
from spirv_execution.vulkan.jobs import contents_from, jobs_for
from spirv_execution.vulkan.protocol import ChildError
from spirv_reducer.errors import ShrinkError, UsageError, writing
from spirv_reducer.results.files import write_atomically


def main() -> int:
    arguments = _parser().parse_args()
    try:
        outputs = _run(arguments)
        for output in outputs:
            shown = _show(output, arguments.images)
            print(f"{output.name}: {shown}" if len(outputs) > 1 else shown)
    except (ShrinkError, ChildError, InputsError, UnsupportedError) as error:
        print(error, file=sys.stderr)
        return getattr(error, "status", UsageError.status)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m spirv_reducer.oracle.vulkan", description=__doc__)
    parser.add_argument("module", type=Path, metavar="MODULE.spv")
    parser.add_argument("--device", help="a device's number, a part of its name, or an ICD file")
    parser.add_argument("--no-robust-access", action="store_true", help="leave robust access off")
    parser.add_argument("--inputs", type=Path, metavar="FILE", help="the contents of buffers")
    parser.add_argument(
        "--uniform",
        type=uniform,
        action="append",
        default=[],
        metavar="SET.BINDING.INDEX...=WORD,...",
        help="the bits of one scalar, as a fact gives them",
    )
    parser.add_argument("--images", type=Path, metavar="DIR", help="write pictures here as PNG")
    return parser


def uniform(text: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """argparse names this function when it raises ValueError."""
    where, value = text.split("=")
    words = tuple(int(word, 0) for word in value.split(","))
    if not all(0 <= word < 2**32 for word in words):
        raise ValueError(text)
    return tuple(map(int, where.split("."))), words


def _run(arguments: argparse.Namespace) -> list[Output]:
    from spirv_execution.vulkan.child import execution, listing  # It needs the bindings.

    feed = Feed(dict(arguments.uniform), arguments.inputs)
    try:
        planned = plan_for(arguments.module.read_bytes(), feed)
    except OSError as error:
        raise UsageError(f"cannot read {arguments.module}: {error.strerror}") from error
    except UnsupportedError as error:
        raise UsageError(f"cannot run {arguments.module}: {error}") from error
    try:
        feed.require_fit(planned.interface)
    except InputsError as error:  # A reduced module may have lost a buffer, and must still run.
        print(f"warning: {error}", file=sys.stderr)
    device = choose_device(listing.list_devices(icd_file_in(arguments.device)), arguments.device)
    print(f"running on {device}", file=sys.stderr)
    try:
        jobs = jobs_for(planned, device, robust=not arguments.no_robust_access)
        # Nothing is cleaned up, so that a driver's trouble with that cannot pass for the bug.
        answers = [execution.execute(job, lambda phase: None, ExitStack()) for job in jobs]
    except UnsupportedError as error:
        raise UsageError(f"cannot run {arguments.module} on {device.name}: {error}") from error
    return outputs_in(planned, contents_from(planned, jobs, answers))


def _show(output: Output, folder: Path | None) -> str:
    if not (output.size and (png := output.png())):
        return output.text()
    if folder:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / f"{output.name.replace(' ', '-')}.png", png)
    width, height = output.size
    return f"{width}x{height} image, SHA-256 {hashlib.sha256(output.data).hexdigest()}"
