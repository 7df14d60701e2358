"""What a search works on: it asks for verdicts here, and the best result is kept here."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from spirv_reducer.case.variant import Variant
from spirv_reducer.checks.check import Outcome
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.results.summary import PassStatistics

_MOST_REFUSED_KEPT = 100


class ReductionProblem:
    """Keeps the smallest interesting variant, and counts each pass's checks and gains."""

    def __init__(
        self, oracle: Oracle, start: Variant, on_gain: Callable[[Variant], None] | None = None
    ) -> None:
        self.best = start
        self.passes: dict[str, PassStatistics] = {}
        self.current_pass = ""
        self.errors = 0
        """Candidates that could not be built."""
        self.refused: deque[Variant] = deque(maxlen=_MOST_REFUSED_KEPT)
        """The latest recordings that were not interesting."""
        self._oracle = oracle
        self._on_gain = on_gain
        self._asked = {hash(start.candidate)}

    def begin(self, name: str) -> None:
        """Count later checks for this pass. Like every method here, it may raise `Stopped`."""
        self._oracle.raise_if_stopped()
        self.current_pass = name

    def first_interesting(self, candidates: Iterable[Variant | None]) -> tuple[int, Variant] | None:
        """The earliest interesting candidate with its index. If it is a gain, it is saved.

        None stands for a candidate that is not worth a check. Idle workers draw candidates
        ahead of need, so drawing one must not change what the caller does later.
        """
        pending: Iterator[tuple[int, Variant | None]] = enumerate(candidates)
        while numbered := next(pending, None):
            self._oracle.raise_if_stopped()
            index, variant = numbered
            if variant is None:
                continue
            pending, ahead = itertools.tee(pending)
            counts = self.passes.setdefault(self.current_pass, PassStatistics())
            answer = self._oracle.ask(variant.candidate, (v.candidate for _, v in ahead if v))
            counts.checks += hash(variant.candidate) not in self._asked
            self._asked.add(hash(variant.candidate))
            if answer:
                self._keep_if_smaller(variant, counts)
                return index, variant
            if variant.steps is not None:
                self.refused.append(variant)
        return None

    def outcome(self, variant: Variant) -> Outcome | None:
        """What the check said about a variant, if it was asked."""
        return self._oracle.outcome(variant.candidate)

    def _keep_if_smaller(self, candidate: Variant, counts: PassStatistics) -> None:
        if candidate.size < self.best.size:
            counts.gains += 1
            counts.instructions_removed += self.best.instructions - candidate.instructions
            self.best = candidate
            if self._on_gain:
                self._on_gain(candidate)
