"""The atomics that have changed a memory, and which results and words their order decides."""

from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.memory.access import Access
from spirv_execution.interpreter.memory.accessors import Accessors
from spirv_execution.interpreter.memory.races import History, RestartError, disprove
from spirv_execution.interpreter.tickets import prove_tickets


class Update(NamedTuple):
    """A kind of atomic that changes its word."""

    access: Access
    operation: int
    """An opcode that stands for all that commute with it."""
    draw: int
    """The position of the atomic, if it is known to give tickets. Else 0."""


class Updates:
    def __init__(self, machine: Machine, history: History) -> None:
        self._machine = machine
        self._history = history
        self._updaters: dict[Update, Accessors] = {}
        self._observers: dict[int, Accessors] = {}
        """By the position of an atomic: who used its result, taking it to be settled."""

    def add(self, update: Update, lanes: Array, words: Array) -> None:
        """Record changes. Starts the run again if they could come before a settled result."""
        for position, observers in self._observers.items():
            proof = self._machine.tickets.get(position)
            is_same_draw = proof is not None and proof.draw == update.draw
            if not is_same_draw and observers.unordered(lanes, words, update.access).any():
                self.reconsider(position)
                self._machine.order_dependent.add(position)
                raise RestartError
        if update not in self._updaters:
            self._updaters[update] = self._history.new(update.access)
        self._updaters[update].add(lanes, words)

    def rivals(self, access: Access, lanes: Array, words: Array) -> dict[Update, Array]:
        """Each kind of change that may come before or after an access, with the lanes it may."""
        found = {u: each.unordered(lanes, words, access) for u, each in self._updaters.items()}
        return {update: mask for update, mask in found.items() if mask.any()}

    def observe(self, position: int, access: Access, lanes: Array, words: Array) -> None:
        """Record that these lanes use an atomic's result as if no order could change it."""
        if position not in self._observers:
            self._observers[position] = self._history.new(access)
        self._observers[position].add(lanes, words)

    def reconsider(self, position: int) -> None:
        """Deal with an atomic whose result another atomic may change.

        The run starts again if it turns out to give tickets, or not to give them after all.
        """
        machine = self._machine
        if position not in machine.tickets:
            proof = prove_tickets(machine.planned, machine.positions, position)
            machine.tickets |= dict.fromkeys(proof.positions if proof else (position,), proof)
            if proof:
                raise RestartError
        elif proof := machine.tickets[position]:
            disprove(machine, proof.draw)
            raise RestartError


def in_any(masks: list[Array], lanes: Array) -> Array:
    return np.asarray(np.logical_or.reduce([np.zeros(len(lanes), np.bool_), *masks]))
