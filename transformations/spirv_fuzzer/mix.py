"""Which kinds a run of the fuzzer proposes, and how often."""

from collections.abc import Iterable, Mapping
from typing import Self

import attrs

from spirv_fuzzer.chance import Chance
from spirv_transformations.registry import KINDS

# Without these, a synonym would never be used and a dead block never filled.
_IN_EVERY_DRAW = ("replace_id_with_synonym", "add_dead_block")
# These nearly always apply, and change little: they declare, set a hint or reorder.
_MINOR = ("add_type_", "add_constant_", "add_global_", "set_", "adjust_", "permute_", "swap_")
_PERCENT_KEPT = (20, 35, 50, 80)


def _in_order(
    weights: Mapping[str, int] | Iterable[tuple[str, int]],
) -> tuple[tuple[str, int], ...]:
    given = dict(weights)
    for kind, weight in given.items():
        if kind not in KINDS:
            raise ValueError(f"there is no kind named {kind}")
        if not isinstance(weight, int) or weight < 0:
            raise ValueError(f"the weight of {kind} is not a whole number of 0 or more")
    if not any(given.values()):
        raise ValueError("a mix needs a kind with a weight above 0")
    return tuple((kind, given[kind]) for kind in KINDS if given.get(kind))


@attrs.frozen
class Mix:
    """A weight for each kind in use, as in `Mix({"split_block": 3, "merge_blocks": 1})`.

    Other kinds are taken only where a step needs them, as it may need a constant.
    """

    weights: tuple[tuple[str, int], ...] = attrs.field(converter=_in_order)

    @classmethod
    def draw(cls, seed: int) -> Self:
        """A random subset of the kinds, with random weights, as in swarm testing."""
        chance = Chance(seed, "mix")
        percent = chance.pick(_PERCENT_KEPT)
        return cls(
            {
                kind: chance.pick((1, 2) if kind.startswith(_MINOR) else (2, 4, 8, 16))
                for kind in KINDS
                if chance.below(100) < percent or kind in _IN_EVERY_DRAW
            }
        )

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(kind for kind, _ in self.weights)
