"""Finding the edits that the bug survives, in few checks.

Edits are tried in batches, and a batch that loses the bug is halved until one edit is to blame.
That edit is not tried again, and if it was a deletion, no other edit may take its subject along.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from spirv_ir import Instruction, Module
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module import odds
from spirv_reducer.module.edit import Pass
from spirv_reducer.module.odds import Offer, Record
from spirv_reducer.module.workbench import Purpose, Workbench


class _Findings(NamedTuple):
    """What the answers so far have shown. Never changed in place, since workers guess ahead."""

    needed: Mapping[Instruction, Purpose] = {}
    """What could not be deleted, with what it served at the time."""
    refused: frozenset[Hashable] = frozenset()
    """The other edits that lost the bug."""
    futile: frozenset[Hashable] = frozenset()
    """Edits that were not worth a check."""
    suspects: Sequence[Offer] = ()
    """Edits of which at least one loses the bug."""
    records: Mapping[str, Record] = {}


class _Attempt(NamedTuple):
    batch: Sequence[Offer]
    variant: Variant
    before: _Findings


class Search:
    """With `charge_to`, all checks count for that name, and not for the passes."""

    def __init__(
        self,
        referee: ReductionProblem,
        bench: Workbench,
        to_variant: Callable[[Module], Variant | None],
        most_checks: float = math.inf,
        charge_to: str | None = None,
    ) -> None:
        self._referee = referee
        self._bench = bench
        self._to_variant = to_variant
        self._last_check = self._checks() + most_checks
        self._charge_to = charge_to
        self._findings = self._if_all_refused = _Findings()

    def run(self, passes: Sequence[Pass], all_at_once: bool = False) -> bool:
        """Try the edits of these passes until none is left. Returns whether any was a gain."""
        start, errors = self._referee.best, len(self._bench.errors)
        self._findings = self._findings._replace(futile=frozenset())
        while self._advance(passes, all_at_once):
            all_at_once = False
        self._referee.errors += len(self._bench.errors) - errors
        return self._referee.best is not start

    def _advance(self, passes: Sequence[Pass], all_at_once: bool) -> bool:
        """Go on to the next gain, if there is one."""
        if self._checks() >= self._last_check:
            return False
        for name, group in groupby(self._attempts(passes, all_at_once), self._pass_of):
            self._referee.begin(name)
            if attempt := self._first_interesting(group):
                self._adopt(attempt)
                return True
            if self._checks() >= self._last_check:
                return False
        self._findings = self._if_all_refused
        return False

    def _first_interesting(self, attempts: Iterator[_Attempt]) -> _Attempt | None:
        """A candidate whose answer is known costs nothing, so the allowance is reckoned anew."""
        while (left := self._last_check - self._checks()) > 0:
            drawn: list[_Attempt] = []
            allowed = attempts if left == math.inf else islice(attempts, int(left))
            if found := self._referee.first_interesting(_variants(allowed, drawn)):
                return drawn[found[0]]
            if len(drawn) < left:
                break
        return None

    def _pass_of(self, attempt: _Attempt) -> str:
        return odds.main_pass(attempt.batch) if self._charge_to is None else self._charge_to

    def _adopt(self, attempt: _Attempt) -> None:
        bench, (batch, _, before) = self._bench, attempt
        bench.adopt([offer.edit for offer in batch])
        self._findings = before._replace(
            needed={i: why for i, why in before.needed.items() if bench.still_needs(i, why)},
            suspects=[s for s in before.suspects[len(batch) :] if bench.has(s.edit.subject)],
            records=odds.recorded(before.records, batch, refusals=0),
        )

    def _attempts(self, passes: Sequence[Pass], all_at_once: bool) -> Iterator[_Attempt]:
        """All that would be tried if every answer were "no"."""
        findings = self._findings
        offers: list[Offer] | None = None
        while True:
            if len(findings.suspects) == 1:
                findings, offers = self._blame(findings, findings.suspects[0]), None
            if findings.suspects:
                batch = odds.first_half(findings.suspects)
            else:
                offers = self._offers(passes, findings) if offers is None else offers
                fresh = (offer for offer in offers if offer.edit.key not in findings.futile)
                batch = list(fresh) if all_at_once else odds.opening(fresh)
            if not batch:
                break
            if variant := self._build(batch, findings):
                yield _Attempt(batch, variant, findings)
                findings, all_at_once = findings._replace(suspects=batch), False
            else:
                findings = self._set_aside(batch, findings)
        self._if_all_refused = findings

    def _offers(self, passes: Sequence[Pass], findings: _Findings) -> list[Offer]:
        offers = []
        for each in passes:
            correction = findings.records.get(each.name, Record()).correction
            offers += [
                Offer(edit, each.name, edit.risk * correction)
                for edit in self._bench.edits(each, findings.needed)
                if not (
                    edit.subject in findings.needed
                    if edit.deletes
                    else edit.key in findings.refused
                )
            ]
        return sorted(offers, key=lambda offer: offer.risk) if len(passes) > 1 else offers

    def _blame(self, findings: _Findings, culprit: Offer) -> _Findings:
        edit, records = culprit.edit, odds.recorded(findings.records, [culprit], refusals=1)
        findings = findings._replace(suspects=(), records=records)
        if edit.deletes:
            purpose = self._bench.purpose(edit.subject)
            return findings._replace(needed={**findings.needed, edit.subject: purpose})
        return findings._replace(refused=findings.refused | {edit.key})

    def _build(self, batch: Sequence[Offer], findings: _Findings) -> Variant | None:
        module = self._bench.build([offer.edit for offer in batch], findings.needed)
        variant = self._to_variant(module) if module else None
        return variant if variant and variant.size < self._referee.best.size else None

    def _set_aside(self, batch: Sequence[Offer], findings: _Findings) -> _Findings:
        """Find an edit that makes a batch not worth a check. That costs none."""
        good, bad = 0, len(batch)
        while bad - good > 1:
            middle = (good + bad) // 2
            if self._build(batch[:middle], findings):
                good = middle
            else:
                bad = middle
        return findings._replace(
            futile=findings.futile | {batch[good].edit.key},
            suspects=[each for each in findings.suspects if each is not batch[good]],
        )

    def _checks(self) -> int:
        return sum(record.checks for record in self._referee.passes.values())


def _variants(attempts: Iterator[_Attempt], drawn: list[_Attempt]) -> Iterator[Variant]:
    for attempt in attempts:
        drawn.append(attempt)
        yield attempt.variant
