"""Variables that are bound to the same buffer or image."""

import numpy as np

from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.types import Layout
from spirv_ir.enums import Decoration

_ALIASED, _NONE, _SEVERAL = 0, -1, -2


class Overlaps:
    """Finds a word that is written through one variable and accessed through another.

    SPIR-V lets a compiler assume that this does not happen unless both are decorated Aliased, but
    GLSL allows it and its compilers add no decoration. So nobody is to blame.
    """

    def __init__(self, machine: Machine, name: str, words: int) -> None:
        machine.reserve(self, 5 * words)
        self._machine = machine
        self._name = name
        self._variables = np.full(words, _NONE, np.int32)
        self._is_written = np.zeros(words, np.bool_)

    def record(self, layout: Layout, words: Array, writes: bool) -> None:
        own = _ALIASED if Decoration.Aliased in layout.qualifiers else layout.variable
        before = self._variables[words]
        is_shared = (before != own) & (before != _NONE)
        self._variables[words] = np.where(is_shared, _SEVERAL, own)
        self._is_written[words] |= writes
        if (is_shared & self._is_written[words]).any() and not self._machine.doubt:
            self._machine.doubt = (
                f"it reaches a word of {self._name} through two variables and writes it, "
                "and they are not both decorated Aliased"
            )
