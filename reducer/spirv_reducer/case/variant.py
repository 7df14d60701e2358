"""A candidate, or a result."""

import math
from collections.abc import Iterator
from functools import cached_property, cmp_to_key, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs

from spirv_ir import count_instructions
from spirv_reducer.case.formats import is_archive, modules_in
from spirv_reducer.case.measures import Measures, measure
from spirv_transformations import Transformation

if TYPE_CHECKING:
    from _typeshed import SupportsAllComparisons


class Candidate(NamedTuple):
    """What a check is asked about."""

    module: bytes
    """A module, or an archive that holds one pipeline."""
    inputs: bytes = b""
    """The text of an input file to run the module on. Empty means the check's own inputs."""
    tool_options: tuple[tuple[str, ...], ...] | None = None
    """Those that the tool gets in place of the user's."""

    @classmethod
    def of(cls, candidate: "Candidate | bytes") -> "Candidate":
        return cls(candidate) if isinstance(candidate, bytes) else candidate


@attrs.frozen(eq=False)
class Variant:
    binary: bytes
    steps: tuple[Transformation, ...] | None = None
    """The steps that give the module from the original. None if the module itself was edited."""
    inputs: bytes = b""
    escapes_from: Candidate | None = None
    """What it replaces although it is no smaller, if an edit took an escape from the order."""
    tool_options: tuple[tuple[str, ...], ...] | None = None

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.binary, self.inputs, self.tool_options)

    @cached_property
    def modules(self) -> dict[str, bytes]:
        return modules_in(self.binary)

    @cached_property
    def instructions(self) -> int:
        return sum(map(count_instructions, self.modules.values()))

    @property
    def id_bound(self) -> int:
        return sum(int.from_bytes(each[12:16], "little") for each in self.modules.values())

    @property
    def size(self) -> "SupportsAllComparisons":
        """The one definition of smaller. It compares the terms of `_terms`, until two differ."""
        return cmp_to_key(_compare)(self)

    def improves_on(self, other: "Variant") -> bool:
        return self.escapes_from == other.candidate or bool(self.size < other.size)

    def replaces(self, saved: "Variant") -> bool:
        """Whether to save this in place of a result, which may be that of an earlier run."""
        return self.escapes_from == saved.candidate or bool(self.size <= saved.size)

    def _terms(self) -> Iterator[Any]:
        # Steps come first so that none stays only because it happens to remove an instruction.
        yield len(self.steps or ())
        yield self.instructions
        is_bare = self.steps is None
        yield self._measures if is_bare else (len(self.binary),)
        yield self.id_bound if is_bare else 0  # so that renumbering is a gain
        yield len(self.inputs) or math.inf  # Any of its own are smaller than the check's.

    @cached_property
    def _measures(self) -> Measures:
        own = map(_measure_stage if is_archive(self.binary) else measure, self.modules.values())
        return Measures(*map(sum, zip([0] * len(Measures._fields), *own, strict=True)))


_measure_stage = lru_cache(maxsize=64)(measure)  # An edit leaves most stages as they are.


def _compare(first: Variant, second: Variant) -> int:
    if (
        first.steps is second.steps and first.candidate[:2] == second.candidate[:2]
    ):  # Measuring is slow.
        return 0
    pairs = zip(first._terms(), second._terms(), strict=True)
    return next((-1 if a < b else 1 for a, b in pairs if a != b), 0)
