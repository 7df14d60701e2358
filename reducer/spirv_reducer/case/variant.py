"""A candidate, or a result."""

from functools import cached_property

import attrs

from spirv_ir import count_instructions
from spirv_transformations import Transformation


@attrs.frozen(eq=False)
class Variant:
    binary: bytes
    steps: tuple[Transformation, ...] | None = None
    """The steps that give the module from the original. None if the module itself was edited."""

    @cached_property
    def instructions(self) -> int:
        return count_instructions(self.binary)

    @property
    def size(self) -> tuple[int, int, int, int]:
        """The one definition of smaller: steps, then instructions, then bytes.

        Steps come first so that none stays only because it happens to remove an instruction.
        Last comes the id bound of a bare module, so that renumbering it is a gain.
        """
        bound = int.from_bytes(self.binary[12:16], "little") if self.steps is None else 0
        return len(self.steps or ()), self.instructions, len(self.binary), bound
