"""The C that compares an output with the values that are expected of it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from spirv_execution.interface.shapes import Scalar
from spirv_execution.interpreter import Expected
from spirv_execution.interpreter.lanes import Array
from spirv_reducer.export.c import syntax
from spirv_reducer.export.c.readings import Reading, Run, runs_of
from spirv_reducer.export.c.source import Source

MOST_ROWS = 256
"""Of one output, if it is known which values are wrong. Those then come first."""


def expecting(
    source: Source, reading: Reading, expected: Expected, is_wrong: Array | None
) -> Iterator[str]:
    values, errors = np.array(expected.values(), object), expected.errors
    keeps_sign = np.broadcast_to(expected.signed_zeros, len(values))
    texts = np.array([repr(each) for each in values])  # Unlike numbers, they tell 0 from -0.
    is_wanted = expected.compared & (reading.offsets >= 0)
    runs = runs_of(reading.offsets, is_wanted, texts, errors, keeps_sign, reading.codes)
    about = []
    if is_wrong is not None and len(runs) > MOST_ROWS:
        about = [f"{MOST_ROWS} of {len(runs)} rows. The wrong ones were chosen first."]
        runs = sorted(sorted(runs, key=lambda run: not _holds(run, is_wrong))[:MOST_ROWS])
    rows = defaultdict(list)
    for run in runs:
        scalar, number = Scalar(reading.codes[run.first].decode()), run.first
        error = float(errors[number])
        if scalar.is_float:
            row = [syntax.real(values[number]), _rounded_up(error)]
        else:
            row = [syntax.integer(values[number]), syntax.integer(min(int(error), 2**64 - 1))]
        row += [f".more = {run.length - 1}", f".stride = {run.stride}"] * (run.length > 1)
        row += [".keeps_sign = 1"] * bool(scalar.is_float and keeps_sign[number])
        rows[scalar].append(f"{{{reading.offsets[number]}, {', '.join(row)}}}")
    name, data = expected.name, f"{syntax.identifier(reading.holder)}.data"
    for scalar, own in rows.items():
        kind = "Float" if scalar.is_float else "Integer"
        table = source.array(f"{syntax.identifier(name)}_expected", kind, own, about)
        sign = [] if scalar.is_float else ["SIGNED" if scalar.is_signed else "UNSIGNED"]
        arguments = (syntax.string(name), data, 8 * scalar.size, *sign, f"ARRAY({table})")
        yield syntax.call(f"expect_{kind.lower()}s", *arguments) + ";"


def _holds(run: Run, is_wrong: Array) -> bool:
    return bool(is_wrong[run.first :: run.step][: run.length].any())


def _rounded_up(error: float) -> str:
    """Short to read, and wider than the error by at most two parts in a million."""
    short = f"{error:.7g}"
    return short if float(short) >= error else f"{error * (1 + 1e-6):.7g}"
