"""The page from which a triage is read: the groups, what to file, and what was left out."""

from collections import Counter
from collections.abc import Iterator, Sequence

from spirv_reducer.report.escaping import shortened
from spirv_reducer.report.markup import (
    Inline,
    Markup,
    code,
    figures,
    folded,
    heading,
    link,
    notice,
    page,
    paragraph,
    section,
    strong,
    table,
    verbatim,
)
from spirv_reducer.results import REPORT, REPORT_MARKDOWN
from spirv_reducer.triage.entry import Entry, Fate, Reduced
from spirv_reducer.triage.grouping import Group
from spirv_reducer.wording import counted

INDEX, INDEX_MARKDOWN = "index.html", "index.md"
_LONGEST_TITLE = 300
_LONGEST_KINDS = 200
_LEFT_OUT = {
    Fate.BROKEN: "Could not be reduced",
    Fate.ORIGINAL_FAILS: "The original fails too",
    Fate.UNCONFIRMED: "Failed the last check",
    Fate.STOPPED: "Stopped early",
    Fate.NOT_FAILING: "Not failing",
    Fate.WAITING: "Not yet tried",
}


def index_page(entries: Sequence[Entry], groups: Sequence[Group], command: str) -> Markup:
    fates = Counter(entry.fate for entry in entries)
    parts = []
    if unfinished := fates[Fate.STOPPED] + fates[Fate.WAITING]:
        advice = f" {unfinished:,} of the cases may still change group. A rerun goes on from here."
        parts.append(notice("warning", strong("Not finished."), advice))
    counts = [(fate.capitalize(), f"{fates[fate]:,}") for fate in Fate if fates[fate]]
    parts.append(figures([("Groups", f"{len(groups):,}"), *counts]))
    if groups:
        parts.append(section("What to file", [_overview(groups)]))
        parts.append(section("Groups", _groups(groups)))
    placed = {entry.name for group in groups for entry, _ in group.members}
    for fate, title in _LEFT_OUT.items():
        if left := [e for e in entries if e.fate is fate and e.name not in placed]:
            parts.append(section(title, (part for entry in left for part in _left_out(entry))))
    if command:
        parts.append(section("Repeating it", [verbatim(command, "sh")]))
    return page(f"{counted(len(entries), 'case')} in {counted(len(groups), 'group')}", parts)


def _overview(groups: Sequence[Group]) -> Markup:
    rows = [
        (str(number), _title(group), f"{len(group.members):,}", _report(*group.members[0]))
        for number, group in enumerate(groups, 1)
    ]
    return table(("Group", "Failure", "Cases", "File this first"), rows, numeric=(0, 2))


def _groups(groups: Sequence[Group]) -> Iterator[Markup]:
    for number, group in enumerate(groups, 1):
        yield heading(3, f"Group {number}: ", _title(group))
        header = ("Case", "Steps", "Instructions", "Checks", "Kinds left, supporting ones aside")
        yield table(header, (_row(*member) for member in group.members), numeric=(1, 2, 3))
        for entry, _ in group.members:
            if entry.fate is not Fate.REDUCED or entry.message:
                remark = ": ".join(filter(None, [entry.fate, entry.message]))
                yield paragraph(code(entry.name), f" is {remark}.")
        entry, result = group.members[0]
        if result.caveats:
            yield notice("warning", code(entry.name), ": ", " ".join(result.caveats))


def _row(entry: Entry, result: Reduced) -> tuple[Inline, ...]:
    return (
        _report(entry, result),
        "" if result.steps is None else f"{result.start_steps:,} → {result.steps:,}",
        f"{result.start_instructions:,} → {result.instructions:,}",
        f"{result.checks:,}",
        shortened(", ".join(result.telling_kinds), _LONGEST_KINDS),
    )


def _left_out(entry: Entry) -> Iterator[Markup]:
    cause, _, details = entry.message.partition("\n")
    name = _report(entry, entry.result) if entry.result else code(entry.name)
    yield paragraph(name, ": ", code(cause)) if cause else paragraph(name)
    if details:
        yield folded("Details", verbatim(details))


def _title(group: Group) -> Markup:
    return code(shortened(group.title, _LONGEST_TITLE))


def _report(entry: Entry, result: Reduced) -> Markup:
    """Each form of the index leads to the same form of the report."""
    return Markup(
        link(code(entry.name), f"{result.folder}/{REPORT}").html,
        link(code(entry.name), f"{result.folder}/{REPORT_MARKDOWN}").markdown,
    )
