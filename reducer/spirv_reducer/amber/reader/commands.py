"""RUN, CLEAR, COPY, EXPECT and REPEAT."""

from collections.abc import Callable

import numpy as np

from spirv_reducer.amber.reader.resources import as_array, read_value, resize
from spirv_reducer.amber.reader.tokens import Tokens, shown
from spirv_reducer.amber.script import (
    Buffer,
    Clear,
    Command,
    Copy,
    Expect,
    ExpectBuffers,
    ExpectPixels,
    ExpectValues,
    Pipeline,
    Run,
    Script,
    SetClearColour,
    SetClearDepth,
    Tolerance,
)

MAX_COMMANDS = 100_000
"""Those of a REPEAT count each time."""

_MOST_WORKGROUPS = 65535
_COMPARATORS = ("EQ", "NE", "LT", "LE", "GT", "GE")
_BUFFER_COMPARATORS = ("EQ_BUFFER", "RMSE_BUFFER", "EQ_HISTOGRAM_EMD_BUFFER")


def read_command(tokens: Tokens, script: Script, word: str) -> None:
    """Read the rest of a command that is one of `COMMANDS`, or a REPEAT."""
    if word == "REPEAT":
        count = tokens.integer(1)
        commands = [_one(tokens, script, _repeated(tokens)) for _ in tokens.block("REPEAT")]
    else:
        count, commands = 1, [_one(tokens, script, word)]
    if len(script.commands) + count * len(commands) > MAX_COMMANDS:
        raise tokens.error(f"the script runs more than the limit of {MAX_COMMANDS:,} commands")
    script.commands += commands * count


def _repeated(tokens: Tokens) -> str:
    if tokens.accept("REPEAT"):
        raise tokens.error("a REPEAT cannot hold another")
    return tokens.keyword(*COMMANDS, refused=("CLEAR_STENCIL",))


def _one(tokens: Tokens, script: Script, word: str) -> Command:
    command = COMMANDS[word](tokens, script)
    tokens.end_line()
    return command


def _run(tokens: Tokens, script: Script) -> Run:
    line, _ = tokens.line, tokens.accept("TIMED_EXECUTION")
    pipeline = tokens.declared("pipeline", script.pipelines)
    if not pipeline.is_graphics:
        return Run(line, pipeline, tuple(tokens.integer(0, _MOST_WORKGROUPS) for _ in "xyz"))
    tokens.keyword("DRAW_RECT", refused=("DRAW_ARRAY", "DRAW_GRID"))
    tokens.keyword("POS")
    corner = tokens.real(), tokens.real()
    tokens.keyword("SIZE")
    return Run(line, pipeline, rectangle=(*corner, tokens.real(), tokens.real()))


def _graphics(tokens: Tokens, script: Script) -> Pipeline:
    if not (pipeline := tokens.declared("pipeline", script.pipelines)).is_graphics:
        raise tokens.error(f"{shown(pipeline.name)} is not a graphics pipeline")
    return pipeline


def _colour(tokens: Tokens, channels: int) -> tuple[int, ...]:
    return tuple(tokens.integer(0, 255) for _ in range(channels))


def _copy(tokens: Tokens, script: Script) -> Copy:
    line, source = tokens.line, tokens.declared("buffer", script.buffers)
    tokens.keyword("TO")
    if (destination := tokens.declared("buffer", script.buffers)) is source:
        raise tokens.error("COPY needs two buffers")
    # The bytes are copied whatever the types, so the count is what they make of the destination.
    resize(tokens, script, destination, -(-source.size // destination.type.size), source.extent)
    return Copy(line, source, destination)


def _expect(tokens: Tokens, script: Script) -> Expect:
    line, buffer = tokens.line, tokens.declared("buffer", script.buffers)
    if (word := tokens.keyword("IDX", *_BUFFER_COMPARATORS)) != "IDX":
        other = tokens.declared("buffer", script.buffers)
        _require_comparable(tokens, buffer, word, other)
        tolerance = 0.0
        if word != "EQ_BUFFER":
            tokens.keyword("TOLERANCE")
            tolerance = float(np.float32(tokens.real()))
        return ExpectBuffers(line, buffer, word, other, tolerance)
    x = tokens.integer()
    if tokens.at_number:
        y = tokens.integer()
        tokens.keyword("SIZE")
        area = x, y, tokens.integer(1), tokens.integer(1)
        colour = _colour(tokens, len(tokens.keyword("EQ_RGB", "EQ_RGBA").removeprefix("EQ_")))
        return ExpectPixels(line, buffer, area, colour, _tolerances(tokens, len(colour)))
    if x % buffer.type.size:
        raise tokens.error(f"IDX counts bytes, and an element takes {buffer.type.size} of them")
    tolerances = _tolerances(tokens, 4)
    comparator = tokens.keyword("EQ") if tolerances else tokens.keyword(*_COMPARATORS)
    values = [read_value(tokens, buffer.type)]
    while not tokens.at_line_end:
        values.append(read_value(tokens, buffer.type))
    first = next(iter(tolerances), None)  # Amber uses the first for all values.
    return ExpectValues(line, buffer, x, comparator, as_array(values, buffer.type), first)


def _require_comparable(tokens: Tokens, first: Buffer, comparator: str, second: Buffer) -> None:
    names = f"{shown(first.name)} and {shown(second.name)}"
    if first.type != second.type:
        raise tokens.error(f"{names} have different types")
    if (first.count, first.extent[:2]) != (second.count, second.extent[:2]):
        raise tokens.error(f"{names} have different sizes")
    is_picture = first.type.dtype == np.uint8 and first.type.size == len(first.type.places) == 4
    if comparator == "EQ_HISTOGRAM_EMD_BUFFER" and not is_picture:
        raise tokens.error("a histogram needs four unsigned channels of 8 bits")


def _tolerances(tokens: Tokens, most: int) -> tuple[Tolerance, ...]:
    if not tokens.accept("TOLERANCE"):
        return ()
    found = [Tolerance(float(tokens.number()), tokens.accept("%"))]
    while tokens.at_number and len(found) < most:
        found.append(Tolerance(float(tokens.number()), tokens.accept("%")))
    return tuple(found)


COMMANDS: dict[str, Callable[[Tokens, Script], Command]] = {
    "RUN": _run,
    "EXPECT": _expect,
    "COPY": _copy,
    "CLEAR": lambda tokens, script: Clear(tokens.line, _graphics(tokens, script)),
    "CLEAR_COLOR": lambda tokens, script: SetClearColour(
        tokens.line, _graphics(tokens, script), _colour(tokens, 4)
    ),
    "CLEAR_DEPTH": lambda tokens, script: SetClearDepth(
        tokens.line, _graphics(tokens, script), tokens.real()
    ),
}
