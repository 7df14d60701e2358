"""What the original and the variant gave on a Vulkan driver, side by side."""

import base64
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from spirv_reducer.report.escaping import shortened
from spirv_reducer.report.markup import (
    Markup,
    blocks,
    code,
    folded,
    heading,
    paragraph,
    side_by_side,
    strong,
    table,
    verbatim,
)
from spirv_reducer.results import IMAGE_FILES

if TYPE_CHECKING:
    from spirv_execution.interface.outputs import Output

Pairs = Sequence[tuple["Output", "Output"]]

_ROLES = ("Original", "Variant")
_MOST_OUTPUTS = 4
_MOST_VALUES = 12
_LONGEST_TEXT = 2000


def compared_outputs(pairs: Pairs) -> tuple[list[Markup], dict[str, bytes]]:
    """The outputs that are wrong, and the files for the first wrong image, which Markdown needs."""
    parts: list[Markup] = []
    files: dict[str, bytes] = {}
    wrong = [(a, b, difference) for a, b in pairs if (difference := b.difference_from(a.data))]
    for number, (expected, actual, difference) in enumerate(wrong):
        parts += [
            heading(3, "Output ", code(expected.name)),
            paragraph(f"In the variant, {difference}."),
        ]
        if number >= _MOST_OUTPUTS:
            continue
        images = [png for output in (expected, actual) if (png := output.png())]
        if not images:
            parts += _values(expected.text(), actual.text())
            continue
        pictures = side_by_side(map(_picture, _ROLES, IMAGE_FILES, images))
        parts.append(Markup(pictures.html, "" if files else pictures.markdown))
        files = files or dict(zip(IMAGE_FILES, images, strict=True))
    return parts, files


def _picture(role: str, file: str, png: bytes) -> Markup:
    address = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    image = f'<img class="picture" alt="{role}" src="{address}">'
    return blocks([paragraph(strong(role)), Markup(image, f"![{role}]({file})")])


def _values(expected: str, actual: str) -> Iterator[Markup]:
    pairs = enumerate(zip(expected.split(), actual.split(), strict=True))
    rows = [(str(index), code(a), code(b)) for index, (a, b) in pairs if a != b]
    yield table(("Value", *_ROLES), rows[:_MOST_VALUES], numeric=(0, 1, 2))
    both = (
        blocks([paragraph(strong(role)), verbatim(shortened(text, _LONGEST_TEXT))])
        for role, text in zip(_ROLES, (expected, actual), strict=True)
    )
    yield folded("The values in order", side_by_side(both))
