"""The undo journal, which lets replay go back to a shared prefix instead of starting again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, TypeVarTuple

K = TypeVar("K")
V = TypeVar("V")
Arguments = TypeVarTuple("Arguments")


class Journal:
    """How to take back each change to a module and to what is known about it."""

    def __init__(self) -> None:
        self._undo: list[tuple[Callable[..., object], tuple[Any, ...]]] = []

    def record(self, undo: Callable[[*Arguments], object], *arguments: *Arguments) -> None:
        self._undo.append((undo, arguments))

    def mark(self) -> int:
        return len(self._undo)

    def rollback(self, mark: int) -> None:
        """Undo, latest first, everything that was recorded after `mark` was taken."""
        entries = self._undo
        for _ in range(len(entries) - mark):
            undo, arguments = entries.pop()
            undo(*arguments)

    @contextmanager
    def temporarily(self) -> Iterator[None]:
        """Undo, on leaving the block, whatever was done in it."""
        mark = self.mark()
        try:
            yield
        finally:
            self.rollback(mark)

    def forget(self) -> None:
        """Make the present state permanent. Earlier marks become meaningless."""
        self._undo.clear()

    def put(self, mapping: dict[K, V], key: K, value: V) -> None:
        if key in mapping:
            self._undo.append((mapping.__setitem__, (key, mapping[key])))
        else:
            self._undo.append((mapping.__delitem__, (key,)))
        mapping[key] = value

    def extend(self, items: list[V], more: list[V]) -> None:
        self._undo.append((items.__delitem__, (slice(len(items), None),)))
        items += more

    def assign(self, owner: object, attribute: str, value: object) -> None:
        self._undo.append((setattr, (owner, attribute, getattr(owner, attribute))))
        setattr(owner, attribute, value)
