"""Sorting results into groups that are probably one bug each."""

import signal
from collections import defaultdict
from collections.abc import Iterable

import attrs

from spirv_reducer.checks.signature import WRONG_OUTPUTS
from spirv_reducer.triage.entry import Entry, Fate, Reduced

Member = tuple[Entry, Reduced]
_Key = tuple[str | None, str | None]  # a signature, and a digest of the cases' own check


@attrs.define
class Group:
    signature: str | None
    kinds: list[str]
    """What every member has left, if the group is based on that and not on its signature."""
    members: list[Member]
    """The one to file comes first."""

    @property
    def title(self) -> str:
        first = self.members[0][0]
        failure = self.signature or "failure"
        if self.kinds:
            failure += f" with {', '.join(self.kinds)}"
        elif not self.signature:
            return f"{failure} of {first.name}"
        if first.own_check and not _is_specific(self.signature):
            failure += f", by the check of {first.name}"
        return failure


def grouped(entries: Iterable[Entry]) -> list[Group]:
    """Larger groups first. A result that says too little about its bug is in none."""
    crashes: defaultdict[_Key, list[Member]] = defaultdict(list)
    others: defaultdict[_Key, list[Member]] = defaultdict(list)
    for entry in entries:
        if (result := entry.result) is None:
            continue
        key = result.signature, None if _is_specific(result.signature) else entry.own_check
        if result.signature not in WRONG_OUTPUTS and (result.signature or entry.check_names_bug):
            crashes[key].append((entry, result))
        elif entry.fate is Fate.REDUCED:  # Most of what an unfinished one has left is innocent.
            others[key].append((entry, result))
    groups = [Group(key[0], [], sorted(each, key=_by_size)) for key, each in crashes.items()]
    for (signature, _), members in others.items():
        groups += _by_kinds(signature, members)
    return sorted(groups, key=lambda group: (-len(group.members), group.members[0][0].name))


def _is_specific(signature: str | None) -> bool:
    """Whether it outweighs two scripts' being different. A shell says "Aborted" of any abort."""
    return signature not in (None, *WRONG_OUTPUTS, *signal.Signals.__members__)


def _by_kinds(signature: str | None, members: list[Member]) -> list[Group]:
    """A case joins the first group all of whose kinds it has, and otherwise starts one."""
    groups: list[Group] = []
    for member in sorted(members, key=_by_simplicity):
        result = member[1]
        group = next((group for group in groups if _belongs(result, group)), None)
        if group:
            group.members.append(member)
        else:
            groups.append(Group(signature, _kinds_to_blame(result), [member]))
    return groups


def _belongs(result: Reduced, group: Group) -> bool:
    first = group.members[0][1]
    if not group.kinds:  # A bare module has nothing to go by.
        return result.module_digest == first.module_digest
    # Supporting kinds are in most results, so having them proves nothing.
    alike = bool(result.telling_kinds) == bool(first.telling_kinds)
    return alike and set(group.kinds) <= set(_kinds_to_blame(result))


def _kinds_to_blame(result: Reduced) -> list[str]:
    return result.telling_kinds or sorted(set(result.kinds))


def _by_size(member: Member) -> tuple[bool, int, int, str]:
    entry, result = member
    return entry.fate is not Fate.REDUCED, result.instructions, result.steps or 0, entry.name


def _by_simplicity(member: Member) -> tuple[int, int, int, str]:
    entry, result = member
    return len(_kinds_to_blame(result)), result.steps or 0, result.instructions, entry.name
