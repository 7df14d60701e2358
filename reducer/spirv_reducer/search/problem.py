"""What a search works on."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

T = TypeVar("T")


class Problem(Protocol[T]):
    """A list that is interesting, and the means to try parts of it. Items are hashable."""

    @property
    def best(self) -> tuple[T, ...]:
        """The latest list that was adopted."""

    def adopt_first(
        self, candidates: Iterable[tuple[T, ...]], ahead: Iterable[tuple[T, ...]] = ()
    ) -> int | None:
        """Adopt the earliest interesting candidate, and return its index.

        Candidates are drawn lazily, and ahead of need when there are idle workers. So offer all
        that would be tried if each answer were "no", and in `ahead` what may be offered later.
        Items that depend on deleted ones may go too, so reread `best` afterwards.
        """

    def with_one_retry(self) -> AbstractContextManager[None]:
        """Within this, a flaky check's "no" is repeated only once, so it may well be a miss."""

    def doubt(self, items: tuple[T, ...], repeats: int) -> None:
        """Say that the refusal of a list looks like a miss. It may be checked again so often."""
