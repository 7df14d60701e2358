"""Packing floats into integers, and unpacking them."""

from functools import partial

import numpy as np

from spirv_execution.interpreter.instructions.conversions import bitcast
from spirv_execution.interpreter.instructions.floats import round_either_way
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import Lanes, Value, unknown_where, unsigned, worse
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.texels import convert_float
from spirv_execution.interpreter.precision import clamp

_HALF, _WORD = np.dtype(np.float16), np.dtype(np.uint32)


@instruction("PackDouble2x32", "UnpackDouble2x32")
def repack_double(site: Site, value: Value) -> Value:
    """The value of an infinity or a NaN that is packed is unspecified, whatever the controls."""
    return [Lanes(x.data, x.taint, x.error) for x in bitcast(value, site.type.dtype)]


@instruction("PackHalf2x16")
def pack_halves(site: Site, vector: Value) -> Value:
    return bitcast([convert_float(x, _HALF) for x in vector], _WORD)


@instruction("UnpackHalf2x16")
def unpack_halves(site: Site, packed: Value) -> Value:
    return [convert_float(x, site.type.dtype) for x in bitcast(packed, _HALF)]


def _pack(code: str, site: Site, vector: Value) -> Value:
    limits, fields = np.iinfo(code), []
    for x in site.reals(vector):
        rounded = round_either_way(clamp(x, max(limits.min, -1), 1) * limits.max)
        taint = worse(rounded.taint, unknown_where(rounded.error != 0))
        fields.append(Lanes(unsigned(rounded.data.astype(code)), taint))
    return bitcast(fields, _WORD)


def _unpack(code: str, site: Site, packed: Value) -> Value:
    fields = bitcast(packed, np.dtype(code))
    numbers = [Lanes(field.data.view(code).astype(np.float32), field.taint) for field in fields]
    return [clamp(x / np.iinfo(code).max, -1, 1) for x in site.reals(numbers)]


for _name, _code in {
    "Snorm4x8": "i1",
    "Unorm4x8": "u1",
    "Snorm2x16": "i2",
    "Unorm2x16": "u2",
}.items():
    instruction(f"Pack{_name}")(partial(_pack, _code))
    instruction(f"Unpack{_name}")(partial(_unpack, _code))
