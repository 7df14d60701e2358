"""The invocations that run together as lanes, and the state that they are in."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from spirv_execution.interpreter.convergence import Convergence
from spirv_execution.interpreter.lanes import CLEAN, UNKNOWN, Array, Value, cause_of, pick
from spirv_execution.interpreter.ordering import Ordering
from spirv_execution.interpreter.rules import BrokenRuleError, Cause


class Batch:
    """Consecutive invocations, in whole workgroups or quads."""

    def __init__(self, invocations: range, group_size: int, helpers: Array) -> None:
        self.size = len(invocations)
        self.invocations = np.arange(invocations.start, invocations.stop, dtype=np.int32)
        self.group_size = group_size
        """The invocations of a workgroup or of a patch; 1 in the stages that have neither."""
        self.active: Array = np.ones(self.size, np.bool_)
        self.active_count = self.size
        self.helpers = helpers
        """The lanes whose writes to buffers and images have no effect."""
        self.discarded = helpers
        self.uniform_derivatives = Counter[int]()
        """By an instruction's position, how often all lanes have taken its derivatives together."""
        self.unknown_path: Array = np.zeros(self.size, np.bool_)
        """The lanes that a correct driver may have sent another way."""
        self.choices_made: Array = np.zeros(1, np.int8)
        """At how many unknown branches each lane was sent a chosen way, and did not lose track."""
        self.is_probing = False
        """Whether stores only make their targets unknown, on a way that lanes might have gone."""
        self.ordering = Ordering()
        self.convergence: Convergence | None = None
        """Kept only for a module that may have subgroup operations."""
        self.drawn: dict[int, Array] = {}
        """By the position of an atomic that gives tickets, when each lane drew its last one."""
        self.stray_writers: dict[str, Array] = {}
        """By an image's name, the lanes that have written outside it under robust access."""

    def activate(self, mask: Array) -> None:
        if mask is not self.active:
            self.active = mask
            self.active_count = int(np.count_nonzero(mask))

    @contextmanager
    def without(self, mask: Array) -> Iterator[None]:
        """Make the lanes of `mask` inactive for a while."""
        before = self.active
        self.activate(before & ~mask if mask.any() else before)
        try:
            yield
        finally:
            self.activate(before)

    def first_active(self, mask: Array) -> int | None:
        """The first active lane that is in `mask`."""
        hits = mask & self.active
        lane = int(hits.argmax())
        return lane if hits[lane] else None

    def forbid(self, mask: Array, cause: Cause, detail: str = "") -> None:
        """End the run if an active lane is in `mask`."""
        if (lane := self.first_active(mask)) is not None:
            raise BrokenRuleError(cause, self.invocations[lane], detail)

    def require_defined(self, taint: Array, role: str, position: int) -> None:
        """End the run if an active lane uses an undefined value, such as for "a branch"."""
        if taint is not CLEAN and (lane := self.first_active(taint > UNKNOWN)) is not None:
            cause = cause_of(pick(taint, np.array([lane]))[0])
            raise BrokenRuleError(cause, self.invocations[lane], role, is_value=True, use=position)

    def lose_track(self, taint: Array) -> None:
        """Note that what the active lanes do next depends on a value with this taint."""
        if taint is not CLEAN:
            self.unknown_path = self.unknown_path | (self.active & (taint != 0))

    def varies(self, value: Value, first: Array) -> Array:
        """The active lanes where a known integer value differs from another in their group.

        `first` has the first lane of each lane's group.
        """
        found = np.zeros(self.size, np.bool_)
        for scalar in (each for each in value if len(each.data) > 1):
            lanes = np.flatnonzero(self.active & (scalar.taint == 0))
            some = np.zeros(self.size, scalar.data.dtype)
            some[first[lanes]] = scalar.data[lanes]
            found[lanes] |= scalar.data[lanes] != some[first[lanes]]
        return found

    def any_in_group(self, mask: Array, size: int) -> Array:
        """In each lane, whether `mask` holds for any lane of its run of `size`."""
        groups = np.broadcast_to(mask, self.size).reshape(-1, size)
        return np.repeat(groups.any(axis=1), size)
