"""Sorting results into groups that are probably one bug each, and that last from run to run."""

import hashlib
import json
import signal
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import islice, product
from typing import NamedTuple

import attrs

from spirv_reducer.groups.entry import EITHER, CaseState, Cause, Entry, Reduced
from spirv_reducer.groups.operations import structural, telling
from spirv_reducer.signatures.signature import HANG, WRONG_OUTPUTS
from spirv_reducer.signatures.site import Site, differ, is_silent_crash
from spirv_reducer.targets.tool import is_about_meaning, is_about_output

Member = tuple[Entry, Reduced]
_ID_DIGITS = 6
_MOST_CAUSE_KEYS = 16
_NARROW = {"8-bit": "16-bit"}  # A compiler widens both to its registers in one place.


class GroupState(StrEnum):
    """Whether a group's bug is still there."""

    OPEN = "open"
    FIXED = "fixed"
    BACK = "back"
    """It was fixed, and has failed since."""


class _Key(NamedTuple):
    """What all the members of a group share."""

    signature: str | None
    own_check: str | None
    module_digest: str | None = None
    is_bare: bool = False
    is_telling: bool = False
    """Supporting kinds and operations are in most results, so having them proves nothing."""
    structure: tuple[str, ...] = ()


@attrs.define
class Group:
    id: str
    signature: str | None
    kinds: list[str]
    """The kinds of step that its first case has left, if the group is based on those."""
    operations: list[str]
    """The same for the operations of a bare module."""
    members: list[Member]
    """The one to file comes first."""
    target: str | None = None
    site: Site | None = None
    option: str | None = None
    """The tool's option that is to blame, where the failure alone does not tell the fault."""
    cause: Cause | None = None
    """That of its first case."""
    distinction: str = ""
    """What its title needs in order to differ from those of the folder's other groups."""

    @property
    def title(self) -> str:
        first = self.members[0][0]
        failure = self.signature or "failure"
        if blamed := self.needs or self.kinds or self.operations:
            failure += f" with {', '.join(blamed)}"
        elif not self.signature:
            return f"{failure} of {first.name}"
        if first.own_check and not _is_specific(self.signature):
            failure += f", by the check of {first.name}"
        return failure + f" after {self.option}" * bool(self.option) + self.distinction

    @property
    def needs(self) -> list[str]:
        """What its failure needs, if the group is based on that."""
        return self.cause.needs if self.cause and _names_fault(self.cause, self.signature) else []

    @property
    def signatures(self) -> set[str | None]:
        """All the ways in which its fault has shown."""
        return {result.signature for _, result in self.members}

    @property
    def times_seen(self) -> int:
        return sum(1 + entry.repeats for entry, _ in self.members)

    def admits(self, target: str | None, site: Site | None, is_member: bool = False) -> bool:
        """Whether a failure of this target at this site may be its bug, as far as those are known.

        A member stays when it has its site from another build than the group has.
        """
        if target and self.target and target != self.target:
            return False
        return not differ(site, self.site) if is_member else site in (None, self.site)


def grouped(entries: Iterable[Entry], earlier: Sequence[Group] = ()) -> list[Group]:
    """Larger groups first. A result that says too little about its bug is in none.

    A case joins the group that it fits best, and otherwise starts one. The `earlier` groups keep
    their ids, their cases and the case to file, for as long as those fit them.
    """
    homes = {entry.name: group.id for group in earlier for entry, _ in group.members}
    to_file = {group.members[0][0].name: group.id for group in earlier}
    taken = {group.id for group in earlier}
    lasting = frozenset(taken)
    members = [each for each in _members(entries) if _can_be_grouped(each, each[0].name in homes)]
    members.sort(key=_by_simplicity)
    results = {entry.name: result for entry, result in members}
    groups: list[Group] = []
    by_key: defaultdict[_Key, list[Group]] = defaultdict(list)
    by_needs: defaultdict[tuple[str, ...], list[Group]] = defaultdict(list)

    def add(group: Group, first: Member) -> Group:
        groups.append(group)
        taken.add(group.id)
        by_key[_key(first)].append(group)
        for each in _cause_keys(first[0], group.cause):
            by_needs[each].append(group)
        return group

    for group in earlier:
        add(*_emptied(group, results))
    for member in members:
        entry, result = member
        key, cause, home = _key(member), result.cause, homes.get(entry.name)
        alike = (group for each in _cause_keys(entry, cause) for group in by_needs[each])
        fitting = [group for group in alike if _has_same_fault(result, group)]
        fitting += (group for group in by_key[key] if _fits(member, group, group.id in lasting))
        if cause and result.signature:  # Earlier releases grouped undefined outputs by signature.
            fitting += (each for each in by_key[_Key(*key[:2])] if each.cause is None)
        fitting = [group for group in fitting if _is_open_to(group, result, home)]
        if cause and not fitting:
            near = [g for g in groups if _is_near(member, g) and _is_open_to(g, result, home)]
            # It could be either of two faults, unless it already belongs to one.
            fitting = near if len(near) == 1 else [group for group in near if group.id == home]
        chosen = min(fitting, key=lambda group: group.id != home, default=None)
        chosen = chosen or add(new_group(member, taken), member)
        chosen.members.append(member)
        chosen.option = chosen.option or _blamed_option(result)
        if _signature_names_bug(member) and not any(each is chosen for each in by_key[key]):
            by_key[key].append(chosen)
    filled = [group for group in groups if group.members]
    for group in filled:
        group.members.sort(
            key=lambda m: (m[0].state is not CaseState.REDUCED, to_file.get(m[0].name) != group.id)
        )
    _distinguish(filled)
    return sorted(filled, key=lambda group: (-len(group.members), group.members[0][0].name))


def new_group(first: Member, taken: set[str]) -> Group:
    """An empty group for the likes of `first`. Its id is the same in any folder, unless taken."""
    key, blamed, result = _key(first), _blamed(first), first[1]
    is_by_cause = result.cause and not _signature_names_bug(first)
    digest = json.dumps(
        [key[:2], result.cause.needs] if result.cause and is_by_cause else [key, blamed]
    )
    while (digest := hashlib.sha256(digest.encode()).hexdigest())[:_ID_DIGITS] in taken:
        pass
    kinds, operations = ([], blamed) if key.is_bare else (blamed, [])
    if result.cause:  # A hunt looks for these in its programs, and the others are there by chance.
        operations = [each for each in operations if each in result.cause.needs] or operations
    group = Group(digest[:_ID_DIGITS], key.signature, kinds, operations, [])
    return attrs.evolve(group, target=result.target, site=result.site, cause=result.cause)


def _emptied(group: Group, results: Mapping[str, Reduced]) -> tuple[Group, Member]:
    """An earlier group without members, and its first case, of which more may be known by now."""
    entry, then = group.members[0]
    group = attrs.evolve(group, members=[], target=then.target, site=then.site, distinction="")
    group.option, group.cause = _blamed_option(results.get(entry.name, then)), then.cause
    now = results.get(entry.name)
    if now and now.signature == then.signature and group.admits(now.target, now.site, True):
        group.target, group.site = now.target or then.target, now.site or then.site
        if now.cause and (then.cause is None or now.module_digest == then.module_digest):
            group.cause, then = now.cause, now
    return group, (entry, then)


def _distinguish(groups: Sequence[Group]) -> None:
    if len({group.target for group in groups} - {None}) > 1:
        for group in groups:
            group.distinction = f" ({group.target})" if group.target else ""
    titles = Counter(group.title for group in groups)
    for group in groups:
        if group.site and titles[group.title] > 1:
            group.distinction = f" at {group.site}{group.distinction}"


def _members(entries: Iterable[Entry]) -> Iterable[Member]:
    return ((entry, entry.result) for entry in entries if entry.result)


def _can_be_grouped(member: Member, has_group: bool) -> bool:
    """Most of what an unfinished case has left is innocent."""
    entry, result = member
    awaits_cause = bool(result.operations) and is_about_meaning(result.signature or "")
    is_placed = _signature_names_bug(member) and (has_group or not awaits_cause)
    return is_placed or entry.state is CaseState.REDUCED


def _signature_names_bug(member: Member) -> bool:
    entry, result = member
    is_named = bool(result.signature) or entry.check_names_bug
    is_of_run = result.cause is not None and is_about_meaning(result.signature or "")
    return is_named and not is_of_run and result.signature not in WRONG_OUTPUTS


def _key(member: Member) -> _Key:
    entry, result = member
    key = _Key(result.signature, None if _is_specific(result.signature) else entry.own_check)
    if _signature_names_bug(member):
        return key
    if result.kinds:
        return key._replace(is_telling=bool(result.telling_kinds))
    if result.operations:
        is_telling, structure = bool(telling(result.operations)), structural(result.operations)
        return key._replace(is_bare=True, is_telling=is_telling, structure=structure)
    return key._replace(module_digest=result.module_digest)


def _is_specific(signature: str | None) -> bool:
    """Whether it outweighs two scripts' being different. A shell says "Aborted" of any abort."""
    return signature not in (None, *WRONG_OUTPUTS, *signal.Signals.__members__)


def _blamed(member: Member) -> list[str]:
    """The kinds, or else the operations, by which a case is grouped."""
    result = member[1]
    if _signature_names_bug(member):
        return []
    if result.kinds:
        return result.telling_kinds or sorted(set(result.kinds))
    return telling(result.operations) or result.operations


def _blamed_option(result: Reduced) -> str | None:
    """The last, since those before it only prepare the module. One crash can come from several."""
    is_of_output = is_about_output(result.signature or "") or result.signature == HANG
    is_unplaced = is_silent_crash(result.signature or "") and result.site is None
    if result.tool_options and (is_of_output or is_unplaced):
        return result.tool_options[-1].partition("=")[0]
    return None


def _blames_same_option(result: Reduced, group: Group) -> bool:
    if len({group.option, _blamed_option(result)} - {None}) < 2:
        return True
    return bool(result.cause and group.cause and {*result.cause.options} & {*group.cause.options})


def _cause_keys(entry: Entry, cause: Cause | None) -> list[tuple[str, ...]]:
    """A need for either of two operations is met by a need for one of them."""
    if cause is None:
        return []
    needs = {_NARROW.get(each, each) for each in cause.needs}
    # Two operations that fail only together tell the fault, and their types vary by chance.
    if len(cured := {each for each in needs if each.split(EITHER)[0] in cause.cures}) > 1:
        needs = cured
    choices = islice(product(*(each.split(EITHER) for each in sorted(needs))), _MOST_CAUSE_KEYS)
    return [(entry.own_check or "", *sorted(each)) for each in choices]


def _names_fault(cause: Cause, signature: str | None) -> bool:
    """Without a cure, a complaint says more about its fault than the module does."""
    return bool(cause.cures) or signature is None or is_about_meaning(signature)


def _has_same_fault(result: Reduced, group: Group) -> bool:
    """For a case and a group with the same needs. Only a cure joins a complaint to another."""
    assert result.cause
    assert group.cause
    if {*result.cause.cures} & {*group.cause.cures}:
        return True
    signatures = {result.signature, group.signature}
    are_of_runs = all(is_about_meaning(each or "") for each in signatures)
    are_alike = len(signatures) == 1 or signatures == set(WRONG_OUTPUTS)
    return are_alike or (are_of_runs and result.cause.is_telling)


def _is_open_to(group: Group, result: Reduced, home: str | None) -> bool:
    is_admitted = group.admits(result.target, result.site, group.id == home)
    return is_admitted and _blames_same_option(result, group)


def _is_near(member: Member, group: Group) -> bool:
    """Whether the cause of a wrong result explains a group's, or is explained by one in it."""
    entry, result = member
    if not (result.cause and group.cause) or _signature_names_bug(member):
        return False
    if not is_about_meaning(group.signature or WRONG_OUTPUTS[0]):
        return False
    if any(other.own_check != entry.own_check for other, _ in group.members):
        return False
    causes = [group.cause, *(each.cause for _, each in group.members if each.cause)]
    return result.cause.explains(group.cause) or any(c.explains(result.cause) for c in causes)


def _fits(member: Member, group: Group, is_earlier: bool) -> bool:
    """For a case and a group with the same key, but perhaps not the same needs."""
    if (cause := member[1].cause) and group.cause:
        are_cured_apart = (
            cause.cures and group.cause.cures and not {*cause.cures} & {*group.cause.cures}
        )
        return _signature_names_bug(member) and not are_cured_apart
    # A simpler case would have started the group, had it come in time.
    blamed, shared = set(_blamed(member)), set(group.kinds or group.operations)
    return shared <= blamed or (is_earlier and blamed <= shared)


def _by_simplicity(member: Member) -> tuple[int, int, int, str]:
    """A wrong result with nothing left by chance comes first, as the better case to file."""
    entry, result = member
    if result.cause and _names_fault(result.cause, result.signature):
        rank = 2 * len(result.cause.untested) + (result.signature not in WRONG_OUTPUTS)
        return -2, rank, result.instructions, entry.name
    if _signature_names_bug(member):
        return -1 if result.site else 0, result.instructions, result.steps or 0, entry.name
    return len(_blamed(member)), result.steps or 0, result.instructions, entry.name
