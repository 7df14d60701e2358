"""Expected and actual outputs, side by side."""

import base64
from collections.abc import Iterator, Sequence

from spirv_reducer.references.wrong_output import WrongOutput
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

Shown = tuple[list[Markup], dict[str, bytes]]
"""Parts of a page, and the files for the first wrong image, which Markdown needs."""

_MOST_OUTPUTS = 4
_LONGEST_TEXT = 2000


def wrong_outputs(outputs: Sequence[WrongOutput], roles: tuple[str, str]) -> Shown:
    parts: list[Markup] = []
    files: dict[str, bytes] = {}
    for number, output in enumerate(outputs):
        parts.append(heading(3, "Output ", code(output.expected.name)))
        if number >= _MOST_OUTPUTS:
            continue
        images = [png for each in (output.expected, output.actual) if (png := each.png())]
        if not images:
            parts += _values(output, roles)
            continue
        pictures = side_by_side(map(_picture, roles, IMAGE_FILES, images))
        parts.append(Markup(pictures.html, "" if files else pictures.markdown))
        files = files or dict(zip(IMAGE_FILES, images, strict=True))
    return parts, files


def _picture(role: str, file: str, png: bytes) -> Markup:
    address = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    image = f'<img class="picture" alt="{role}" src="{address}">'
    return blocks([paragraph(strong(role)), Markup(image, f"![{role}]({file})")])


def _values(output: WrongOutput, roles: tuple[str, str]) -> Iterator[Markup]:
    rows = [(str(index), code(a), code(b)) for index, a, b in output.values]
    yield table(("Value", *roles), rows, numeric=(0, 1, 2))
    both = (
        blocks([paragraph(strong(role)), verbatim(shortened(each.text(), _LONGEST_TEXT))])
        for role, each in zip(roles, (output.expected, output.actual), strict=True)
    )
    yield folded("The values in order", side_by_side(both))
