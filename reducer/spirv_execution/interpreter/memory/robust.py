"""What lies past the end of a buffer, under `robustBufferAccess2`."""

import numpy as np

from spirv_execution.interpreter.batch import Batch
from spirv_execution.interpreter.lanes import (
    EVERYWHERE,
    NOWHERE,
    Array,
    Lanes,
    Value,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.access import require_allowed
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

_UNIFORM_ALIGNMENT = 256  # The most that a device may round a uniform buffer's range up to.
_OFFSETS = 1 << 32


class OutOfBounds:
    """Reads give zeros and writes are dropped, but a read may see the invocation's own write."""

    def __init__(self, name: str, size: int, is_uniform: bool) -> None:
        self.name = name
        self._range = size + -size % _UNIFORM_ALIGNMENT * is_uniform
        self._writers: tuple[Batch | None, Array] = None, NOWHERE

    def element(self, array: Pointer, index: Lanes) -> Pointer:
        """The pointer to an element past the end of a runtime array.

        It is unknown where the element may touch the buffer after all, since a driver may compute
        its offset in 32 bits.
        """
        stride = array.layout.stride
        start = (
            (index.data % np.uint64(_OFFSETS)).astype(np.int64) * stride + array.offset
        ) % _OFFSETS
        may_hit = (start < self._range) | (start + stride > _OFFSETS) | (index.data.itemsize < 4)
        return Pointer(self, array.layout.parts[0], 0, worse(array.taint, unknown_where(may_hit)))

    def load(self, site: Site, pointer: Pointer) -> Value:
        for _, scalar in pointer.layout.scalars:
            require_allowed(site, scalar, reads=True, writes=False)
        return pointer.layout.type.zeros(worse(pointer.taint, unknown_where(self._wrote(site))))

    def store(self, site: Site, pointer: Pointer, value: Value) -> None:
        for _, scalar in pointer.layout.scalars:
            require_allowed(site, scalar, reads=False, writes=True)
        batch = site.machine.batch
        batch.lose_track(pointer.taint)
        self._writers = batch, self._wrote(site) | batch.active

    def atomic(self, site: Site, pointer: Pointer) -> Value:
        if site.instruction.opcode == Op.AtomicLoad:
            return self.load(site, pointer)
        self.store(site, pointer, [])
        return pointer.layout.type.zeros(site.undefined(Rule.OUT_OF_BOUNDS, EVERYWHERE))

    def _wrote(self, site: Site) -> Array:
        return self._writers[1] if self._writers[0] is site.machine.batch else NOWHERE
