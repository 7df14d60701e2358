"""`shrink generate`: write a new shader."""

from collections.abc import Sequence
from pathlib import Path

from spirv_fuzzer.generation import DEFAULT_SIZE, MAX_SIZE, MIN_SIZE, generate_with_inputs
from spirv_reducer.cli.arguments import add_without_argument, make_parser
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.results.files import require_new, write_atomically

_DESCRIPTION = """\
Write a new shader that is valid for Vulkan, and has one right result:

  shrink generate --seed 7 -o shader.spv
  shrink generate --seed 7 --without Fragment,Vertex,Int64 -o shader.spv --write-inputs inputs.json

The same arguments give the same bytes on any machine."""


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
    add_without_argument(
        parser, "capabilities, stages, storage classes and instructions to leave out"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.spv")
    parser.add_argument(
        "--write-inputs",
        type=Path,
        metavar="FILE",
        help="also write a new input file, with the dispatch that a hunt gives the shader",
    )
    arguments = parser.parse_args(words)
    if not MIN_SIZE <= arguments.size <= MAX_SIZE:
        raise UsageError(f"--size must be from {MIN_SIZE} to {MAX_SIZE:,}")
    inputs = arguments.write_inputs
    if inputs:
        require_new(inputs)
        if inputs.resolve() == arguments.output.resolve():
            raise UsageError("-o and --write-inputs name the same file")
    try:
        generated = generate_with_inputs(arguments.seed, arguments.size, arguments.without)
    except ValueError as error:
        raise UsageError(f"--without: {error}") from None
    write_atomically(arguments.output, generated.binary)
    if inputs:
        write_atomically(inputs, generated.inputs)
    return Status.DONE
