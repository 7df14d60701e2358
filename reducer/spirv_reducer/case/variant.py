"""A candidate, or a result."""

import math
from functools import cached_property
from typing import NamedTuple

import attrs

from spirv_ir import count_instructions
from spirv_transformations import Transformation


class Candidate(NamedTuple):
    """What a check is asked about."""

    module: bytes
    inputs: bytes = b""
    """The text of an input file to run the module on. Empty means the check's own inputs."""

    @classmethod
    def of(cls, candidate: "Candidate | bytes") -> "Candidate":
        return cls(candidate) if isinstance(candidate, bytes) else candidate


@attrs.frozen(eq=False)
class Variant:
    binary: bytes
    steps: tuple[Transformation, ...] | None = None
    """The steps that give the module from the original. None if the module itself was edited."""
    inputs: bytes = b""

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.binary, self.inputs)

    @cached_property
    def instructions(self) -> int:
        return count_instructions(self.binary)

    @property
    def id_bound(self) -> int:
        return int.from_bytes(self.binary[12:16], "little")

    @property
    def size(self) -> tuple[int, int, int, int, float]:
        """The one definition of smaller: steps, then instructions, then bytes.

        Steps come first so that none stays only because it happens to remove an instruction.
        Next is the id bound of a bare module, so that renumbering it is a gain. Last are its
        inputs, where any of its own count as smaller than the check's.
        """
        bound = self.id_bound if self.steps is None else 0
        inputs = len(self.inputs) or math.inf
        return len(self.steps or ()), self.instructions, len(self.binary), bound, inputs
