"""The arguments that say how a module is run, for `shrink`, `shrink triage` and `shrink run`."""

from argparse import ArgumentTypeError, _ActionsContainer
from pathlib import Path

from spirv_reducer.cli.arguments import at_least


def add_driver_arguments(group: _ActionsContainer, several_devices: bool = False) -> None:
    group.add_argument(
        "--runner",
        metavar="COMMAND",
        help="in place of --vulkan: a shell command that runs the module {} on the input file "
        "{inputs}, or else runs {job}, and prints what `shrink run --json` prints. "
        "{compile_only} becomes --compile-only if the module must not run",
    )
    group.add_argument(
        "--subgroup-size",
        type=int,
        choices=[1 << n for n in range(8)],
        metavar="N",
        help="with --runner: the size of its subgroups, without which it runs no compute shader "
        "that uses them",
    )
    group.add_argument(
        "--device",
        dest="devices",
        action="append",
        metavar="DEVICE",
        help="with --vulkan: its number, a part of its name, or an ICD file"
        + ". Repeat it to share one reduction among devices" * several_devices,
    )
    group.add_argument(
        "--inputs", type=Path, metavar="FILE", help="the values that the module is run on"
    )
    group.add_argument(
        "--tolerance",
        type=tolerance,
        metavar="T",
        help="let a float be off by T times its size, or by T if it is smaller than 1",
    )
    add_budget_argument(group)
    group.add_argument(
        "--run-unverified",
        action="store_true",
        help="with --vulkan or --runner: run a module that is not known to end and stay in bounds",
    )
    group.add_argument(
        "--compile-only",
        action="store_true",
        help="with --vulkan or --runner: build the pipeline, and allocate and run nothing",
    )
    group.add_argument(
        "--no-robust-access",
        dest="robust",
        action="store_false",
        help="with --vulkan: leave robust buffer and image access off",
    )


def add_budget_argument(group: _ActionsContainer) -> None:
    group.add_argument(
        "--budget",
        type=at_least(1),
        metavar="N",
        help="the most operations for which the interpreter runs a module (default: 10000000)",
    )


def tolerance(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise ArgumentTypeError("must be at least 0 and less than 1")
    return float(text)
