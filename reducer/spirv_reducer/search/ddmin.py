"""Plain delta debugging: delete ever smaller chunks, until no single item can go."""

from spirv_reducer.search.problem import Problem, T


def ddmin(problem: Problem[T]) -> None:
    size = len(problem.best)
    while size > 1:
        size = min(size, len(problem.best) + 1) // 2
        delete_chunks(problem, max(size, 1))
    while delete_chunks(problem, 1):
        pass


def delete_chunks(problem: Problem[T], size: int) -> bool:
    """Try once to delete each chunk, last to first. Returns whether any went."""
    length = end = len(problem.best)
    while end > 0:
        items, ends = problem.best, range(end, 0, -size)
        adopted = problem.adopt_first(items[: max(e - size, 0)] + items[e:] for e in ends)
        if adopted is None:
            break
        end = min(ends[adopted] - size, len(problem.best))
    return len(problem.best) < length


def delete_large_chunks(problem: Problem[T]) -> None:
    """Deletes chunks that stay large while some go. It suits an erratic bug, whose "no" is weak.

    It ends with pairs, which no deletion of single items can replace if a bug depends on parity.
    """
    parts = 2
    while len(problem.best) > 2:
        size = max(2, len(problem.best) // parts)
        if delete_chunks(problem, size):
            parts = max(2, parts // 2)
        elif size == 2:
            return
        else:
            parts *= 2
