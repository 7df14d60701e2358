"""Choosing which edits to try together, from the chance that each is harmless.

A refusal makes each edit of the group likelier to be the harmful one, by Bayes' rule. (As in
probabilistic delta debugging: Wang, Shen, Chen, Xiong and Zhang, FSE 2021.)
"""

import math
from collections.abc import Iterable, Mapping, Set

from spirv_reducer.search.problem import T

_CERTAIN = 1e-9


def after_refusals(chances: Mapping[T, float], refused: Iterable[Set[T]]) -> dict[T, float]:
    """The chances of those edits that may still be harmless, the likeliest first.

    A group with an edit that is not on offer tells nothing about the rest.
    """
    revised = dict(chances)
    for group in refused:
        if group <= revised.keys():
            failing = 1 - math.prod(sorted(revised[edit] for edit in group))
            for edit in group:
                revised[edit] = max(0.0, 1 - (1 - revised[edit]) / failing)
    ranked = sorted(revised.items(), key=lambda item: -item[1])
    return {edit: chance for edit, chance in ranked if chance > _CERTAIN}
