"""The parts of a page. Each is written as HTML and as Markdown at once, so the two agree.

A plain `str` is always text, and is escaped. Pass what users wrote through `code` or `verbatim`.
"""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

from spirv_reducer.report.escaping import html_text, markdown_code, markdown_fence, markdown_text

# The page can load nothing and run nothing, whatever gets into it.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Markup(NamedTuple):
    html: str
    markdown: str


Inline = str | Markup
Tone = Literal["good", "warning", "bad"]


def inline(*parts: Inline) -> Markup:
    marked = [Markup(html_text(p), markdown_text(p)) if isinstance(p, str) else p for p in parts]
    return Markup("".join(p.html for p in marked), "".join(p.markdown for p in marked))


def code(text: str) -> Markup:
    return Markup(f"<code>{html_text(text)}</code>", markdown_code(text))


def strong(text: str) -> Markup:
    return Markup(f"<strong>{html_text(text)}</strong>", f"**{markdown_text(text)}**")


def link(label: Inline, relative_path: str) -> Markup:
    text, address = inline(label), quote(relative_path, errors="surrogateescape")
    return Markup(f'<a href="{address}">{text.html}</a>', f"[{text.markdown}]({address})")


def blocks(parts: Iterable[Markup]) -> Markup:
    """Paragraphs, tables and the like, one after another."""
    listed = list(parts)
    markdown = "\n\n".join(part.markdown for part in listed if part.markdown)
    return Markup("\n".join(part.html for part in listed), markdown)


def paragraph(*parts: Inline) -> Markup:
    text = inline(*parts)
    return Markup(f"<p>{text.html}</p>", text.markdown)


def notice(tone: Tone, *parts: Inline) -> Markup:
    text = inline(*parts)
    return Markup(f'<p class="notice {tone}">{text.html}</p>', f"> {text.markdown}")


def heading(level: int, *parts: Inline) -> Markup:
    text = inline(*parts)
    return Markup(f"<h{level}>{text.html}</h{level}>", f"{'#' * level} {text.markdown}")


def section(title: Inline, parts: Iterable[Markup]) -> Markup:
    body = blocks([heading(2, title), *parts])
    return Markup(f"<section>\n{body.html}\n</section>", body.markdown)


def verbatim(text: str, language: Literal["text", "sh"] = "text") -> Markup:
    text = text.replace("\r\n", "\n").strip("\n")
    escaped = html_text(text, keep="\n\t")
    return Markup(f"<pre>{escaped}</pre>", markdown_fence(text, language))


def folded(title: str, part: Markup) -> Markup:
    opening = f"<details><summary>{html_text(title)}</summary>"
    return Markup(f"{opening}{part.html}</details>", f"{opening}\n\n{part.markdown}\n\n</details>")


def side_by_side(parts: Iterable[Markup]) -> Markup:
    """Where there is room. Markdown has none."""
    body = blocks(Markup(f"<div>{part.html}</div>", part.markdown) for part in parts)
    return Markup(f'<div class="columns">{body.html}</div>', body.markdown)


def table(
    header: Sequence[str], rows: Iterable[Sequence[Inline]], numeric: Collection[int] = ()
) -> Markup:
    """`numeric` holds the indices of the columns that are aligned to the right."""

    def row(tag: str, cells: Sequence[Inline]) -> Markup:
        texts = list(map(inline, cells))
        html = "".join(
            f"<{tag}{' class=number' * (column in numeric)}>{text.html}</{tag}>"
            for column, text in enumerate(texts)
        )
        # A bar ends a cell even inside code.
        markdown = " | ".join(text.markdown.replace("|", "\\|") for text in texts)
        return Markup(f"<tr>{html}</tr>", f"| {markdown} |")

    top, body = row("th", header), [row("td", cells) for cells in rows]
    rule = "".join("|--:" if column in numeric else "|---" for column in range(len(header))) + "|"
    html = f"<thead>{top.html}</thead><tbody>{''.join(each.html for each in body)}</tbody>"
    return Markup(
        f'<div class="scroll"><table>{html}</table></div>',
        "\n".join([top.markdown, rule, *(each.markdown for each in body)]),
    )


def figures(values: Sequence[tuple[str, str]]) -> Markup:
    """A few headline numbers, each with its label."""
    html = "".join(
        f"<div><dt>{html_text(label)}</dt><dd>{html_text(value)}</dd></div>"
        for label, value in values
    )
    as_table = table([label for label, _ in values], [[value for _, value in values]])
    return Markup(f'<dl class="figures">{html}</dl>', as_table.markdown)


def page(title: str, parts: Iterable[Markup]) -> Markup:
    """A whole document that needs no other file."""
    body = blocks([heading(1, title), *parts])
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    html = f"""\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{html_text(title)}</title>
<style>
{style}</style>
</head>
<body>
<main>
{body.html}
</main>
</body>
</html>
"""
    return Markup(html, body.markdown + "\n")
