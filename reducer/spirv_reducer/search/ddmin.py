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
