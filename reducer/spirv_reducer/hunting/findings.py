"""A hunt's part of its triage folder: the cases that it keeps, and counts of those it does not."""

import itertools
import shutil

import attrs

from spirv_reducer import results
from spirv_reducer.checks.signature import WRONG_OUTPUTS
from spirv_reducer.checks.template import with_seed
from spirv_reducer.hunting.backlog import Failure
from spirv_reducer.hunting.case_folder import write_case_folder
from spirv_reducer.hunting.confirming import Confirmed
from spirv_reducer.hunting.request import HuntRequest
from spirv_reducer.triage.discovery import Found
from spirv_reducer.triage.entry import Entry, Fate
from spirv_reducer.triage.folder import TriageFolder
from spirv_reducer.triage.grouping import Group, Standing
from spirv_reducer.triage.job import RESULTS, Job
from spirv_reducer.triage.planning import Request, plan
from spirv_reducer.triage.triage_json import HuntTotals

FOUND = "found"
MOST_CASES_IN_A_GROUP = 3
_MOST_REASONS = 40
_FAILED_REDUCTIONS = (Fate.BROKEN, Fate.UNCONFIRMED)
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
        return [g for g in self.groups if self._folder.standings.get(g.id) is not Standing.FIXED]

    def count_if_known(self, signature: str) -> bool:
        """A group that was fixed is not known: if it is back, it needs a case that fails now."""
        if signature in WRONG_OUTPUTS:
            return False
        group = next((each for each in self.open_groups if each.signature == signature), None)
        if group:
            self._add_repeats(group, 1)
        return group is not None

    def pass_over(self, reason: str, count: int = 1) -> None:
        counts = self.totals.passed_over
        if reason not in counts and len(counts) >= _MOST_REASONS:
            reason = "other reasons"
        counts[reason] = counts.get(reason, 0) + count

    def keep(self, failure: Failure, confirmed: Confirmed) -> Job:
        """Save a failure's program, and plan its reduction. Each further one gets twice as long."""
        request, seed = self._request, failure.seed
        name = failure.name = failure.name or self._free_name(seed)
        found = request.output / FOUND / name
        shutil.rmtree(found, ignore_errors=True)
        write_case_folder(found, confirmed.files)
        choice, flags = request.choice, [with_seed(word, seed) for word in request.flags]
        if confirmed.keeps_defined and not choice.keep_defined:
            choice, flags = attrs.evolve(choice, keep_defined=True), [*flags, "--keep-defined"]
        seconds = _FIRST_REDUCTION_SECONDS * 2**failure.reductions
        settings = attrs.evolve(request.options.settings, jobs=1, max_time=seconds)
        triage = Request(
            root=found.parent,
            output=request.output,
            choice=attrs.evolve(choice, seed=seed),
            options=attrs.evolve(request.options, settings=settings),
            flags=tuple(flags),
        )
        job = plan(Found(name, found / results.VARIANT, None), triage)
        entry = attrs.evolve(job.entry, seed=seed, origin=request.command_for(seed))
        self._folder.entries.setdefault(name, entry)
        return attrs.evolve(job, entry=entry)

    def add(self, entry: Entry, repeats: int) -> tuple[Group, bool] | None:
        """File a reduced case. Returns its group, and whether that is back, if it is news."""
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
            return group, folder.standings.get(group.id) is Standing.BACK
        if len(group.members) > MOST_CASES_IN_A_GROUP and group.members[0][0] != entry:
            self._add_repeats(group, 1 + entry.repeats)
            self._delete(entry.name)
            self.groups = folder.settle_groups()
        return None

    def has_room_for(self, entry: Entry) -> bool:
        """Reductions that go wrong make no group, so nothing else limits their number."""
        failed = sum(each.fate in _FAILED_REDUCTIONS for each in self._folder.entries.values())
        return entry.fate not in _FAILED_REDUCTIONS or failed < _MOST_FAILED_REDUCTIONS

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
