"""What a search works on."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Problem(Protocol[T]):
    """A list that is interesting, and the means to try parts of it. Items are hashable."""

    @property
    def best(self) -> tuple[T, ...]:
        """The latest list that was adopted."""

    def adopt_first(self, candidates: Iterable[tuple[T, ...]]) -> int | None:
        """Adopt the earliest interesting candidate, and return its index.

        Candidates are drawn lazily, and ahead of need when there are idle workers. So offer all
        that would be tried if each answer were "no". Items that depend on deleted
        ones may go too, so reread `best` afterwards.
        """
