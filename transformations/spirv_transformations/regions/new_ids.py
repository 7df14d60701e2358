"""Fresh ids for the parts of a region, which may have grown since its step was recorded."""

from collections.abc import Iterable, Mapping

from spirv_transformations import Context


def new_id(context: Context, given: Mapping[int, int], old_id: int) -> int:
    """The id that a step sets aside for `old_id`, or else the next overflow id."""
    return given[old_id] if old_id in given else context.overflow_id()


def new_ids(
    context: Context, given: Iterable[tuple[int, int]], old_ids: Iterable[int]
) -> dict[int, int]:
    """A `new_id` for each of `old_ids`, in order. What is given for other ids is left out."""
    known = dict(given)
    return {old_id: new_id(context, known, old_id) for old_id in old_ids}
