"""Sorting results into groups that are probably one bug each."""

from collections import defaultdict
from collections.abc import Iterable

import attrs

from spirv_reducer.oracle.signature import WRONG_OUTPUTS
from spirv_reducer.triage.entry import Entry, Fate, Reduced

Member = tuple[Entry, Reduced]


@attrs.define
class Group:
    signature: str | None
    kinds: list[str]
    """What every member has left, if the group rests on that and not on its signature."""
    members: list[Member]
    """The one to file comes first."""

    @property
    def title(self) -> str:
        if self.kinds:
            return f"{self.signature or 'failure'} with {', '.join(self.kinds)}"
        return self.signature or f"failure of {self.members[0][0].name}"


def grouped(entries: Iterable[Entry]) -> list[Group]:
    """Larger groups first. A result that says too little about its bug is in none."""
    by_signature: defaultdict[str, list[Member]] = defaultdict(list)
    by_check: defaultdict[tuple[str | None, str | None], list[Member]] = defaultdict(list)
    for entry in entries:
        if (result := entry.result) is None:
            continue
        if result.signature and result.signature not in WRONG_OUTPUTS:
            by_signature[result.signature].append((entry, result))
        elif entry.fate is Fate.REDUCED:  # Most of what an unfinished one has left is innocent.
            by_check[result.signature, entry.own_check].append((entry, result))
    groups = [Group(key, [], sorted(each, key=_by_size)) for key, each in by_signature.items()]
    for (signature, _), members in by_check.items():
        groups += _by_kinds(signature, members)
    return sorted(groups, key=lambda group: (-len(group.members), group.members[0][0].name))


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
