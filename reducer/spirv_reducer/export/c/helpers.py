"""Choosing the definitions of helpers.c, and the headers, that a program uses."""

import re
from functools import cache
from pathlib import Path

_NOT_CODE = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\])*"', re.DOTALL)
_DEFINED = re.compile(
    r"#define (\w+)|enum \{(.*)\}|(?:typedef|static) struct \{.*\} \*?(\w+);|[^(;]*?(\w+)[(;]",
    re.DOTALL,
)
_ALWAYS = ("signal", "stdarg", "stddef", "stdio", "stdlib", "string", "sys/mman", "sys/wait")
_HEADERS = {"fabs": "math", "getrusage": "sys/resource", "setitimer": "sys/time"}


def helpers_for(code: str) -> tuple[list[str], list[str]]:
    """The headers and the definitions that `code` needs."""
    used, chosen = _names_in(code) | {"main"}, []
    for names, text in reversed(_definitions()):  # Each uses only those before it.
        if names & used:
            chosen.append(text)
            used |= _names_in(text)
    headers = [*_ALWAYS, "unistd", *(_HEADERS[name] for name in used & _HEADERS.keys())]
    return [f"{each}.h" for each in (*sorted(headers), "vulkan/vulkan")], chosen[::-1]


def _names_in(code: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])(?<!->)[A-Za-z_]\w*", _NOT_CODE.sub("", code)))


@cache
def _definitions() -> list[tuple[set[str], str]]:
    _, *texts = Path(__file__).with_suffix(".c").read_text().strip().split("\n\n")
    found = []
    for text in texts:
        match = _DEFINED.match(_NOT_CODE.sub("", text).strip())
        assert match, text
        found.append((_names_in("".join(filter(None, match.groups()))), text))
    return found
