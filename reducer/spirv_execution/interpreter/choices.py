"""Sending lanes one chosen way at a branch that a correct driver may take either way."""

import numpy as np

from spirv_execution.interpreter.lanes import Lanes, tidy
from spirv_execution.interpreter.machine import Machine
from spirv_ir import Op

MOST_CHOICES = 4
"""For each lane. At a later branch that it does not know, it loses track as in any run."""


class Choices:
    """Each lane goes the nominal way at its unknown branches, except for the `flipped` ones."""

    def __init__(self, flipped: tuple[int, ...] = ()) -> None:
        self.flipped = flipped
        """They are counted from 0, in the order in which a lane meets them."""
        self.most_made = 0
        """The most choices that any lane has made."""

    def decide(self, machine: Machine, condition: int) -> None:
        """Give a branch's condition a known value in the active lanes that have a choice left."""
        batch, (value,) = machine.batch, machine.values[condition]
        lanes = batch.active & (value.taint != 0) & ~batch.unknown_path
        lanes &= batch.choices_made < MOST_CHOICES
        outcome = value.data ^ np.isin(batch.choices_made, self.flipped)
        batch.choices_made = batch.choices_made + lanes
        self.most_made = max(self.most_made, int(batch.choices_made.max()))
        while lanes.any():
            (value,) = machine.values[condition]
            known = Lanes(np.where(lanes, outcome, value.data), tidy(value.taint * ~lanes))
            machine.values[condition] = [known]
            # In `a || b`, the branch is on `!a`, and a phi then takes `a` itself.
            if (source := machine.module[condition]).opcode != Op.LogicalNot:
                return
            condition, outcome = source.operands[0], ~outcome
