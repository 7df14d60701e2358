"""`shrink generate`: write a new compute shader."""

from collections.abc import Sequence
from pathlib import Path

from spirv_fuzzer.generation import DEFAULT_SIZE, MAX_SIZE, MIN_SIZE, generate
from spirv_reducer.cli.arguments import make_parser
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.results.files import write_atomically

_DESCRIPTION = """\
Write a new compute shader that is valid for Vulkan, and defined whatever its buffer holds:

  shrink generate --seed 7 -o shader.spv

The same seed and size give the same bytes on any machine."""


def main(words: Sequence[str]) -> int:
    parser = make_parser("shrink generate", _DESCRIPTION)
    parser.add_argument("--seed", type=int, required=True, metavar="N")
    parser.add_argument(
        "--size",
        type=int,
        default=DEFAULT_SIZE,
        metavar="N",
        help=f"about how many instructions, {MIN_SIZE} to {MAX_SIZE:,} (default: %(default)s)",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.spv")
    arguments = parser.parse_args(words)
    if not MIN_SIZE <= arguments.size <= MAX_SIZE:
        raise UsageError(f"--size must be from {MIN_SIZE} to {MAX_SIZE:,}")
    write_atomically(arguments.output, generate(arguments.seed, arguments.size))
    return Status.DONE
