"""Keeping names, logs and commands as text, in HTML and in Markdown."""

import html
import re

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>&~$#]|^[-+=]|(?<=\d)[.)](?= |$)")
_BACKTICKS = re.compile("`+")
_UNDECODED_BYTES = range(0xDC80, 0xDD00)  # as the error handler "surrogateescape" leaves them


def visible(text: str, keep: str = "") -> str:
    """Spell out what would be invisible or act on a display, except the characters in `keep`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else _spelled(c) for c in text)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def html_text(text: str, keep: str = "") -> str:
    """Text for an element or a quoted attribute."""
    return html.escape(visible(text, keep))


def markdown_text(text: str) -> str:
    """Prose on one line. Trackers still link addresses and @names in it, but not in code."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", visible(text))


def markdown_code(text: str) -> str:
    text = visible(text) or " "
    ticks = _more_backticks_than(text, 1)
    # A reader drops one space from each end, unless there is nothing else.
    padding = " " if text.strip() and {text[0], text[-1]} & {"`", " "} else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def markdown_fence(text: str, language: str) -> str:
    text = visible(text, keep="\n\t")
    fence = _more_backticks_than(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _more_backticks_than(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def _spelled(character: str) -> str:
    if ord(character) in _UNDECODED_BYTES:
        return f"\\x{ord(character) & 0xFF:02x}"
    return character.encode("unicode_escape").decode()
