"""What a search works on: it asks for verdicts here, and the best result is kept here."""

import copy
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import attrs

from spirv_reducer.case.variant import Variant
from spirv_reducer.checks.outcome import Outcome
from spirv_reducer.engine.contradictions import Refusal, contradicted, worth_repeating
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.results.summary import PassStatistics
from spirv_reducer.signatures.mentions import Mentions
from spirv_reducer.signatures.signature import reported_in
from spirv_reducer.signatures.site import is_silent_crash

_MOST_REFUSED_KEPT = 100


class FlakyCheckError(Exception):
    """The check has been seen to miss the bug, so the search must begin again, with retries."""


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
        self.refused: deque[Refusal] = deque(maxlen=_MOST_REFUSED_KEPT)
        """The latest candidates that were not interesting."""
        self.other_failures: dict[str, Variant] = {}
        """By their signatures, the latest candidates that failed in other ways than the start."""
        self.next_pass: Callable[[], Iterable[Variant | None]] = tuple
        """What the next pass will ask first if this one gains no more, for idle workers."""
        self._oracle = oracle
        self._on_gain = on_gain
        self._asked = {hash(start.candidate)}

    def begin(self, name: str) -> None:
        """Count later checks for this pass. Like every method here, it may raise `Stopped`."""
        self._oracle.raise_if_stopped()
        self.current_pass = name

    def first_interesting(
        self, candidates: Iterable[Variant | None], later: Iterable[Variant | None] = ()
    ) -> tuple[int, Variant] | None:
        """The earliest interesting candidate with its index. If it is a gain, it is saved.

        None stands for a candidate that is not worth a check. Idle workers draw candidates
        ahead of need, and then from `later`. Drawing one must not change what the caller does.
        """
        pending: Iterator[tuple[int, Variant | None]] = enumerate(candidates)
        while numbered := next(pending, None):
            self._oracle.raise_if_stopped()
            index, variant = numbered
            if variant is None:
                continue
            pending, ahead = itertools.tee(pending)
            counts = self.passes.setdefault(self.current_pass, PassStatistics())
            coming = itertools.chain((each for _, each in ahead), later, self.next_pass())
            answer = self._oracle.ask(variant.candidate, (v.candidate for v in coming if v))
            outcome = self.outcome(variant)
            is_filtered = outcome is not None and outcome.invalid
            counts.checks += hash(variant.candidate) not in self._asked and not is_filtered
            self._asked.add(hash(variant.candidate))
            if answer:
                if variant.improves_on(self.best):
                    counts.gains += 1
                    counts.instructions_removed += self.best.instructions - variant.instructions
                self._keep_if_gain(variant)
                return index, variant
            if outcome and not is_filtered:
                self.refused.append(Refusal(variant, self.best))
                if outcome.signature:
                    self.other_failures[outcome.signature] = variant
        return None

    @contextmanager
    def with_one_retry(self) -> Iterator[None]:
        """Repeat a "no" at most once for now. Asking again later makes the rest of its checks."""
        retries, self._oracle.retries = self._oracle.retries, min(self._oracle.retries, 1)
        try:
            yield
        finally:
            self._oracle.retries = retries

    def doubt(self, variants: Iterable[Variant]) -> None:
        """Repeat checks that may have missed. Raises `FlakyCheckError` if one is seen to miss."""
        if not self._oracle.retries:
            self._oracle.doubt(variant.candidate for variant in variants)
            if self._oracle.retries:
                raise FlakyCheckError

    def look_for_a_miss(self) -> None:
        """When a search has ended, doubt the refusals that its result makes least credible."""
        if not self._oracle.retries:
            self.doubt(itertools.cycle(worth_repeating(self.refused, self.best)))

    @property
    def is_erratic(self) -> bool:
        """Whether the bug was seen to go away when something was added."""
        return any(contradicted(self.refused, self.best))

    def attempt_from(self, start: Variant) -> "ReductionProblem":
        """A problem for another search from an interesting variant. Its gains count here too."""
        attempt = copy.copy(self)  # It shares the counts of the passes, and the refusals.
        attempt.best, attempt._on_gain = start, self._keep_if_gain
        return attempt

    def outcome(self, variant: Variant) -> Outcome | None:
        """What the check said about a variant, if it was asked."""
        return self._oracle.outcome(variant.candidate)

    def mentions(self) -> Mentions:
        """What the check's message about the best variant speaks of."""
        if not (outcome := self.outcome(self.best)):
            return Mentions()
        # A program says why it aborts, so a shell's bare "Aborted" means that a script hid that.
        reported = reported_in(outcome.output)
        is_silent = is_silent_crash(outcome.summary) or (
            reported != "SIGABRT" and is_silent_crash(reported)
        )
        return attrs.evolve(Mentions.in_output(outcome.output), is_silent_crash=is_silent)

    def _keep_if_gain(self, candidate: Variant) -> None:
        if candidate.improves_on(self.best):
            self.best = candidate
            if self._on_gain:
                self._on_gain(candidate)
