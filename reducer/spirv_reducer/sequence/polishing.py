"""Deleting single steps, each with those that depend on it, until none can go."""

from collections.abc import Iterator

from spirv_reducer.case.variant import Variant
from spirv_reducer.sequence.deleting import StepProblem


def polish(problem: StepProblem, until_gain: bool = False) -> None:
    """Deletes single steps, but none that takes along a step whose own deletion was refused.

    With `until_gain`, it ends as soon as a step has gone.
    """
    refused: set[int] = set()
    order = list(reversed(problem.best))
    while True:
        tried: list[int] = []
        adopted = problem.adopt_first(_deletions(problem, order, set(refused), tried))
        if adopted is None or until_gain:
            return
        refused.update(tried[:adopted])
        # Go on from here, and come round to those that were refused before this gain.
        turn = order.index(tried[adopted])
        left = set(problem.best)
        order = [number for number in order[turn:] + order[:turn] if number in left]
        refused &= left


def first_deletions(problem: StepProblem) -> Iterator[Variant | None]:
    """What `polish` would check if no step could go."""
    return map(problem.build, _deletions(problem, list(reversed(problem.best)), set(), []))


def _deletions(
    problem: StepProblem, order: list[int], refused: set[int], tried: list[int]
) -> Iterator[tuple[int, ...]]:
    best = problem.best
    for number in order:
        if variant := problem.build(other for other in best if other != number):
            left = problem.items_of(variant)
            if refused.issubset((*left, number)):
                refused.add(number)
                tried.append(number)
                yield left
