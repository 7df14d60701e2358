"""Which seeds a hunt tries next, and what their programs leave out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from spirv_reducer.hunting.hunted_target import HuntedTarget
from spirv_reducer.hunting.programs import Recipe, Shader
from spirv_reducer.hunting.request import HuntRequest
from spirv_reducer.hunting.state import HuntState
from spirv_reducer.hunting.steering import is_chosen

_SEEDS_SEARCHED = 60
_LARGEST_IN_A_SEARCH = 300
"""A small program has little else for a target to decline."""


class Drawing:
    def __init__(
        self,
        request: HuntRequest,
        shaders: Sequence[Shader],
        targets: Sequence[HuntedTarget],
        state: HuntState,
    ) -> None:
        self._request, self._shaders, self._targets = request, shaders, targets
        self._next_seeds = state.next_seeds
        self.has_generated = any(each.control.is_generated for each in targets)

    def recipe(self, seed: int, without: Sequence[str]) -> Recipe:
        return Recipe.draw(seed, self._shaders, without, self._request.options.compile_only)

    def next_batch(self, count: int, weights: Mapping[str, float]) -> list[Recipe]:
        """Programs are fitted to the targets in turn, so none loses what only another lacks."""
        recipes = self._further(lambda seed: self._targets[seed % len(self._targets)].lacks)
        possible = (each for each in recipes if each.shader or self.has_generated)
        return list(islice((r for r in possible if is_chosen(r.seed, r.features, weights)), count))

    def next_search(self, lacks: frozenset[str]) -> list[Recipe]:
        """Small generated programs, among which to look for those with some name."""
        plain = (each for each in self._further(lambda _: lacks) if not each.steps)
        return list(islice((r for r in plain if r.size <= _LARGEST_IN_A_SEARCH), _SEEDS_SEARCHED))

    def _further(self, lacks: Callable[[int], frozenset[str]]) -> Iterator[Recipe]:
        first = self._request.seed
        while True:
            seed = self._next_seeds.get(first, first)
            self._next_seeds[first] = seed + 1
            yield self.recipe(seed, sorted(lacks(seed).union(self._request.without)))
