"""The arguments that say how a module is run, for `shrink`, `shrink triage` and `shrink run`."""

from argparse import ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Mapping, Sequence
from pathlib import Path

from spirv_reducer.errors import UsageError


def add_driver_arguments(group: _ActionsContainer, several_devices: bool = False) -> None:
    group.add_argument(
        "--device",
        action="append" if several_devices else "store",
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
        help="floats agree if they differ by at most T times the larger, or than 1",
    )
    group.add_argument(
        "--no-robust-access",
        action="store_true",
        help="with --vulkan: leave robust buffer and image access off",
    )


def tolerance(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise ArgumentTypeError("must be at least 0 and less than 1")
    return float(text)


def require_companions(arguments: Namespace, companions: Mapping[str, Sequence[str]]) -> None:
    """Refuse an argument that is given without any of those that it goes with."""

    def is_given(name: str) -> bool:
        value = getattr(arguments, name)
        return value is not None and value is not False

    for name, needed in companions.items():
        if is_given(name) and not any(map(is_given, needed)):
            flags = [f"--{each.replace('_', '-')}" for each in (name, *needed)]
            raise UsageError(f"{flags[0]} goes with {' or '.join(flags[1:])}")
