"""Calls in which a lane may wait at several blocks, with other variables on each way."""

import numpy as np

from spirv_execution.interpreter.frames import Frame
from spirv_execution.interpreter.lanes import Array, Lanes, Value, unknown_where, worse
from spirv_execution.interpreter.machine import Values
from spirv_execution.interpreter.memory.pointer import Choice, Pointer
from spirv_execution.interpreter.memory.private import PrivateMemory
from spirv_execution.interpreter.structure import Structure

_State = dict[PrivateMemory | int, Value]
"""What each variable holds, and the value of each id that is used after its loop."""
_RETURNED = -1


class ForkingFrame(Frame):
    """Lanes take their state with them from block to block."""

    def __init__(
        self,
        structure: Structure,
        mask: Array,
        lanes: int,
        values: Values,
        variables: list[PrivateMemory],
    ) -> None:
        super().__init__(structure, mask, lanes)
        self.variables = list(variables)
        """Those that the call can reach."""
        self._values = values
        self._states: dict[int, _State] = {}

    def send(self, index: int, mask: Array, phis: list[Value]) -> None:
        others = self.waiting.get(index)
        self._keep_state(index, mask, others.mask if others else None)
        if others:
            pairs = zip(phis, others.phis, strict=True)
            phis = [_joined(new, mask, old, others.mask) for new, old in pairs]
        super().send(index, mask, phis)

    def finish(self, mask: Array, lanes: int, value: Value) -> None:
        self._keep_state(_RETURNED, mask, self.returned)
        if self.returned is not None:
            value = _joined(value, mask, self.result, self.returned)
        super().finish(mask, lanes, value)

    def restore(self, index: int = _RETURNED) -> None:
        """Bring back the state of the lanes that wait at a block, or that have returned."""
        for key, value in self._states.pop(index, {}).items():
            if isinstance(key, PrivateMemory):
                key.cells = value
            else:
                self._values[key] = value

    def _keep_state(self, index: int, mask: Array, others: Array | None) -> None:
        state: _State = {each: list(each.cells) for each in self.variables}
        state |= {n: self._values[n] for n in self.structure.outliving if n in self._values}
        if others is not None:
            for key, old in self._states[index].items():
                state[key] = _joined(state.get(key, old), mask, old, others)
        self._states[index] = state


def _joined(value: Value, mask: Array, other: Value, others: Array) -> Value:
    """`value` in the lanes of `mask`, else `other`. A lane in both knows what the two share."""
    both = mask & others
    return [
        new if new is old else _part(new, mask, old, both)
        for new, old in zip(value, other, strict=True)
    ]


def _part(new: Lanes | Pointer, mask: Array, old: Lanes | Pointer, both: Array) -> Lanes | Pointer:
    if isinstance(new, Pointer) and isinstance(old, Pointer):
        pointer = new.merged(mask, old)
        if isinstance(pointer.memory, Choice) and both.any():
            raise TypeError("a pointer is into different variables on different ways")
        differs = both & ((np.asarray(new.offset) != old.offset) | (old.taint != 0))
        return pointer._replace(taint=worse(pointer.taint, unknown_where(differs)))
    if isinstance(new, Pointer) or isinstance(old, Pointer):
        raise TypeError("a pointer is known on one way only")
    scalar = new.merged(mask, old)
    if not both.any():
        return scalar
    differs = (new.data != old.data) | (new.error != old.error)
    taint = np.maximum(differs, old.taint) * both
    return scalar.tainted(taint) if taint.any() else scalar
