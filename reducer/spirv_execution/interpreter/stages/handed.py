"""What a stage hands on, such as emitted vertices and traced rays.

Each output is a table, with a row for each invocation, vertex or primitive. The run makes them as
it goes, and names them so that a tool's output gives the same names as its input.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from spirv_execution.interface.outputs import Output
from spirv_execution.interface.shapes import Member, Repeat, Scalar, Struct
from spirv_execution.interpreter.lanes import (
    EVERYWHERE,
    UNKNOWN,
    Array,
    Lanes,
    Value,
    cause_of,
    pick,
    unknown_where,
)
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.types import Type
from spirv_ir import Op

_MOST_EVENTS = 64
_MOST_ROWS = 1 << 18  # in the events of one kind


class Column(NamedTuple):
    scalar: Lanes
    is_signed: bool = False
    is_written: Array = EVERYWHERE
    """Where it is not, it is still compared, but is no evidence that the shader did anything."""


def columns_of(value: Value, held: Type) -> list[Column]:
    return [Column(x, own.is_signed) for x, own in zip(value, held.scalars, strict=True)]


def type_name(columns: Sequence[Column]) -> str:
    """Such as "3 f32, u32". Invocations may pass payloads of different types in one event."""
    dtypes = (each.scalar.data.dtype for each in columns)
    names = ("bool" if each.kind == "b" else f"{each.kind}{8 * each.itemsize}" for each in dtypes)
    runs = ((len(list(same)), name) for name, same in groupby(names))
    return ", ".join(f"{count} {name}" if count > 1 else name for count, name in runs)


class Handed:
    def __init__(self, machine: Machine, invocations: int) -> None:
        self.machine = machine
        self.memories: dict[str, SharedMemory] = {}
        self.shapes: dict[str, Repeat] = {}
        self.sources: set[int | str] = set()
        """The memories, as in a `Touch`, whose last contents are handed on."""
        self._invocations = invocations
        self._counts: dict[str, Array] = {}

    def outputs(self) -> list[Output]:
        return [Output(n, each.contents(), self.shapes[n]) for n, each in self.memories.items()]

    def count(self, *kinds: str) -> None:
        """Make an output of how many events of each kind an invocation has, even if none."""
        for kind in kinds:
            self._counts.setdefault(kind, np.zeros(self._invocations, np.uint32))

    def next_event(self, kind: str) -> Array:
        """Count an event of the active lanes. Returns how many each lane has had before."""
        self.count(kind)
        batch, counts = self.machine.batch, self._counts[kind]
        before: Array = counts[batch.invocations]
        counts[batch.invocations] += batch.active
        self.machine.touch(kind, batch.invocations * counts.itemsize, 1, writes=True)
        return before

    def record(
        self, name: str, numbers: Array, columns: Sequence[Column | None], most: int = 0
    ) -> None:
        """Write a row for each active lane, to the output with its event's number for "{}".

        Later events than the `most` are only counted.
        """
        batch, most = self.machine.batch, most or min(_MOST_EVENTS, _MOST_ROWS // self._invocations)
        is_kept = batch.active & ~batch.helpers & (numbers < most)
        for number in np.unique(numbers[is_kept]).tolist():
            own = name.format(number)
            self.put_lanes(own, columns, is_kept & (numbers == number))
            if shape := self.shapes.get(own):
                self.machine.touch(own, batch.invocations * shape.stride, shape.stride, writes=True)

    def put_lanes(
        self, name: str, columns: Sequence[Column | None], mask: Array = EVERYWHERE
    ) -> None:
        """Write a row for each lane of `mask`, in a table with a row for each invocation."""
        batch = self.machine.batch
        lanes, doubt = (
            np.flatnonzero(np.broadcast_to(mask, batch.size)),
            unknown_where(batch.unknown_path),
        )
        picked = [
            each
            and Column(
                each.scalar.tainted(doubt).from_lanes(lanes),
                each.is_signed,
                pick(each.is_written, lanes),
            )
            for each in columns
        ]
        self.put(
            name, self._invocations, batch.invocations[lanes], batch.invocations[lanes], picked
        )

    def put(
        self, name: str, height: int, rows: Array, writers: Array, columns: Sequence[Column | None]
    ) -> None:
        """Write some of a table's rows. A column may be a gap. Unset scalars are not compared."""
        unset = [_is_unset(each.scalar.taint) if each else EVERYWHERE for each in columns]
        if not len(rows) or all(each.all() for each in unset):
            return
        row = _row_of(columns)
        if name not in self.memories:
            self._add(name, row, height)
        memory, shape = self.memories[name], self.shapes[name]
        assert shape.element == row
        for column, member, is_unset in zip(columns, row.members, unset, strict=True):
            if column and isinstance(member.shape, Scalar):
                scalar, offsets = column.scalar, rows * shape.stride + member.offset
                words, size = offsets // memory.word_size, member.shape.size
                is_float = member.shape.is_float
                memory.view(np.dtype(f"{'f' if is_float else 'u'}{size}"))[offsets // size] = (
                    scalar.data
                )
                # An integer with an error is an address.
                taint = scalar.taint if is_float else np.maximum(scalar.taint, scalar.error != 0)
                memory.taints[words] = np.where(is_unset, UNKNOWN, taint)
                memory.errors[words] = scalar.error
                memory.writers[words] = np.where(
                    (column.is_written | (taint > UNKNOWN)) & ~is_unset, writers, -1
                )

    def finish_batch(self) -> None:
        batch = self.machine.batch
        for kind, counts in self._counts.items():
            own = counts[batch.invocations]
            self.put_lanes(kind, [Column(Lanes(own), is_written=own > 0)])

    def _add(self, name: str, row: Struct, height: int) -> None:
        sizes = [each.shape.size for each in row.members if isinstance(each.shape, Scalar)]
        end = row.members[-1].offset + sizes[-1]
        stride = end + -end % max(sizes)
        self.shapes[name] = Repeat(Op.TypeArray, row, height, stride)
        self.memories[name] = SharedMemory(
            self.machine, name, bytes(height * stride), min(sizes), None
        )
        self.memories[name].taints[:] = UNKNOWN


def _row_of(columns: Sequence[Column | None]) -> Struct:
    members, offset = [], 0
    for scalar in _scalars(columns):
        offset += -offset % scalar.size
        members.append(Member(scalar, offset, None, 0))
        offset += scalar.size
    return Struct(tuple(members), False)


def _scalars(columns: Sequence[Column | None]) -> Iterator[Scalar]:
    for each in columns:
        dtype = each.scalar.data.dtype if each else np.dtype(np.bool_)
        if dtype.kind == "f":
            yield Scalar(dtype.char)
        else:
            code = "I" if dtype.kind == "b" else {1: "B", 2: "H", 4: "I", 8: "Q"}[dtype.itemsize]
            yield Scalar(code.lower() if each and each.is_signed else code)


def _is_unset(taint: Array) -> Array:
    """Compilers copy whole structs, with the members that nothing has set and nothing reads."""
    if not (taint > UNKNOWN).any():
        return ~EVERYWHERE
    found = (each for each in np.unique(taint).tolist() if each > UNKNOWN)
    return np.isin(
        taint, [n for n in found if cause_of(n).rule in (Rule.UNINITIALISED, Rule.UNDEF)]
    )
