"""Replay: each step is checked again, and applied or skipped."""

from collections.abc import Iterator, Sequence
from itertools import compress, count
from operator import attrgetter, is_not

from spirv_ir import IdError, Instruction, Module
from spirv_protos import pb
from spirv_transformations.context import Context
from spirv_transformations.facts.initial import add_initial_facts
from spirv_transformations.preconditions import Inapplicable
from spirv_transformations.records import Role
from spirv_transformations.transformation import Transformation


class ReplayError(Exception):
    """A step failed in a way that its precondition did not foresee."""

    def __init__(self, index: int, step: Transformation, cause: Exception) -> None:
        super().__init__(f"step {index + 1} ({step.kind}) failed: {cause!r}")
        self.index = index


class Replayer:
    """Keeps `module` at the result of the latest sequence, and redoes only what differs from it.

    The result depends on the original, the facts and the sequence alone. Each instruction's
    `created_by` and `changed_by` are indices into the latest sequence.
    """

    def __init__(self, original: Module, facts: pb.FactSequence | None = None) -> None:
        self.module = original
        self.context = Context(original)
        self.ignored_facts = add_initial_facts(self.context.facts, facts or pb.FactSequence())
        self.skip_reasons: list[str | None] = []
        """For each step of the latest sequence, why it was skipped, or None if it applied."""
        self.edits: list[list[Instruction]] = []
        """For each step, the instructions that it added or changed, as they are now."""
        self.steps_run = 0
        self._original_bound = original.bound
        self._steps: list[Transformation] = []
        self._marks: list[int] = []
        self._first_to_overflow: int | None = None
        self._tolerated: set[tuple[object, str]] | None = None

    def forbid_new_hazards(self, steps: Sequence[Transformation]) -> None:
        """From now on, skip a step that has a hazard which it does not have among these steps.

        The steps that apply still replay in the same way without this rule.
        """
        self._tolerated = None
        found = self.hazards(steps)
        self._tolerated = {(_identity(steps[index]), reason) for index, reason in found}

    def hazards(self, steps: Sequence[Transformation]) -> list[tuple[int, str]]:
        """Replay, and list the index and the reason for each hazard of a step that applies."""
        found: list[tuple[int, str]] = []
        self._rewind(0)
        self._start_overflow_ids(steps, 0)
        for index, step in enumerate(steps):
            self._run(index, step, found)
        return found

    def would_apply(self, step: Transformation) -> bool:
        """Whether a step would pass its checks after the latest sequence."""
        return step.is_applicable(self.module, self.context) and not self._new_hazard(step)

    def replay(self, steps: Sequence[Transformation], reserved: int = 0) -> list[bool]:
        """Whether each step applied. Ids up to `reserved` are left for steps yet to be appended."""
        for _ in self.stepwise(steps, reserved):
            pass
        return [skip_reason is None for skip_reason in self.skip_reasons]

    def stepwise(self, steps: Sequence[Transformation], reserved: int = 0) -> Iterator[int]:
        """Replay, pausing after each step that has to be run to yield its index."""
        self._rewind(self._shared_prefix(steps))
        self._start_overflow_ids(steps, reserved)
        for index in range(len(self._steps), len(steps)):
            self._run(index, steps[index])
            yield index

    def _start_overflow_ids(self, steps: Sequence[Transformation], reserved: int) -> None:
        # Overflow ids start above the fresh ids of all steps, even those that will be skipped.
        highest = max(map(attrgetter("highest_fresh_id"), steps), default=0)
        first_overflow_id = max(self._original_bound, highest + 1, reserved + 1)
        if self.drew_overflow_ids and first_overflow_id != self.context.first_overflow_id:
            self._rewind(self._first_to_overflow or 0)
        self.context.first_overflow_id = first_overflow_id

    @property
    def drew_overflow_ids(self) -> bool:
        """Whether a step drew overflow ids. If none did, skipped steps have had no effect."""
        return self._first_to_overflow is not None

    def _shared_prefix(self, steps: Sequence[Transformation]) -> int:
        differences = compress(count(), map(is_not, steps, self._steps))
        return next(differences, min(len(steps), len(self._steps)))

    def _rewind(self, length: int) -> None:
        if length < len(self._steps):
            self.module.journal.rollback(self._marks[length])
            del self._steps[length:], self._marks[length:], self.skip_reasons[length:]
            del self.edits[length:]
        if not self.context.overflow_ids_drawn:
            self._first_to_overflow = None

    def _new_hazard(self, step: Transformation) -> str | None:
        if (tolerated := self._tolerated) is None:
            return None
        reasons = step.hazards(self.module, self.context)
        return next((each for each in reasons if (_identity(step), each) not in tolerated), None)

    def _run(
        self, index: int, step: Transformation, hazards: list[tuple[int, str]] | None = None
    ) -> None:
        module, context = self.module, self.context
        mark, skip_reason = module.journal.mark(), None
        edited: list[Instruction] = []
        module.author, module.edited = index, edited
        self.steps_run += 1
        try:
            try:
                step.check(module, context)
            except IdError as missing:
                raise Inapplicable(str(missing)) from None
            if hazard := self._new_hazard(step):
                raise Inapplicable(hazard)
            if hazards is not None:
                hazards += ((index, each) for each in dict.fromkeys(step.hazards(module, context)))
            step.apply(module, context)
        except Inapplicable as reason:
            module.journal.rollback(mark)
            skip_reason = str(reason)
        except Exception as error:
            module.journal.rollback(mark)
            raise ReplayError(index, step, error) from error
        self._steps.append(step)
        self._marks.append(mark)
        self.skip_reasons.append(skip_reason)
        self.edits.append(edited)
        if context.overflow_ids_drawn and self._first_to_overflow is None:
            self._first_to_overflow = index


def _identity(step: Transformation) -> object:
    """What an edited form of a step has in common with it. A function's own id comes first."""
    fresh_ids = step.ids(Role.FRESH)
    return (step.kind, fresh_ids[0]) if fresh_ids else step
