"""Finding the edits that the bug survives, in few checks.

A check tells most when either answer is as likely. So edits are tried in batches whose risks
add up to even odds, and a batch that loses the bug is halved until one edit is to blame.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from spirv_ir import Instruction, Module
from spirv_reducer.module.edit import Edit, Pass
from spirv_reducer.module.workbench import Workbench
from spirv_reducer.referee import Referee
from spirv_reducer.variant import Variant

EVEN_ODDS = math.log(2)


class _Entry(NamedTuple):
    edit: Edit
    pass_name: str


class _Findings(NamedTuple):
    """What the answers so far have shown. Never changed, since workers guess ahead."""

    refused: frozenset[Hashable] = frozenset()
    futile: frozenset[Hashable] = frozenset()
    """Edits that were not worth a check."""
    needed: tuple[tuple[Instruction, bool], ...] = ()
    """Each with whether its result had a use at the time."""
    suspects: Sequence[_Entry] = ()
    """Edits of which at least one loses the bug."""
    errors: int = 0


class _Attempt(NamedTuple):
    batch: Sequence[_Entry]
    variant: Variant
    if_yes: _Findings


class Search:
    def __init__(
        self,
        referee: Referee,
        bench: Workbench,
        to_variant: Callable[[Module], Variant | None],
        most_checks: float = math.inf,
    ) -> None:
        self._referee = referee
        self._bench = bench
        self._to_variant = to_variant
        self._last_check = self._checks() + most_checks
        self._findings = _Findings()

    def run(self, passes: Sequence[Pass], charge_to: str = "") -> bool:
        """Try the edits of these passes until none is left. Returns whether any was a gain."""
        start = self._referee.best
        self._findings = self._findings._replace(futile=frozenset())
        while self._advance(passes, charge_to):
            pass
        return self._referee.best is not start

    def try_all(self, bold: Pass, charge_to: str) -> None:
        """Try all the edits of a pass at once, whatever their risk."""
        batch = self._list([bold], self._findings)
        if self._checks() < self._last_check and (variant := self._build(batch, self._findings)):
            self._referee.begin(charge_to)
            if self._referee.first_interesting([variant]):
                self._bench.adopt([entry.edit for entry in batch])
            else:
                self._findings = self._findings._replace(suspects=batch)

    def _advance(self, passes: Sequence[Pass], charge_to: str) -> bool:
        """Go on to the next gain, if there is one."""
        ending: list[_Findings] = []
        attempts = self._attempts(passes, ending)
        for name, group in groupby(attempts, lambda each: charge_to or _main_pass(each.batch)):
            self._referee.begin(name)
            drawn: list[_Attempt] = []
            # A candidate may turn out to be known, but that must not depend on who drew ahead.
            left = self._last_check - self._checks()
            if left <= 0:
                return False
            if found := self._referee.first_interesting(_variants(group, drawn, left)):
                attempt = drawn[found[0]]
                self._bench.adopt([entry.edit for entry in attempt.batch])
                self._conclude(attempt.if_yes)
                return True
        if ending:
            self._conclude(ending[0])
        return False

    def _conclude(self, findings: _Findings) -> None:
        self._referee.errors += findings.errors
        bench = self._bench
        needed = tuple(each for each in findings.needed if bench.still_needs(*each))
        released = {each for each, _ in findings.needed} - {each for each, _ in needed}
        self._findings = findings._replace(
            errors=0,
            needed=needed,
            refused=findings.refused - released,
            suspects=[each for each in findings.suspects if bench.has(each.edit.subject)],
        )

    def _attempts(self, passes: Sequence[Pass], ending: list[_Findings]) -> Iterator[_Attempt]:
        """All that would be tried if every answer were "no"."""
        findings = self._findings
        entries: list[_Entry] | None = None
        while True:
            if len(findings.suspects) == 1:
                findings = self._blame(findings, findings.suspects[0].edit)
                entries = None
            if suspects := findings.suspects:
                batch = suspects[: _half(suspects)]
            else:
                entries = self._list(passes, findings) if entries is None else entries
                batch = _opening([e for e in entries if e.edit.key not in findings.futile])
            if not batch:
                break
            if variant := self._build(batch, findings):
                yield _Attempt(batch, variant, findings._replace(suspects=suspects[len(batch) :]))
                findings = findings._replace(suspects=batch)
            else:
                findings = self._set_aside(batch, findings)
        ending.append(findings)

    def _list(self, passes: Sequence[Pass], findings: _Findings) -> list[_Entry]:
        entries = []
        for each in passes:
            edits = self._bench.edits(each, dict(findings.needed))
            entries += [_Entry(e, each.name) for e in edits if _name(e) not in findings.refused]
        return sorted(entries, key=lambda entry: entry.edit.risk) if len(passes) > 1 else entries

    def _blame(self, findings: _Findings, edit: Edit) -> _Findings:
        needed = findings.needed
        if edit.deletes:
            needed += ((edit.subject, self._bench.is_used(edit.subject)),)
        return findings._replace(
            refused=findings.refused | {_name(edit)}, needed=needed, suspects=()
        )

    def _build(self, batch: Sequence[_Entry], findings: _Findings) -> Variant | None:
        module = self._bench.build([entry.edit for entry in batch], dict(findings.needed))
        variant = self._to_variant(module) if module else None
        return variant if variant and variant.size < self._referee.best.size else None

    def _set_aside(self, batch: Sequence[_Entry], findings: _Findings) -> _Findings:
        """Find an edit that makes a batch not worth a check. That costs none."""
        good, bad = 0, len(batch)
        while bad - good > 1:
            middle = (good + bad) // 2
            if self._build(batch[:middle], findings):
                good = middle
            else:
                bad = middle
        culprit = batch[good]
        return findings._replace(
            futile=findings.futile | {culprit.edit.key},
            suspects=[each for each in findings.suspects if each is not culprit],
            errors=findings.errors + self._bench.breaks([e.edit for e in batch[:bad]]),
        )

    def _checks(self) -> int:
        return sum(record.checks for record in self._referee.passes.values())


def _name(edit: Edit) -> Hashable:
    return edit.subject if edit.deletes else edit.key


def _variants(
    attempts: Iterator[_Attempt], drawn: list[_Attempt], most: float
) -> Iterator[Variant]:
    while len(drawn) < most and (attempt := next(attempts, None)):
        drawn.append(attempt)
        yield attempt.variant


def _main_pass(batch: Sequence[_Entry]) -> str:
    """A check of several passes' edits is charged to the one with most at stake."""
    risks: Counter[str] = Counter()
    for edit, name in batch:
        risks[name] += edit.risk  # type: ignore[assignment]
    return max(risks, key=risks.__getitem__)


def _opening(entries: Sequence[_Entry]) -> list[_Entry]:
    """The first edits, up to even odds."""
    batch: list[_Entry] = []
    total = 0.0
    for entry in entries:
        if batch and total + entry.edit.risk / 2 > EVEN_ODDS:
            break
        batch.append(entry)
        total += entry.edit.risk
    return batch


def _half(suspects: Sequence[_Entry]) -> int:
    """How many of the suspects it takes for even odds that the first culprit is among them."""
    chances = [-math.expm1(-total) for total in accumulate(e.edit.risk for e in suspects)]
    target = chances[-1] / 2
    count = bisect_left(chances, target)
    if count == 0 or chances[count] - target < target - chances[count - 1]:
        count += 1
    return min(count, len(suspects) - 1)
