"""What a reduction cost: size against checks, and each pass's share."""

from collections.abc import Iterator

from spirv_reducer.report.chart import step_chart
from spirv_reducer.report.markup import Markup, code, paragraph, side_by_side, table
from spirv_reducer.results.summary import Summary
from spirv_reducer.wording import counted

_MOST_ROWS = 10


def effort(summary: Summary) -> Iterator[Markup]:
    parts = [_progress(summary)] if summary.history else []
    if summary.passes:
        rows = [
            (code(name), f"{each.checks:,}", f"{each.gains:,}", f"{each.instructions_removed:,}")
            for name, each in summary.passes.items()
        ]
        parts.append(table(("Pass", "Checks", "Gains", "Instructions removed"), rows, (1, 2, 3)))
    yield side_by_side(parts)
    spent = f"This run made {counted(summary.checks, 'check')} in {summary.seconds:,.1f} s"
    if summary.earlier_checks:
        spent += f", after {counted(summary.earlier_checks, 'check')} in earlier runs"
    yield paragraph(
        f"{spent}. Sizes and passes count only the checks that the search used, "
        "and none that was speculative, a retry or a confirmation."
    )


def _progress(summary: Summary) -> Markup:
    """A chart or, since a tracker takes no SVG, a table of some of its points."""
    history = summary.history
    series = {"instructions": [(gain.checks, gain.instructions) for gain in history]}
    if steps := [(gain.checks, gain.steps) for gain in history if gain.steps is not None]:
        series["steps"] = steps
    end = history[0].checks + sum(each.checks for each in summary.passes.values())
    for points in series.values():
        points.append((max(end, points[-1][0]), points[-1][1]))

    places = sorted({row * (len(history) - 1) // (_MOST_ROWS - 1) for row in range(_MOST_ROWS)})
    header = ("Checks", *(label.capitalize() for label in series))
    rows = [
        ["" if n is None else f"{n:,}" for n in (gain.checks, gain.instructions, gain.steps)]
        for gain in (history[place] for place in places)
    ]
    as_table = table(header, (row[: len(header)] for row in rows), range(len(header)))
    return Markup(step_chart(series, "checks", "size"), as_table.markdown)
