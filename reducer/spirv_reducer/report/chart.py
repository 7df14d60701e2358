"""Size against checks, as SVG that works inside a page and as a file of its own."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

from spirv_reducer.report.escaping import html_text

Series = Mapping[str, Sequence[tuple[int, int]]]

_WIDTH, _HEIGHT = 440, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, _WIDTH - 22, 24, _HEIGHT - 42
_KEY_ROW, _LETTER = 20, 7.5
_MOST_TICKS = 5
_LOGARITHMIC_FROM = 30  # the ratio of the largest value to the smallest
# Each can be read on white and on black. The dashes tell lines apart without colour.
_COLOURS = ("#2f81f7", "#d9730d", "#2da44e", "#a371f7", "#e5534b", "#1b9aaa")
_DASHES = ("none", "7 3", "2 3", "9 3 2 3")
_ALONE = (
    "svg:root{color:#1c2128;background:#fff}"
    "@media(prefers-color-scheme:dark){svg:root{color:#e4eaf0;background:#0f1318}}"
)


def step_chart(series: Series, x_label: str, y_label: str) -> str:
    """A line for each label. Points are in order of x, and each y holds until the next point.

    The y axis is logarithmic if the values are far apart.
    """
    points = [point for line in series.values() for point in line] or [(0, 0)]
    heights = [y for _, y in points]
    logarithmic = max(heights) >= _LOGARITHMIC_FROM * max(min(heights), 1)
    x_axis = _Axis(_even_ticks(max(x for x, _ in points)), _LEFT, _RIGHT)
    y_ticks = _powers_of_ten(min(heights), max(heights)) if logarithmic else None
    y_axis = _Axis(y_ticks or _even_ticks(max(heights)), _BOTTOM, _TOP, logarithmic)
    title = html_text(f"{y_label} against {x_label}")
    parts = list(_grid(x_axis, x_label, y_axis, y_label + " (log scale)" * logarithmic))
    left, top = 0.0, _HEIGHT + 6
    styles = zip(itertools.cycle(_COLOURS), itertools.cycle(_DASHES))
    for (label, line), (colour, dashes) in zip(series.items(), styles, strict=False):
        width = 44 + _LETTER * len(label)
        if left and left + width > _WIDTH:
            left, top = 0, top + _KEY_ROW
        parts.append(
            f'<path d="{_steps(line, x_axis, y_axis)}M{left + 4} {top}h22" fill="none" '
            f'stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"/>'
            f'<text x="{left + 32}" y="{top + 4}">{html_text(label)}</text>'
        )
        left += width
    height = top + _KEY_ROW // 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{title}" fill="currentColor" '
        f'font-family="system-ui, sans-serif" font-size="13"><style>{_ALONE}</style>'
        f"{''.join(parts)}</svg>"
    )


class _Axis:
    def __init__(self, ticks: list[int], start: int, end: int, logarithmic: bool = False) -> None:
        self.ticks = ticks
        self._start, self._end = start, end
        self._logarithmic = logarithmic

    def pixel(self, value: int) -> int:
        low, high = self._scaled(self.ticks[0]), self._scaled(self.ticks[-1])
        share = (self._scaled(value) - low) / (high - low)
        return round(self._start + share * (self._end - self._start))

    def _scaled(self, value: int) -> float:
        # Zero has no logarithm, so it sits a little below one.
        return math.log(max(value, 0.4)) if self._logarithmic else value


def _even_ticks(highest: int) -> list[int]:
    strides = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    stride = next(stride for stride in strides if stride * _MOST_TICKS >= highest)
    return list(range(0, max(highest, 1) + stride, stride))


def _powers_of_ten(lowest: int, highest: int) -> list[int]:
    powers = range(len(str(lowest)) - 1, len(str(highest - 1)) + 1)
    return [0] * (lowest == 0) + [10**power for power in powers]


def _grid(x_axis: _Axis, x_label: str, y_axis: _Axis, y_label: str) -> Iterator[str]:
    for tick in y_axis.ticks:
        y = y_axis.pixel(tick)
        yield f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="currentColor" opacity=".2"/>'
        yield f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{tick:,}</text>'
    yield '<g text-anchor="middle">'
    for tick in x_axis.ticks:
        yield f'<text x="{x_axis.pixel(tick)}" y="{_BOTTOM + 18}">{tick:,}</text>'
    yield f'<text x="{(_LEFT + _RIGHT) // 2}" y="{_BOTTOM + 34}">{html_text(x_label)}</text></g>'
    yield f'<text x="{_LEFT}" y="{_TOP - 10}">{html_text(y_label)}</text>'


def _steps(line: Sequence[tuple[int, int]], x_axis: _Axis, y_axis: _Axis) -> str:
    """Path data, with one drop for each column of pixels however many points there are."""
    if not line:
        return ""
    drops = {x_axis.pixel(x): y_axis.pixel(y) for x, y in line}
    start = f"M{x_axis.pixel(line[0][0])} {y_axis.pixel(line[0][1])}"
    return start + "".join(f"H{x}V{y}" for x, y in drops.items())
