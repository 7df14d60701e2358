"""A hunt's part of its triage folder: the cases that it keeps, and counts of those it does not."""

import itertools
import shutil

import attrs

from spirv_reducer import results
from spirv_reducer.groups.entry import CaseState, Entry, Reduced
from spirv_reducer.groups.folder import TriageFolder
from spirv_reducer.groups.grouping import Group, GroupState
from spirv_reducer.groups.planning import Found, PlannedCase, plan
from spirv_reducer.groups.reducing import RESULTS
from spirv_reducer.groups.triage_json import HuntTotals
from spirv_reducer.hunting.backlog import Finding
from spirv_reducer.hunting.case_folder import write_case_folder
from spirv_reducer.hunting.confirming import Confirmed
from spirv_reducer.hunting.programs import Program
from spirv_reducer.hunting.request import HuntRequest
from spirv_reducer.hunting.seeded_options import options_for

FOUND = "found"
MOST_CASES_IN_A_GROUP = 3
_MOST_REASONS = 40
_FAILED_REDUCTIONS = (CaseState.BROKEN, CaseState.UNCONFIRMED)
_MOST_FAILED_REDUCTIONS = 20
_FIRST_REDUCTION_SECONDS = 150.0


class Findings:
    def __init__(self, folder: TriageFolder, request: HuntRequest) -> None:
        self.totals = folder.hunt = folder.hunt or HuntTotals()
        self.groups = folder.settle_groups()
        self._folder = folder
        self._request = request

    @property
    def open_groups(self) -> list[Group]:
        return [g for g in self.groups if self._folder.states.get(g.id) is not GroupState.FIXED]

    def count_if_known(self, finding: Finding) -> bool:
        """Count a failure for its group, if it has one that is not thought fixed."""
        if finding.is_wrong_result:
            return False
        alike = (each for each in self.open_groups if finding.signature in each.signatures)
        group = next((each for each in alike if each.admits(finding.target, finding.site)), None)
        if group:
            self._add_repeats(group, 1)
        return group is not None

    def pass_over(self, reason: str, count: int = 1) -> None:
        counts = self.totals.passed_over
        if reason not in counts and len(counts) >= _MOST_REASONS:
            reason = "other reasons"
        counts[reason] = counts.get(reason, 0) + count

    def saved_program(self, finding: Finding) -> Program | None:
        """Raises `UsageError` if its files are damaged."""
        found = self._request.output / FOUND / (finding.name or "")
        return Program.read(found) if finding.name and (found / results.VARIANT).exists() else None

    def keep(self, finding: Finding, confirmed: Confirmed) -> PlannedCase:
        """Save a failure's program, and plan its reduction. Each further one gets twice as long."""
        request, seed = self._request, finding.seed
        name = finding.name = finding.name or self._free_name(seed)
        found = request.output / FOUND / name
        if not (found / results.VARIANT).exists():
            shutil.rmtree(found, ignore_errors=True)
            write_case_folder(found, confirmed.files)
        options = attrs.evolve(
            options_for(request.options_of(finding), seed),
            keep_defined=request.options.keep_defined or confirmed.keeps_defined,
            inputs=(found / results.INPUTS).absolute() if confirmed.needs_inputs else None,
            max_time=_FIRST_REDUCTION_SECONDS * 2**finding.reductions,
        )
        case = plan(Found(name, found / results.VARIANT), request.output, options)
        earlier = self._folder.entries.get(name)
        origin = earlier.origin if earlier else request.command_for(finding)
        entry = attrs.evolve(case.entry, seed=seed, origin=origin)
        self._folder.entries.setdefault(name, entry)
        return case._replace(entry=entry)

    def add(self, entry: Entry, repeats: int) -> tuple[Group, bool] | None:
        """Add a reduced case to its group.

        If the group is new or was thought fixed, this returns it, and whether it is the latter.
        """
        folder, known = self._folder, {group.id for group in self.open_groups}
        earlier = folder.entries[entry.name]
        if earlier.result and not entry.result:  # It was stopped before it could resume.
            entry = earlier
        entry = folder.entries[entry.name] = attrs.evolve(entry, repeats=earlier.repeats + repeats)
        folder.note_failure(entry)
        self.groups = folder.settle_groups()
        group = next((g for g in self.groups if (entry, entry.result) in g.members), None)
        if group is None:
            return None
        if group.id not in known:
            return group, folder.states.get(group.id) is GroupState.BACK
        # The first case of each signature and each cause stays, in case it is another fault.
        forms = [_form(result) for _, result in group.members]
        is_spare = entry.result and forms.count(_form(entry.result)) > 1
        if len(forms) > MOST_CASES_IN_A_GROUP and is_spare and group.members[0][0] != entry:
            self._add_repeats(group, 1 + entry.repeats)
            self._delete(entry.name)
            self.groups = folder.settle_groups()
        return None

    def has_room_for(self, entry: Entry) -> bool:
        """Whether to keep a case. Those whose reductions go wrong have no group to limit them."""
        failed = sum(each.state in _FAILED_REDUCTIONS for each in self._folder.entries.values())
        return entry.state not in _FAILED_REDUCTIONS or failed < _MOST_FAILED_REDUCTIONS

    def forget(self, name: str | None) -> None:
        """Delete a case that does not fail, unless it has a report from when it did."""
        entry = self._folder.entries.get(name or "")
        if entry and entry.result is None:
            self._delete(entry.name)

    def _add_repeats(self, group: Group, count: int) -> None:
        entries, name = self._folder.entries, group.members[0][0].name
        entries[name] = attrs.evolve(entries[name], repeats=entries[name].repeats + count)

    def _delete(self, name: str) -> None:
        del self._folder.entries[name]
        for part in (FOUND, RESULTS):
            shutil.rmtree(self._request.output / part / name, ignore_errors=True)

    def _free_name(self, seed: int) -> str:
        names = (f"seed-{seed}" + f"~{n}" * (n > 1) for n in itertools.count(1))
        return next(
            name
            for name in names
            if name not in self._folder.entries
            and not any((self._request.output / part / name).exists() for part in (FOUND, RESULTS))
        )


def _form(result: Reduced) -> tuple[object, ...]:
    return result.signature, result.cause and result.cause.needs
