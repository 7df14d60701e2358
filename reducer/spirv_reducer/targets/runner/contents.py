"""Turning the outputs in a runner's answer into bytes. Importing this loads NumPy."""

import base64
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import cattrs
import numpy as np
from numpy.typing import NDArray

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.places import places
from spirv_execution.interface.plan import Contents
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.shapes import Shape, size_of
from spirv_execution.interpreter import Conditions
from spirv_reducer.targets.output_places import output_places
from spirv_reducer.targets.runner.answer import Answer, Entry, MalformedError
from spirv_reducer.targets.runner.inputs import inputs_for

_NOT_FINITE = ("NaN", "Infinity", "-Infinity")


def contents_in(answer: Answer, planned: Planned, subgroup_size: int | None) -> Contents:
    """An output that the runner does not give is left out, so it is not compared."""
    return dict(_Reader(planned, subgroup_size).read(answer))


class _Reader:
    def __init__(self, planned: Planned, subgroup_size: int | None) -> None:
        self._planned, self._conditions = planned, Conditions(subgroup_size)
        resources = planned.plan.resources
        self._given = {r.name(n): data for r in resources for n, data in enumerate(r.contents)}
        self._read_only = {
            r.name(n) for r in resources if not r.is_output for n in range(len(r.contents))
        }

    def read(self, answer: Answer) -> Iterator[tuple[str, bytes]]:
        entries = {(kind, e.place): e for kind, listed in answer.outputs.items() for e in listed}
        declared = {(each.set, each.binding) for each in self._planned.interface.bindings}
        for name, kind, keys in output_places(self._planned):
            if name in self._read_only or name not in self._planned.shapes:
                continue
            wanted = cattrs.structure(keys, Entry)
            if entry := entries.get((kind, wanted.place)):
                try:
                    data = self._bytes_of(name, entry)
                except (ValueError, OverflowError) as error:
                    raise MalformedError(f"{name}: {error}") from None
                yield from [(name, data)] if data is not None else []
            elif wanted.binding is not None and (wanted.set, wanted.binding) not in declared:
                yield name, self._given[name]  # A tool has dropped it, so nothing wrote to it.

    def _bytes_of(self, name: str, entry: Entry) -> bytes | None:
        before = self._given.get(name) or bytes(size_of(self._planned.shapes[name]))
        if isinstance(entry.base64, str):
            data = base64.b64decode(entry.base64, validate=True)
            if len(data) != len(before):
                raise ValueError(f"it has {len(data)} bytes, not {len(before)}")
            return data
        if not isinstance(entry.values, list):
            raise ValueError('it must have a list "values", or a string "base64"')
        if (shape := self._own_shapes.get(name)) is None:
            return before
        data = _overwritten(before, shape, entry.values)
        return None if self._lacks_a_compared_value(name, shape, entry.values) else data

    @cached_property
    def _own_shapes(self) -> dict[str, Shape]:
        """As the module declares them. The plan of a tool's output has those of its input."""
        return plan_for(self._planned.plan.code, Feed({}, inputs_for(self._planned))).shapes

    def _lacks_a_compared_value(self, name: str, shape: Shape, values: list[Any]) -> bool:
        if None not in values:
            return False
        nulls = places(shape)[0][[value is None for value in values]]
        compared = self._compared_offsets.get(name)
        return compared is None or bool(np.isin(nulls, compared).any())

    @cached_property
    def _compared_offsets(self) -> dict[str, NDArray[Any]]:
        outputs = self._conditions.interpret(self._planned).outputs
        return {each.name: places(each.output.shape)[0][each.compared] for each in outputs}


def _overwritten(before: bytes, shape: Shape, values: list[Any]) -> bytes:
    """Padding, and a scalar that is null, keep what they held."""
    offsets, codes = places(shape)
    if len(values) != len(offsets):
        raise ValueError(f"it has {len(values)} values, not {len(offsets)}")
    data = np.frombuffer(before.ljust(size_of(shape), b"\0"), np.uint8).copy()
    is_given = np.array([value is not None for value in values], np.bool_)
    for code in np.unique(codes):
        members = np.flatnonzero(is_given & (codes == code))
        numbers = _numbers([values[n] for n in members.tolist()], np.dtype(code.decode()))
        places_of_bytes = np.add.outer(offsets[members], np.arange(numbers.itemsize))
        data[places_of_bytes.ravel()] = numbers.view(np.uint8)
    return data.tobytes()[: len(before)]


def _numbers(values: list[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An integer may be given with either sign, as in an input file."""
    if dtype.kind == "f":
        for value in values:
            if type(value) not in (int, float) and value not in _NOT_FINITE:
                raise ValueError(f"{value!r:.40} is not a float")
        with np.errstate(over="ignore"):
            return np.array(list(map(float, values))).astype(dtype)
    bits = 8 * dtype.itemsize
    low, end = -(1 << bits - 1), 1 << bits
    for value in values:
        if type(value) not in (int, float) or not low <= value < end or value % 1:
            raise ValueError(f"{value!r:.40} is not a {bits}-bit integer")
    return np.array([int(value) % end for value in values], f"u{dtype.itemsize}")
