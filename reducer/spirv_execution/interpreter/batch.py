"""The invocations that run together as lanes, and the state that they are in."""

from collections import Counter

import numpy as np

from spirv_execution.interpreter.lanes import CLEAN, UNKNOWN, Array, cause_of, pick
from spirv_execution.interpreter.rules import BrokenRuleError, Cause


class Batch:
    """Consecutive invocations, in whole workgroups or quads."""

    def __init__(self, invocations: range, group_size: int, helpers: Array) -> None:
        self.size = len(invocations)
        self.invocations = np.arange(invocations.start, invocations.stop, dtype=np.int32)
        self.group_size = group_size
        """The invocations of a workgroup; 1 outside compute shaders."""
        self.active: Array = np.ones(self.size, np.bool_)
        self.active_count = self.size
        self.helpers = helpers
        """The lanes whose writes to buffers and images have no effect."""
        self.discarded = helpers
        self.uniform_derivatives = Counter[int]()
        """By an instruction's position, how often all lanes have taken its derivatives together."""
        self.unknown_path: Array = np.zeros(self.size, np.bool_)
        """The lanes that a correct driver may have sent another way."""
        self.is_probing = False
        """Whether stores only make their targets unknown, on a way that lanes might have gone."""
        self.barriers: Array = np.zeros(self.size, np.int32)
        """How many barriers each lane has passed."""
        self.published: dict[int, Array] = {}
        """For a class of memory, the count at the last barrier that made writes visible."""
        self.fenced: Array = np.zeros(self.size, np.int32)
        """The classes of memory that each lane has fenced since its last barrier."""

    def activate(self, mask: Array) -> None:
        if mask is not self.active:
            self.active = mask
            self.active_count = int(np.count_nonzero(mask))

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

    def any_in_group(self, mask: Array, size: int) -> Array:
        """In each lane, whether `mask` holds for any lane of its run of `size`."""
        groups = np.broadcast_to(mask, self.size).reshape(-1, size)
        return np.repeat(groups.any(axis=1), size)
