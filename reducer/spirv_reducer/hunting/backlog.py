"""The failures that wait to be confirmed and reduced, and which of them is worth the time."""

from collections import Counter
from collections.abc import Collection, Container, Hashable, Iterable

import attrs
from attrs.validators import matches_re, optional

from spirv_reducer.groups.causes.visible import signs_of
from spirv_reducer.groups.grouping import Group
from spirv_reducer.hunting.compile_times import SlowLimit
from spirv_reducer.signatures.messages import outline
from spirv_reducer.signatures.signature import is_complaint
from spirv_reducer.signatures.site import Site
from spirv_reducer.targets.tool import is_about_meaning

MOST_WRONG_RESULTS = 200
# Reductions may take this many times as long as has been spent on trying programs.
_SHARE_FOR_ALL = 3
# The same for those that find no new group.
_SHARE_IF_UNLIKE_ANY_GROUP = 1.5
_SHARE_OTHERWISE = 0.5
_LARGE, _INSTRUCTIONS_PER_SECOND = 2000, 50
"""A large wrong result waits so long, since a small program may soon show its fault for less."""


@attrs.define(eq=False)
class Finding:
    """A program that has failed, and waits to be confirmed and reduced."""

    seed: int
    signature: str
    operations: list[str]
    """With the other needs that are visible in its program."""
    instructions: int
    repeats: int = 0
    name: str | None = attrs.field(default=None, validator=optional(matches_re(r"seed-[-~\d]+")))
    """The name of its case, once it is confirmed. A folder of this name may be deleted."""
    reductions: int = 0
    """How many of its reductions have run out of time."""
    target: str | None = None
    site: Site | None = None
    device: str | None = None
    """The `--device` that it failed on."""
    without: list[str] = attrs.Factory(list)
    digest: str = ""
    """Of its program, since another release may make another one of its seed."""
    slow_limit: SlowLimit | None = None

    @property
    def key(self) -> Hashable:
        """It is equal for two programs that failed in the same way."""
        return self.signature, self.target, self.site

    @property
    def is_wrong_result(self) -> bool:
        """Whether it is a wrong or undefined result. Only a reduction tells if that is known."""
        return is_about_meaning(self.signature)


class Backlog:
    def __init__(self, failures: Iterable[Finding], targets: Container[str] = ()) -> None:
        """Failures of other `targets` stay as they are, for a later hunt on theirs."""
        self.failures = list(failures)
        """All that are not yet settled."""
        self.seconds_trying = 0.0
        self.seconds_reducing = 0.0
        self.seconds_wasted = 0.0
        self.dismissals = Counter[Hashable]()
        self.postponed: Container[str] = ()
        """Signatures that wait for the last chance."""
        self._waiting = [f for f in self.failures if f.target is None or f.target in targets]
        self._taken = Counter[bool]()
        self._known: list[tuple[list[frozenset[str]], Group]] = []
        self._outlines: set[tuple[str, str | None]] = set()

    def learn(self, groups: Collection[Group]) -> None:
        self._known = [(_signs(group), group) for group in groups if group.operations]
        self._outlines = {
            (outline(each), group.target)
            for group in groups
            for each in group.signatures
            if each and is_complaint(each)
        }

    def groups_matched(self, finding: Finding) -> int:
        """How many known wrong results of its target need nothing that a program lacks."""
        present = set(finding.operations)
        matched = (g for signs, g in self._known if not any(map(present.isdisjoint, signs)))
        return sum(group.times_seen for group in matched if group.admits(finding.target, None))

    def add(self, finding: Finding) -> bool:
        """Returns whether its like was here already. Of those, the smallest program stays."""
        same = next((f for f in self.failures if f.key == finding.key), None)
        if same and not finding.is_wrong_result:
            same.repeats += 1
            is_untouched = same in self._waiting and same.name is None
            if is_untouched and finding.instructions < same.instructions:
                finding.repeats = same.repeats
                for listed in (self.failures, self._waiting):
                    listed[listed.index(same)] = finding
            return True
        self.failures.append(finding)
        self._waiting.append(finding)
        spare = [each for each in self._waiting if each.is_wrong_result and each.name is None]
        if len(spare) > MOST_WRONG_RESULTS:
            self.remove(max(spare, key=self._rank))
        return False

    def take(self, is_last_chance: bool) -> Finding | None:
        """The most promising failure, unless the time is better spent on more programs."""
        if self.seconds_reducing > _SHARE_FOR_ALL * self.seconds_trying and not is_last_chance:
            return None
        worthwhile = (each for each in self._waiting if self._is_worthwhile(each, is_last_chance))
        if best := min(worthwhile, key=self._rank, default=None):
            self._waiting.remove(best)
            self._taken[best.is_wrong_result] += 1
        return best

    def put_back(self, finding: Finding) -> None:
        self._waiting.append(finding)

    def remove(self, finding: Finding) -> None:
        self.failures.remove(finding)
        if finding in self._waiting:
            self._waiting.remove(finding)

    def _is_worthwhile(self, finding: Finding, is_last_chance: bool) -> bool:
        can_wait = finding.signature in self.postponed or self._is_large_and_early(finding)
        if can_wait and not is_last_chance:
            return False
        if self._is_doubtful(finding) or (self._is_familiar(finding) and not is_last_chance):
            return self.seconds_wasted <= _SHARE_OTHERWISE * self.seconds_trying
        if is_last_chance or not finding.is_wrong_result:
            return True
        return self.seconds_wasted <= _SHARE_IF_UNLIKE_ANY_GROUP * self.seconds_trying

    def _is_large_and_early(self, finding: Finding) -> bool:
        seconds = (finding.instructions - _LARGE) / _INSTRUCTIONS_PER_SECOND
        return finding.is_wrong_result and self.seconds_trying < seconds

    def _is_familiar(self, finding: Finding) -> bool:
        """Whether a known complaint differs from it only in a type, a name or an opcode."""
        is_alike = (outline(finding.signature), finding.target) in self._outlines
        return is_alike and not finding.is_wrong_result

    def _is_doubtful(self, finding: Finding) -> bool:
        if finding.is_wrong_result:
            return bool(finding.reductions or self.groups_matched(finding))
        return bool(finding.reductions or self.dismissals[finding.key])

    def _rank(self, finding: Finding) -> tuple[bool, int, bool, int, int]:
        """Wrong results and other failures take turns. Small programs are quick to reduce."""
        return (
            self._is_doubtful(finding) or self._is_familiar(finding),
            self._taken[finding.is_wrong_result],
            finding.name is None,
            self.groups_matched(finding) if finding.is_wrong_result else 0,
            finding.instructions,
        )


def _signs(group: Group) -> list[frozenset[str]]:
    return signs_of(group.needs) or [frozenset([each]) for each in group.operations]
