"""Learning what a target lacks, from the programs that it declines and those that it accepts.

A name is first suspected, and then judged only by later programs. Those that raised the suspicion
would prove nothing, since some name is common to any few programs.
"""

import math
import re
from collections import Counter, deque
from collections.abc import Callable, Collection
from typing import NamedTuple

import attrs

from spirv_ir.grammar import ENUMS

_LEAST_DECLINES, _DECLINES_IF_STATED = 4, 2
_MOST_CHANCE = 0.002
"""Of as many declines in a row, if the name had nothing to do with them."""
_REMEMBERED = 300
_MOST_SEARCHES = 4
_PROGRAMS_BETWEEN_RETRIES = 200
_BROADEST_FIRST = ("ExecutionModel", "Capability", "StorageClass")
_KIND = r"(?:(?:capability|instruction|opcode|storage class|stage|execution model|shaders?)\W+)?"
_UNSUPPORTED = "unsupported|unimplemented|not (?:support|implement)(?:ed)?"
_STATEMENT = (
    rf"(?:{_UNSUPPORTED}|lacks)\W+{_KIND}NAME\b(?! (?:with|of|on|for|in)\b)"
    rf"|\bNAME\W+{_KIND}(?:is |are )?(?:{_UNSUPPORTED})\W*$"
)
"""A message that is about all uses of a name, and not some."""


@attrs.define
class Support:
    """What is known of one build of a target. The names are those of `names_in`."""

    target: str
    fingerprint: str
    accepted: Counter[str] = attrs.Factory(Counter)
    """How many programs with each name it has accepted."""
    lacks: dict[str, str] = attrs.Factory(dict)
    """What it said of each name that it lacks."""


class Wanted(NamedTuple):
    """So many programs with this name would help to judge it."""

    name: str
    programs: int


class _Answer(NamedTuple):
    names: frozenset[str]
    decline: str | None
    source: object
    """It is equal for variants of one shader, which are no separate evidence."""


@attrs.define
class _Suspicion:
    name: str
    decline: str
    is_stated: bool
    """Whether the message says that just this name is unsupported."""
    declined: dict[object, frozenset[str]] = attrs.Factory(dict)
    """The names of each later program that was declined, by its source."""
    searches: int = 0


class LackLearner:
    def __init__(
        self,
        support: Support,
        can_do_without: Callable[[Collection[str]], bool],
        say: Callable[[str], None],
    ) -> None:
        self.support = support
        self._can_do_without, self._say = can_do_without, say
        self._answers = deque[_Answer](maxlen=_REMEMBERED)
        self._suspicions: list[_Suspicion] = []
        self._needed: set[str] = set()
        self._since_retry = self._retries = 0

    @property
    def explained(self) -> set[str]:
        """The declines that are, or may prove to be, about a lack."""
        return {*self.support.lacks.values(), *(each.decline for each in self._suspicions)}

    @property
    def stated(self) -> set[str]:
        """The declines that say no more than that the target lacks something."""
        lacks = self.support.lacks.items()
        return {reason for name, reason in lacks if _is_in(reason, name, _STATEMENT)}

    def note_accepted(self, names: frozenset[str]) -> None:
        self._answers.append(_Answer(names, None, None))
        self._since_retry += 1
        self.support.accepted.update(names)
        self._suspicions = [each for each in self._suspicions if each.name not in names]
        for name in sorted(names & self.support.lacks.keys()):
            del self.support.lacks[name]
            self._say(f"{self.support.target} accepts {name} after all.")

    def note_declined(self, names: frozenset[str], decline: str, source: object) -> None:
        if not names.isdisjoint(self.support.lacks):
            return
        self._answers.append(answer := _Answer(names, decline, source))
        fitting = [s for s in self._suspicions if s.decline == decline and s.name in names]
        for suspicion in fitting:
            suspicion.declined[source] = names
        if proven := next(filter(self._is_proven, fitting), None):
            self.add_lack(proven.name, decline)
        elif not fitting and (name := self._suspect_in(answer)):
            self._suspicions.append(_Suspicion(name, decline, _is_in(decline, name, _STATEMENT)))

    def add_lack(self, name: str, reason: str) -> None:
        support = self.support
        if name in support.lacks or name in self._needed:
            return
        self._suspicions = [each for each in self._suspicions if each.name != name]
        if not self._can_do_without([*support.lacks, name]):
            self._needed.add(name)
            return
        support.lacks[name] = reason
        for suspicion in self._suspicions:  # What this lack explains says nothing of other names.
            suspicion.declined = {k: v for k, v in suspicion.declined.items() if name not in v}
        others = (each for each in self._answers if name not in each.names)
        self._answers = deque(others, _REMEMBERED)
        self._say(f"{support.target} lacks {name}, so it is left out from now on: {reason}")

    def take_wanted(self) -> Wanted | None:
        """A suspected name or, now and then, a lack, since that may have been bad luck."""
        if self.support.lacks and self._since_retry >= _PROGRAMS_BETWEEN_RETRIES:
            self._since_retry, self._retries = 0, self._retries + 1
            return Wanted(list(self.support.lacks)[self._retries % len(self.support.lacks)], 1)
        unsettled = (each for each in self._suspicions if each.searches < _MOST_SEARCHES)
        if not (
            suspicion := min(unsettled, key=lambda s: (not s.is_stated, s.searches), default=None)
        ):
            return None
        suspicion.searches += 1
        if suspicion.is_stated:
            return Wanted(suspicion.name, _DECLINES_IF_STATED - len(suspicion.declined))
        is_first = suspicion.searches == 1  # One program often clears a name.
        return Wanted(suspicion.name, 2 if is_first else _LEAST_DECLINES - 1)

    def _suspect_in(self, answer: _Answer) -> str | None:
        """A name that the message has, or else the one that most such declines share."""
        alike = {a.source: a.names for a in self._answers if a.decline == answer.decline}
        counts = Counter(name for names in alike.values() for name in names)
        message = answer.decline or ""

        def rank(name: str) -> tuple[object, ...]:
            kinds = [name not in ENUMS[kind].numbers for kind in _BROADEST_FIRST]
            return not _is_in(message, name), -counts[name], kinds, name

        unproven = answer.names - self.support.accepted.keys() - self._needed
        suspects = (name for name in unproven if counts[name] > 1 or _is_in(message, name))
        return min(suspects, key=rank, default=None)

    def _is_proven(self, suspicion: _Suspicion) -> bool:
        """Whether programs without the name get that decline too seldom to explain its own."""
        if suspicion.is_stated:
            return len(suspicion.declined) >= _DECLINES_IF_STATED
        others = Counter(a.decline for a in self._answers if suspicion.name not in a.names)
        declined, accepted = others[suspicion.decline], others[None]
        count = len(suspicion.declined)
        # Laplace's rule of succession, which allows for there being few others.
        chance = math.prod((declined + n + 1) / (declined + accepted + n + 2) for n in range(count))
        return accepted > 0 and count >= _LEAST_DECLINES and chance < _MOST_CHANCE


def _is_in(message: str, name: str, pattern: str = r"\bNAME\b") -> bool:
    """A message may leave out an opcode's prefix, and a signature has N for some numbers."""
    word = re.sub(r"\d+", r"(?:\g<0>|N)", re.sub(r"^Op(?=[A-Z])", "(?:Op)?", name))
    return re.search(pattern.replace("NAME", word), message, re.IGNORECASE) is not None
