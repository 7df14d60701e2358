"""Naming a command by its programs, from its text alone, so that any machine gives the same name.

Flags, variables and folders are left out. They change while the tool stays the same, and may be
private.
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from spirv_reducer.targets.programs import INSPECTORS, PLUMBING

_LAUNCHER = (
    r"(ba|da|z|k)?sh|python[\d.]*|perl|ruby|node|java|mono|wine(64)?|env|exec|command|time|timeout"
    r"|nice|taskset|stdbuf|sudo|xvfb-run|valgrind|gdb|uv|run|if|then|elif|else|do|while"
)
_BUILT_IN = ("cd", "exit", "fi", "done", "set", "ulimit", "mkdir", "mv", "wc")
_OPERATORS = "();<>|&\n"


def command_name(command: str) -> str:
    """Such as `spirv-opt + spirv-cross`. Programs that only assist count if no other is there."""
    names = list(dict.fromkeys(_programs(command)))
    tools = [
        name
        for name in names
        if not (re.fullmatch(_LAUNCHER, name) or PLUMBING.fullmatch(name) or name in _BUILT_IN)
    ]
    return " + ".join([name for name in tools if name not in INSPECTORS] or tools or names)


def _programs(command: str) -> Iterator[str]:
    """The first word of each simple command, and what a launcher such as `env` starts."""
    is_expected, before = True, ["", ""]
    for word in _words(command):
        name, is_redirected = PurePosixPath(word).name, before[-1].strip("&") in ("<", ">", ">>")
        if word and not word.strip(_OPERATORS):
            is_expected |= word.strip("&") not in ("<", ">", ">>")
        elif is_expected and re.fullmatch(r"-\w*c", before[-1]) and before[-2].endswith("sh"):
            yield from _programs(word)
            is_expected = False
        elif is_expected and not is_redirected and not re.match(r"-|\w+=|[\d.,]+[smh]?$", word):
            if re.fullmatch(r"[\w.+-]+", name) and word not in ("{}", "{out}"):
                yield name
            is_expected = word in ("!", "{") or re.fullmatch(_LAUNCHER, name) is not None
        before.append(word)


def _words(command: str) -> Iterator[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split = " \t", True
    with suppress(ValueError):  # The shell will complain of an open quotation.
        yield from lexer
