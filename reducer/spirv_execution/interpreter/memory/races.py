"""Finding data races, by the rules of Vulkan's memory model."""

import numpy as np

from spirv_execution.interpreter.lanes import Array, pick
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.masks import any_of
from spirv_execution.interpreter.memory.access import Access, Privacy
from spirv_execution.interpreter.memory.accessors import Accessors, Witness, first_of, shared_scope
from spirv_execution.interpreter.ordering import Level
from spirv_execution.interpreter.rules import BrokenRuleError, Cause, Rule
from spirv_ir.disassembly import format_instruction


class RaceError(BrokenRuleError):
    """Its `detail` is to be followed by the name of the `rival` invocation."""

    rival: int


class RestartError(Exception):
    """A result that the run has used depends on the order of accesses after all."""


class History:
    """The accesses to one memory."""

    def __init__(self, machine: Machine, name: str, words: int, memory_class: int) -> None:
        self._machine = machine
        self._name = name
        self._words = words
        self._memory_class = memory_class
        self._accessors: dict[Access, Accessors] = {}
        self._conflicts: dict[Access, list[Accessors]] = {}

    def new(self, access: Access) -> Accessors:
        return Accessors(self._machine, self._words, self._memory_class, access)

    def record(self, site: Site, access: Access, lanes: Array, words: Array) -> None:
        """Add accesses, ending the run if they race."""
        if access not in self._accessors:
            self._accessors[access] = self.new(access)
            self._conflicts = {
                later: [each for each in self._accessors.values() if _conflict(each.access, later)]
                for later in self._accessors
            }
        # They are added before they are checked, so that lanes race with each other too. That
        # may drop earlier accesses of their kind, but only those that are ordered before them.
        self._accessors[access].add(lanes, words)
        for earlier in self._conflicts[access]:
            suspects = earlier.unordered(lanes, words, access)
            if any_of(suspects):
                suspects &= ~earlier.in_scope(lanes, words, access)
                self._machine.uses_subgroups |= (
                    shared_scope(earlier.access, access) is Level.SUBGROUP
                )
                if any_of(suspects):
                    self._judge(site, earlier, access, lanes[suspects], words[suspects])

    def _judge(
        self, site: Site, earlier: Accessors, later: Access, lanes: Array, words: Array
    ) -> None:
        """Deal with accesses that are not surely ordered: they race, or else that is in doubt."""
        machine = self._machine
        if draws := {earlier.access.draw, later.draw} - {0}:
            for draw in draws:
                disprove(machine, draw)
            raise RestartError
        for witness in earlier.witnesses(words):
            if (racing := np.flatnonzero(~self._may_order(earlier, later, lanes, witness))).size:
                invocation = machine.batch.invocations[lanes[racing[0]]]
                detail = f"{self._hint(earlier.access, later)}the same word of {self._name} is "
                cause = Cause(Rule.DATA_RACE, site.position)
                error = RaceError(cause, invocation, f"{detail}{earlier.access} by")
                error.rival = int(witness.invocation[racing[0]])
                raise error
        if not machine.doubt:
            text = format_instruction(machine.module, site.instruction)
            reason = self._unclear(earlier.access, later)
            machine.doubt = f"`{text}` may race on {self._name}: {reason}"

    def _may_order(
        self, earlier: Accessors, later: Access, lanes: Array, witness: Witness
    ) -> Array:
        """Whether any reading of the specifications may order a witness before each lane."""
        machine, batch, ordering = self._machine, self._machine.batch, self._machine.batch.ordering
        own, scope = batch.invocations[lanes], shared_scope(earlier.access, later)

        def together(level: Level) -> Array:
            if level is Level.SUBGROUP and not machine.has_known_subgroups:
                return together(Level.WORKGROUP) | (batch.group_size == 1)
            firsts = (first_of(machine, level, each) for each in (witness.invocation, own))
            return np.asarray(np.equal(*firsts))

        found = together(scope)
        if self._is_legacy_read(earlier.access):
            for level, met in ordering.met.items():
                found |= together(level) & (witness.time < met[lanes])
        elif max(earlier.access.privacy, later.privacy) is Privacy.PRIVATE:
            return found
        found |= witness.time < machine.signalled.get(self._memory_class, 0)
        if ordering.may_relay(self._memory_class):
            found |= together(Level.WORKGROUP)
        if ordering.has_unsure_barrier:
            found |= together(Level.SUBGROUP)
        writer = np.clip(witness.invocation - batch.invocations[0], 0, batch.size - 1)
        for level in ordering.met:
            for readers, horizon in earlier.horizons(level, later, is_lenient=True):
                found |= together(level) & pick(readers, lanes) & (witness.time < horizon[writer])
        return found

    def _is_legacy_read(self, earlier: Access) -> bool:
        """GLSL asks only for a control barrier between a read and a write, and Vulkan for more."""
        return not earlier.writes and not self._machine.has_vulkan_memory_model

    def _hint(self, earlier: Access, later: Access) -> str:
        """What keeps barriers or atomics from ordering two accesses, as the start of a sentence."""
        machine = self._machine
        if earlier.is_atomic and later.is_atomic:
            return "the atomics' scopes do not hold each other, and "
        if machine.batch.ordering.met and max(earlier.privacy, later.privacy) is Privacy.PRIVATE:
            lacking = "marked non-private" if machine.has_vulkan_memory_model else "Coherent"
            return f"barriers order only accesses that are {lacking}, and "
        return ""

    def _unclear(self, earlier: Access, later: Access) -> str:
        machine, ordering = self._machine, self._machine.batch.ordering
        if self._memory_class in machine.signalled:
            return "an atomic with a release may order the accesses, and that is not followed"
        if ordering.has_unsure_barrier or shared_scope(earlier, later) is Level.SUBGROUP:
            return "it is open which invocations a subgroup barrier or atomic holds there"
        if self._is_legacy_read(earlier):
            return (
                "it is unclear whether a barrier orders a read before a write without Coherent "
                "and a memory barrier"
            )
        if Privacy.UNCLEAR in (earlier.privacy, later.privacy):
            return "it is unclear whether Volatile implies Coherent"
        return "it is unclear whether its memory barriers order all the accesses"


def disprove(machine: Machine, draw: int) -> None:
    """Note that the order in which invocations draw these tickets matters after all."""
    for position, proof in machine.tickets.items():
        if proof and proof.draw == draw:
            machine.tickets[position] = None
            machine.order_dependent.add(position)


def _conflict(a: Access, b: Access) -> bool:
    return (a.writes or b.writes) and shared_scope(a, b) is not Level.DEVICE
