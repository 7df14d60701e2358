"""Tells the bisection in which order to try the steps, and what each depends on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence

from spirv_ir import Module, Op
from spirv_reducer.search import guesses
from spirv_reducer.sequence.dependencies import Dependencies
from spirv_reducer.sequence.priors import Traits, priors, relatedness
from spirv_reducer.signatures.mentions import Mentions
from spirv_transformations import Transformation
from spirv_transformations.replay import Replayer


class StepGuide:
    """Orders steps by how likely they are needed. It names them by their indices in `steps`.

    `mentions` tells what the latest failure's message mentions. `likely_kinds` are those that
    other cases of the same failure needed.
    """

    def __init__(
        self,
        replayer: Replayer,
        steps: Sequence[Transformation],
        mentions: Callable[[], Mentions],
        likely_kinds: Collection[str],
    ) -> None:
        self._mentions = mentions
        self._likely_kinds = likely_kinds
        self._dependencies = dependencies = Dependencies(replayer, steps)
        self.support, self.complete = dependencies.support, dependencies.complete
        self.applying = dependencies.applying
        module, edits = replayer.module, replayer.edits
        self._priors = priors(steps, edits)
        self._kinds = [{step.kind} for step in steps]
        self._named = [
            {i for i in step.used_ids() | step.fresh_ids() if _is_distinctive(module, i)}
            for step in steps
        ]
        self._blocks = [{each.block.id for each in edited if each.block} for edited in edits]
        self._defined = [{each.result_id for each in edited} for edited in edits]
        self._used = [{i for each in edited for i in each.used_ids} for edited in edits]

    def order_by_prior(self, best: tuple[int, ...], kept: set[int]) -> list[tuple[int, float]]:
        rest = [number for number in best if number not in kept]
        shares = dict.fromkeys(rest, 0.0)
        for traits, wanted in self._clues(kept):
            for number, share in relatedness(traits, wanted, rest, self._priors).items():
                shares[number] += guesses.CLUE_WEIGHT * share
        self._pass_to_dependants(shares)
        whole = sum(self._priors[number] for number in rest)
        weights = {number: shares[number] + self._priors[number] / whole for number in rest}
        # At first most stay in their order, since prefixes of that apply and are cheap to replay.
        keys = weights if kept else shares
        ordered: list[int] = []
        waiting = set(rest)
        for number in sorted(rest, key=lambda number: -keys[number]):
            group = self._dependencies.closure([number], waiting)
            ordered += sorted(group)
            waiting -= group
        return [(number, weights[number]) for number in ordered]

    def _pass_to_dependants(self, shares: dict[int, float]) -> None:
        """Passes a part of each step's share on to the steps that build on it."""
        dependants = defaultdict(list)
        for number in shares:
            for base in self._dependencies.direct[number]:
                dependants[base].append(number)
        for base in shares:
            for number in dependants[base]:
                shares[number] += guesses.PASSED_ON * shares[base] / len(dependants[base])

    def _clues(self, kept: set[int]) -> Iterator[tuple[Traits, Collection[Hashable]]]:
        """Yields traits of the steps, each with the values that suggest a needed step."""
        # Steps that trigger a bug together tend to touch the same things.
        for traits in (self._named, self._blocks):
            yield traits, set().union(*(traits[number] for number in kept))
        mentioned = self._mentions().ids
        yield self._defined, mentioned
        yield self._used, mentioned
        yield self._kinds, self._likely_kinds


def _is_distinctive(module: Module, result_id: int) -> bool:
    """Whether sharing an id relates two steps, as sharing a type or a constant does not."""
    found = module.get(result_id)
    return not found or found.function is not None or found.opcode == Op.Variable
