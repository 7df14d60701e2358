"""The variant in the making, and what every proposal works with."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from spirv_fuzzer.chance import Chance
from spirv_fuzzer.donors import Donors
from spirv_fuzzer.index import Index
from spirv_ir import Function, IdError, Instruction, Module
from spirv_ir.limits import MAX_ID_BOUND
from spirv_protos import pb
from spirv_transformations import Context, Inapplicable, Transformation, require
from spirv_transformations.facts.initial import add_initial_facts

Step = TypeVar("Step", bound=Transformation)

# Each change of a function's branches recomputes its dominators, so its size bounds a step's cost.
_MOST_ADDED_BLOCKS = 48


class Builder:
    def __init__(
        self, module: Module, facts: pb.FactSequence, donors: Donors, chance: Chance
    ) -> None:
        self.module = module
        self.context = Context(module)
        self.facts = self.context.facts
        add_initial_facts(self.facts, facts)
        # Overflow ids depend on steps yet to come, so a step that needs one must be rejected.
        self.context.first_overflow_id = MAX_ID_BOUND
        self.donors = donors
        self.chance = chance
        self.index = Index(module, self.facts)
        self.steps: list[Transformation] = []
        self.focus: list[Instruction] = []
        """What the samplers try first: the work of the step that is being followed up."""
        self.steps_at_last_closure = 0
        self._next_id = module.bound

    def fresh_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1

    def fresh_ids(self, count: int) -> tuple[int, ...]:
        self._next_id += count
        return tuple(range(self._next_id - count, self._next_id))

    def fresh_ids_for(self, old_ids: Iterable[int]) -> tuple[tuple[int, int], ...]:
        return tuple((old_id, self.fresh_id()) for old_id in old_ids)

    def take(self, step: Step) -> Step:
        """Apply and record a step. Raises `Inapplicable` unless it applies and has no hazard."""
        step.check(self.module, self.context)
        for hazard in step.hazards(self.module, self.context):
            raise Inapplicable(hazard)
        step.apply(self.module, self.context)
        self.steps.append(step)
        return step

    def attempt(
        self, proposal: "Callable[[Builder], Transformation]", most_steps: int
    ) -> list[Instruction] | None:
        """Take a proposed step with those that support it, and return what they edited.

        If any is rejected, or the recording would get too long, take none and return None.
        """
        journal, length, next_id = self.module.journal, len(self.steps), self._next_id
        edited: list[Instruction] = []
        self.module.edited = edited
        journal.forget()
        try:
            self.take(proposal(self))
            require(len(self.steps) <= most_steps, "the recording would be too long")
        except (Inapplicable, IdError):
            journal.rollback(0)
            del self.steps[length:]
            self._next_id = next_id
            return None
        self.index.add(edited)
        return edited

    def has_room(self, function: Function) -> bool:
        """Whether a function may gain more blocks."""
        return len(function.blocks) - self.index.first_block_counts[function] < _MOST_ADDED_BLOCKS

    def require_room(self, function: Function) -> None:
        require(self.has_room(function), "the function has grown enough")
