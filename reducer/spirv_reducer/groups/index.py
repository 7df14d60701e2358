"""The page from which a triage is read: the groups, what to file, and what was left out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import attrs

from spirv_reducer.groups.entry import CaseState, Entry, Reduced
from spirv_reducer.groups.grouping import GroupState, Member
from spirv_reducer.groups.triage_json import TRIAGE_JSON, Document, GroupRecord, HuntTotals
from spirv_reducer.report.escaping import html_text, shortened
from spirv_reducer.report.markup import (
    Inline,
    Markup,
    code,
    figures,
    folded,
    heading,
    inline,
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
from spirv_reducer.results.privacy import Redactor, without_folders
from spirv_reducer.wording import counted

INDEX, INDEX_MARKDOWN = "index.html", "index.md"
_TITLE = re.compile(rb"(\A# |<title>)[\d,]+ cases? in [\d,]+ groups?[\n<]")
_TITLE_WITHIN = 1000
_LONGEST_TITLE = 300
_LONGEST_KINDS = 200
_LEFT_OUT = {
    CaseState.BROKEN: "Could not be reduced",
    CaseState.ORIGINAL_FAILS: "The original fails too",
    CaseState.UNCONFIRMED: "Failed the last check",
    CaseState.STOPPED: "Stopped early",
    CaseState.NOT_FAILING: "Not failing",
    CaseState.WAITING: "Not yet tried",
}


def index_page(document: Document) -> Markup:
    document = _for_sharing(document)
    entries, groups = document.cases, document.groups
    states = Counter(entry.state for entry in entries)
    results = {entry.name: (entry, entry.result) for entry in entries if entry.result}
    parts = []
    if unfinished := states[CaseState.STOPPED] + states[CaseState.WAITING]:
        advice = f" {unfinished:,} of the cases may still change group. A rerun goes on from here."
        parts.append(notice("warning", strong("Not finished."), advice))
    counts = {"Groups": len(groups), "New": sum(group.new for group in groups)}
    counts |= {state.capitalize(): states[state] for state in CaseState if states[state]}
    counts |= {"Programs tried": document.hunt.programs} if document.hunt else {}
    parts.append(figures([(label, f"{count:,}") for label, count in counts.items()]))
    if groups:
        parts.append(section("What to file", [_overview(groups, results)]))
        parts.append(section("Groups", (p for g in groups for p in _group(g, results))))
    if document.former_groups:
        rows = ((code(g.id), _title(g), _remarks(g)) for g in document.former_groups)
        parts.append(section("Groups without a case", [table(("Group", "Failure", "State"), rows)]))
    placed = {name for group in groups for name in group.cases}
    for state, title in _LEFT_OUT.items():
        if left := [e for e in entries if e.state is state and e.name not in placed]:
            parts.append(section(title, (part for entry in left for part in _left_out(entry))))
    if document.hunt and document.hunt.lacks:
        lacks = (
            (code(each.target), code(each.name), code(each.reason)) for each in document.hunt.lacks
        )
        parts.append(section("What targets lack", [table(("Target", "Left out", "Reason"), lacks)]))
    if document.hunt and (document.hunt.passed_over or document.hunt.not_reduced):
        parts.append(section("Programs that are not reported", [_passed_over(document.hunt)]))
    if document.command:
        remark = paragraph(code(TRIAGE_JSON), " has this command with its folders and values.")
        parts.append(section("Repeating it", [verbatim(document.command, "sh"), remark]))
    return page(f"{counted(len(entries), 'case')} in {counted(len(groups), 'group')}", parts)


def is_index(path: Path) -> bool:
    """Whether a file has the title that `index_page` gives, and so may be replaced."""
    with suppress(OSError), path.open("rb") as file:
        return _TITLE.search(file.read(_TITLE_WITHIN)) is not None
    return False


def states_of(group: GroupRecord) -> list[str]:
    """Words such as "new" and "fixed"."""
    states = {"new": group.new, group.state: group.state is not GroupState.OPEN}
    return [word for word, holds in (states | {"known": group.known}).items() if holds]


def _for_sharing(document: Document) -> Document:
    redact = Redactor(document.command, *(entry.origin for entry in document.cases))

    def shown(text: str) -> str:
        return without_folders(redact(text))

    def titled(groups: list[GroupRecord]) -> list[GroupRecord]:
        return [attrs.evolve(group, title=shown(group.title)) for group in groups]

    hunt, reasons = document.hunt, Counter[str]()
    for reason, count in hunt.passed_over.items() if hunt else ():
        reasons[shown(reason)] += count
    lacks = [attrs.evolve(each, reason=shown(each.reason)) for each in hunt.lacks] if hunt else []
    return Document(
        command=shown(document.command),
        groups=titled(document.groups),
        former_groups=titled(document.former_groups),
        hunt=hunt and attrs.evolve(hunt, passed_over=reasons, lacks=lacks),
        cases=[
            attrs.evolve(
                e, message=shown(e.message), origin=shown(e.origin), recheck=shown(e.recheck)
            )
            for e in document.cases
        ],
    )


def _overview(groups: Sequence[GroupRecord], results: dict[str, Member]) -> Markup:
    rows = [
        (code(g.id), _title(g), _remarks(g), f"{g.times_seen:,}", _report(*results[g.recommended]))
        for g in groups
    ]
    return table(("Group", "Failure", "State", "Cases", "File this first"), rows, numeric=(3,))


def _remarks(group: GroupRecord) -> Markup:
    states = ", ".join(states_of(group))
    return inline(states, ": ", _link_or_text(group.link)) if group.link else inline(states)


def _link_or_text(text: str) -> Markup:
    """A link only for a web address, since any other could run code or open a local file."""
    if not re.fullmatch(r"(?i)https?://[!-~]+", text):
        return code(text)
    address, label = quote(text, safe="%/:?#=&+,;@"), code(text)
    return Markup(
        f'<a href="{html_text(address)}" rel="noreferrer">{label.html}</a>',
        f"[{label.markdown}]({address})",
    )


def _passed_over(totals: HuntTotals) -> Markup:
    counts = Counter(totals.passed_over)
    counts["a wrong result that was not confirmed and reduced"] = totals.not_reduced
    rows = ((f"{count:,}", code(reason)) for reason, count in counts.most_common() if count)
    return table(("Programs", "Reason"), rows, numeric=(0,))


def _group(group: GroupRecord, results: dict[str, Member]) -> Iterator[Markup]:
    members = [results[name] for name in group.cases]
    yield heading(3, f"Group {group.id}: ", _title(group))
    header = ("Case", "Steps", "Instructions", "Checks", "What is left, supporting parts aside")
    yield table(header, (_row(*member) for member in members), numeric=(1, 2, 3))
    for entry, _ in members:
        if entry.state is not CaseState.REDUCED or entry.message:
            remark = ": ".join(filter(None, [entry.state, entry.message]))
            yield paragraph(code(entry.name), f" is {remark}.")
        if entry.recheck:
            yield paragraph("At its last recheck, ", code(entry.name), f" {entry.recheck}.")
    entry, result = members[0]
    if result.caveats:
        yield notice("warning", code(entry.name), ": ", " ".join(result.caveats))
    if entry.origin:
        yield folded("Finding it again from its seed", verbatim(entry.origin, "sh"))


def _row(entry: Entry, result: Reduced) -> tuple[Inline, ...]:
    return (
        _report(entry, result),
        "" if result.steps is None else f"{result.start_steps:,} → {result.steps:,}",
        f"{result.start_instructions:,} → {result.instructions:,}",
        f"{result.checks:,}",
        shortened(", ".join(_what_is_left(result)), _LONGEST_KINDS),
    )


def _what_is_left(result: Reduced) -> list[str]:
    return result.telling_kinds or sorted(set(result.kinds)) or result.left


def _left_out(entry: Entry) -> Iterator[Markup]:
    cause, _, details = entry.message.partition("\n")
    name = _report(entry, entry.result) if entry.result else code(entry.name)
    yield paragraph(name, ": ", code(cause)) if cause else paragraph(name)
    if details:
        yield folded("Details", verbatim(details))


def _title(group: GroupRecord) -> Markup:
    return code(shortened(group.title, _LONGEST_TITLE))


def _report(entry: Entry, result: Reduced) -> Markup:
    """Each form of the index leads to the same form of the report."""
    return Markup(
        link(code(entry.name), f"{result.folder}/{REPORT}").html,
        link(code(entry.name), f"{result.folder}/{REPORT_MARKDOWN}").markdown,
    )
