"""BUFFER, IMAGE and SAMPLER."""

import math

import numpy as np

from spirv_reducer.amber.data_types import Array, DataType, data_type
from spirv_reducer.amber.reader.tokens import Tokens, shown
from spirv_reducer.amber.script import Buffer, Sampler, Script

MAX_BUFFER_BYTES = 64 << 20
"""For all of a script's buffers together."""
MAX_SIDE = 16384
COMPARE_OPS = (
    *("never", "less", "equal", "less_or_equal"),
    *("greater", "not_equal", "greater_or_equal", "always"),
)

_INITIALISERS = ("DATA", "FILL", "SERIES_FROM")
_REFUSED = ("FILE", "MIP_LEVELS", "SAMPLES")
_SIDES = ("WIDTH", "HEIGHT", "DEPTH")
_DIMENSIONS = ("DIM_1D", "DIM_2D", "DIM_3D")
_FILTERS = ("MAG_FILTER", "MIN_FILTER")
_ADDRESS_MODES = ("ADDRESS_MODE_U", "ADDRESS_MODE_V", "ADDRESS_MODE_W")
_SAMPLER_SETTINGS = {
    **dict.fromkeys(_FILTERS, ("nearest", "linear")),
    **dict.fromkeys(
        _ADDRESS_MODES,
        ("repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border", "mirror_clamp_to_edge"),
    ),
    "BORDER_COLOR": tuple(
        f"{kind}_{colour}"
        for kind in ("float", "int")
        for colour in ("transparent_black", "opaque_black", "opaque_white")
    ),
    "COMPARE": ("off", "on"),
    "COMPARE_OP": COMPARE_OPS,
}
"""The choices for each, with the default first."""
_DROPPED_FROM_HALF = np.uint32((1 << 13) - 1)


def read_buffer(tokens: Tokens, script: Script) -> None:
    name = tokens.new_name("buffer", script.buffers)
    is_attachment = tokens.keyword("DATA_TYPE", "FORMAT") == "FORMAT"
    buffer = script.buffers[name] = Buffer(name, _type(tokens))
    if is_attachment:
        tokens.end_line(_REFUSED)
        return
    match tokens.keyword("DATA", "SIZE", "WIDTH"):
        case "DATA":
            _initialise(tokens, script, buffer, "DATA")
        case "SIZE":
            resize(tokens, script, buffer, tokens.integer(), buffer.extent)
            initialiser = tokens.keyword("FILL", "SERIES_FROM", refused=_REFUSED)
            _initialise(tokens, script, buffer, initialiser)
        case _:
            width = tokens.integer(1, MAX_SIDE)
            tokens.keyword("HEIGHT")
            height = tokens.integer(1, MAX_SIDE)
            resize(tokens, script, buffer, width * height, (width, height, 1))
            if not tokens.at_line_end:
                _initialise(tokens, script, buffer, tokens.keyword("FILL", "SERIES_FROM"))


def read_image(tokens: Tokens, script: Script) -> None:
    name = tokens.new_name("buffer", script.buffers)
    kind, sides, dimensions = None, {}, 1
    while not tokens.at_line_end and tokens.next not in _INITIALISERS:
        word = tokens.keyword("DATA_TYPE", "FORMAT", *_DIMENSIONS, *_SIDES, refused=_REFUSED)
        if word in _SIDES:
            sides[word] = tokens.integer(1, MAX_SIDE)
        elif word in _DIMENSIONS:
            dimensions = _DIMENSIONS.index(word) + 1
        else:
            kind = _type(tokens)
    missing = [side for side in _SIDES[:dimensions] if side not in sides]
    if kind is None or missing:
        raise tokens.error(f"the image has no {missing[0] if kind else 'FORMAT'}")
    width, height, depth = (sides.get(side, 1) for side in _SIDES)
    buffer, count = script.buffers.setdefault(name, Buffer(name, kind)), width * height * depth
    resize(tokens, script, buffer, count, (width, height, depth))
    if not tokens.at_line_end:
        _initialise(tokens, script, buffer, tokens.take())
    if buffer.count != count:
        raise tokens.error(f"the image has {count:,} texels, and its DATA has {buffer.count:,}")


def read_sampler(tokens: Tokens, script: Script) -> None:
    name = tokens.new_name("sampler", script.samplers)
    settings = {key: choices[0] for key, choices in _SAMPLER_SETTINGS.items()}
    is_normalised = True
    while not tokens.at_line_end:
        word = tokens.keyword(
            *_SAMPLER_SETTINGS, "MIN_LOD", "MAX_LOD", "NORMALIZED_COORDS", "UNNORMALIZED_COORDS"
        )
        if word in _SAMPLER_SETTINGS:
            settings[word] = tokens.keyword(*_SAMPLER_SETTINGS[word])
        elif word.endswith("LOD"):
            tokens.real()  # An image has one level here.
        else:
            is_normalised = word == "NORMALIZED_COORDS"
    script.samplers[name] = Sampler(
        (settings["MAG_FILTER"], settings["MIN_FILTER"]),
        tuple(settings[key] for key in _ADDRESS_MODES),
        settings["COMPARE_OP"] if settings["COMPARE"] == "on" else None,
        is_normalised,
    )


def resize(
    tokens: Tokens, script: Script, buffer: Buffer, count: int, extent: tuple[int, int, int]
) -> None:
    grows, buffer.count, buffer.extent = count > buffer.count, count, extent
    sizes = (max(each.size, len(each.data)) for each in script.buffers.values())
    if grows and sum(sizes) > MAX_BUFFER_BYTES:
        raise tokens.error(f"the buffers hold more than the limit of {MAX_BUFFER_BYTES >> 20} MiB")


def read_value(tokens: Tokens, kind: DataType) -> int | float:
    token = tokens.next
    if isinstance(value := tokens.number(), float) and not kind.is_float:
        raise tokens.error(f"the buffer holds integers, and {shown(token)} is not one")
    return value


def as_array(values: list[int | float], kind: DataType) -> Array:
    """Integers wrap around. Halves are still singles."""
    if not kind.is_float:
        return np.array([value % 2**64 for value in values], np.uint64).astype(kind.dtype)
    with np.errstate(over="ignore"):
        return np.array(values, np.float64).astype(np.promote_types(kind.dtype, np.float32))


def _type(tokens: Tokens) -> DataType:
    name = tokens.name("a type")
    if data_type(name) is None:
        raise tokens.error(f"{shown(name)} is no type or format that shrink knows")
    is_std140 = tokens.next in ("STD140", "STD430") and tokens.take() == "STD140"
    kind = data_type(name, is_std140)
    assert kind
    return kind


def _initialise(tokens: Tokens, script: Script, buffer: Buffer, initialiser: str) -> None:
    kind, width = buffer.type, len(buffer.type.places)
    if initialiser == "DATA":
        values = as_array([read_value(tokens, kind) for _ in tokens.block("DATA")], kind)
        if len(values) % width:
            raise tokens.error(f"DATA has {len(values):,} values, and each element takes {width}")
        resize(tokens, script, buffer, len(values) // width, buffer.extent)
    elif initialiser == "FILL":
        values = as_array([_parameter(tokens, kind)], kind).repeat(buffer.count * width)
        tokens.end_line()
    else:
        values = _series(tokens, kind, buffer.count)
    if kind.dtype == np.float16:
        values = _as_halves(tokens, values)
    buffer.data = kind.laid_out(values)


def _parameter(tokens: Tokens, kind: DataType) -> int | float:
    """The number of a FILL or a series. Amber reads 0 for one of the other kind: `1` for floats.

    It also reads 0 for any float format other than one of red alone.
    """
    value = tokens.number()
    if kind.is_float and kind.format and set(kind.channels) != {"R"}:
        return 0
    return value if isinstance(value, float) == kind.is_float else 0


def _series(tokens: Tokens, kind: DataType, count: int) -> Array:
    if len(kind.places) > 1:
        raise tokens.error("SERIES_FROM needs a buffer of scalars")
    start = _parameter(tokens, kind)
    tokens.keyword("INC_BY")
    step = _parameter(tokens, kind)
    tokens.end_line()
    terms = as_array(
        [start, step], kind._replace(dtype=np.dtype("f8") if kind.is_float else kind.dtype)
    )
    with np.errstate(all="ignore"):
        sums = np.cumsum(terms.repeat([1, count]), dtype=terms.dtype)[:count]
        return sums.astype(as_array([], kind).dtype)


def _as_halves(tokens: Tokens, singles: Array) -> Array:
    """Amber drops the last bits of a single, and cannot convert one that is out of range."""
    limits, sizes = np.finfo(np.float16), np.abs(singles)
    if not ((sizes == 0) | (sizes >= limits.tiny) & (sizes < math.ldexp(1, limits.maxexp))).all():
        raise tokens.error("a value is outside the normal range of float16")
    return (singles.view(np.uint32) & ~_DROPPED_FROM_HALF).view(np.float32).astype(np.float16)
