"""Keeping the sender's secrets and folders out of the files that are meant for sharing."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_ASSIGNMENT = re.compile(
    r"""(?<![^\s;&|(`'"])(?P<name>-{0,2}[A-Za-z_][\w-]*)="""
    r"""(?P<value>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>`'"\\])+)"""
)
_SECRET = re.compile(r"(?i)key|token|secret|passw|pwd|credential|auth|licen[cs]e|cookie|session")
_OF_A_DRIVER = re.compile(
    r"(VK|MESA|RADV|ACO|AMD|NIR|INTEL|ANV|NVK|TU|IR3|PAN(VK)?|V3D|LP|LVP|GALLI(UM|VM)|DXVK|VKD3D"
    r"|[AMTL]SAN|UBSAN|LC)_\w+|LANG|WINEDEBUG"
)
"""A maintainer needs these to repeat a failure."""
_HARMLESS = re.compile(
    r"""(?i)["']?(\d{1,2}|true|false|on|off|yes|no|\$\w*|\$\{\w+\}|\$\(.*)["']?"""
)
_STARTS_A_COMMAND = re.compile(r"""(\A|[\n;&|(`'"]|\b(env|export|sudo))\s*(\w+=\S*\s+)*\Z""")
_SHORTEST_SOUGHT = 6
"""A shorter value would also be found by chance."""
_HIDDEN = "HIDDEN"
_ESCAPED_QUOTE = "'\"'\"'"
"""What ' becomes inside a quoted word."""
_ABSOLUTE_PATH = re.compile(r"""(?<![\w./$}:"])(?!/dev/)/(?=[\w.]).*""")
_FOLDERS = re.compile(r"""(?:/[^/\s'"]+)+/(?=[\w.])""")


class Redactor:
    """Hides the values that commands give to variables, wherever a text has them.

    `NAME=value` becomes `NAME=$NAME`, so that a reader who sets the variable can run the command.
    Scripts set many variables for their own use, so there only names like those of secrets count.
    """

    def __init__(self, *commands: str, scripts: Iterable[str] = ()) -> None:
        found = [each for command in set(commands) for each in _assignments(command, True)]
        found += [each for script in scripts for each in _assignments(script, False)]
        self._assignments = {each[0]: each["name"] for each in found}
        values = {_unquoted(each["value"]) for each in found}
        self._values = [each for each in values if len(each) >= _SHORTEST_SOUGHT]

    def __call__(self, text: str) -> str:
        text = self.in_script(text)
        for value in sorted(self._values, key=len, reverse=True):
            text = re.sub(rf"(?<![\w/.-]){re.escape(value)}(?![\w/-])", _HIDDEN, text)
        return text

    def in_script(self, text: str) -> str:
        """Changes only the assignments, since any other change could break the script."""
        for assignment in sorted(self._assignments, key=len, reverse=True):
            name = self._assignments[assignment]
            variable = name.lstrip("-").replace("-", "_").upper() if name[0] == "-" else name
            for form in (assignment, assignment.replace("'", _ESCAPED_QUOTE)):
                text = re.sub(rf"(?<![\w-]){re.escape(form)}(?!\w)", f"{name}=${variable}", text)
        return text


def without_folders(text: str) -> str:
    """Returns the text with only the last part of each absolute path."""
    parts = []
    while path := _ABSOLUTE_PATH.search(text):
        folder = _folder_of(path[0])
        parts.append(text[: path.start()] + ("" if folder else "/"))
        text = text[path.start() + max(1, len(folder)) :]
    return "".join([*parts, text])


def from_home(command: str) -> str:
    """Writes `$HOME` for the user's home where the value of a flag or a variable starts with it."""
    home = re.escape(f"{Path.home()}/")
    command = re.sub(rf"('[\w-]+=){home}", r"""\1'"$HOME"'/""", command)
    return re.sub(rf"([\w-]+=){home}", r'\1"$HOME"/', command)


def _folder_of(text: str) -> str:
    """The folders with which a text begins. Only the disk can tell if a space is part of one."""
    for slash in reversed([*re.finditer("/", text[: os.pathconf("/", "PC_PATH_MAX")])]):
        start = text[: slash.end()]
        name = start.replace(_ESCAPED_QUOTE, "'").replace(_ESCAPED_QUOTE, "'")
        if re.search("[ ']", name) and os.path.isdir(name):  # noqa: PTH112 (never raises)
            more = _FOLDERS.match(text, slash.start())
            return text[: more.end()] if more else start
    return found[0] if (found := _FOLDERS.match(text)) else ""


def _assignments(text: str, is_command: bool) -> Iterator[re.Match[str]]:
    for each in _ASSIGNMENT.finditer(text):
        name = each["name"]
        is_variable = name.isidentifier() and (
            name.isupper() or _STARTS_A_COMMAND.search(text, 0, each.start())
        )
        is_private = is_command and is_variable and not _OF_A_DRIVER.fullmatch(name)
        if (is_private or _SECRET.search(name)) and not _HARMLESS.fullmatch(each["value"]):
            yield each
    # A quoted word may itself be a command, as that of --run is.
    with suppress(ValueError):
        for word in shlex.split(text) if is_command and _ESCAPED_QUOTE in text else ():
            yield from _assignments(word, True) if word != text else ()


def _unquoted(value: str) -> str:
    with suppress(ValueError):
        return "".join(shlex.split(value))
    return value
