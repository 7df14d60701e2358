"""Repeating a failure inside its result folder, on a machine without the sender's files."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from spirv_reducer import results
from spirv_reducer.results.privacy import Redactor, from_home
from spirv_reducer.targets.executables import named_words
from spirv_reducer.targets.programs import Programs


class Reproduction(NamedTuple):
    command: str
    """What to type in the result folder."""
    script: str | None
    """`reproduce.sh`, if the check needs scripts of the user's. It holds them."""


def reproduction(command: str, programs: Programs, redact: Redactor) -> Reproduction:
    """`command` checks a module of the result folder, by its name alone."""
    for word in sorted(set(named_words(command)), key=len, reverse=True):
        name = Path(word).name
        if Path(word) in programs.scripts:
            command = _replaced(command, word, f"./{name}")
        elif word in programs.executables or (os.path.isabs(word) and os.path.isfile(word)):  # noqa: PTH113, PTH117 (never raise)
            command = _replaced(command, word, name)
    command = from_home(redact(command))
    if not programs.scripts:
        return Reproduction(command, None)
    lines = [
        "#!/bin/sh",
        "# Unpacks the check's scripts beside a copy of this folder's files, and runs the check.",
        "folder=$(mktemp -d) && trap 'rm -rf \"$folder\"' EXIT || exit 125",
        'cp "$(dirname "$0")"/* "$folder" 2>/dev/null',
        'cd "$folder" || exit 125',
    ]
    for path, text in programs.scripts.items():
        name = shlex.quote(f"./{path.name}")
        shown = shlex.quote(redact.in_script(text))
        lines += [f"printf %s {shown} > {name}", f"chmod +x {name}"]
    return Reproduction(f"sh {results.REPRODUCE}", "\n".join([*lines, command, ""]))


def _replaced(command: str, word: str, new: str) -> str:
    if (quoted := shlex.quote(word)) != word and quoted in command:
        return command.replace(quoted, shlex.quote(new))
    return re.sub(rf"(?<![\w./-]){re.escape(word)}(?![\w./-])", lambda _: new, command)
