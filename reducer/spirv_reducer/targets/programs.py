"""The user's scripts and the installed programs that a check's command runs."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import attrs

from spirv_reducer.targets.executables import code_files, named_words

_LARGEST_SCRIPT = 256 * 1024
_MOST_FILES_BESIDE = 1000
PLUMBING = re.compile(
    r"(ba|da|z|k)?sh|python[\d.]*|perl|shrink|cat|echo|printf|env|[ef]?grep|sed|awk|mktemp|rm|cp"
    r"|test|\[|true|false|timeout|nice|head|tail|tee|cmp|diff|kill|sleep|gdb|run|export"
)
# A script's words cannot all be told from prose, so only these count as programs in one.
_SHADER_TOOLS = re.compile(
    r"[\w./+-]*\b(?:spirv-[a-z]+|glslang\w*|glslc|dxc|slangc|naga|tint|amber|clspv|llvm-spirv"
    r"|malioc|rga|amdllpc)(?![\w./+-])"
)
INSPECTORS = ("spirv-val", "spirv-dis", "spirv-as")


@attrs.frozen
class Programs:
    scripts: dict[Path, str]
    """The text of each script that the command names, and of those that they use beside them."""
    executables: dict[str, Path]
    """The other programs, by the word that names each."""

    @property
    def under_test(self) -> str | None:
        """The name of the program that most probably has the bug."""
        names = [Path(word).name for word in self.executables]
        others = [name for name in names if name not in INSPECTORS]
        return next(iter([*others, *(path.name for path in self.scripts), *names]), None)


def programs_of(command: str) -> Programs:
    scripts: dict[Path, str] = {}
    executables = {}
    for word, path in code_files(named_words(command)):
        if PLUMBING.fullmatch(path.name):
            continue
        is_on_path = os.sep not in word and not Path(word).is_file()
        if is_on_path or (text := _script_text(path)) is None:
            executables[word] = path
        else:
            scripts |= {path: text, **dict(_used_beside(path, text))}
    for text in scripts.values():
        for word in _SHADER_TOOLS.findall(re.sub(r"(?m)^\s*#.*", "", text)):
            if found := shutil.which(word):
                executables.setdefault(word, Path(found))
    return Programs(scripts, executables)


def programs_named(command: str) -> list[str]:
    """Lists each word of a command or its scripts that names a program here, or beside a script."""
    found = [word for word in _words(command) if shutil.which(word)]
    for path, text in programs_of(command).scripts.items():
        for word in _words(text):
            # A word may go on from a variable, as in "$(dirname "$0")/tool".
            forms = (word, f"{path.parent}/{word.lstrip('/')}")
            found += [each for each in forms if shutil.which(each)][:1]
    return list(dict.fromkeys(found))


def missing_programs(command: str, recorded: Iterable[str]) -> list[str]:
    """Lists the programs that a command needs, as far as its words and an earlier run show.

    A script hides a missing one if it searches that program's output for a message.
    """
    texts = [command, *programs_of(command).scripts.values()]
    words = {word for text in texts for word in _words(text)}
    tools = (word for word in sorted(words) if _SHADER_TOOLS.fullmatch(word) and "/" not in word)
    named = (each for each in recorded if {each, f"/{Path(each).name}"} & words)
    return [each for each in (*named, *tools) if not shutil.which(each)]


def _words(text: str) -> list[str]:
    return re.findall(r"[\w./+-]*\w", re.sub(r"(?m)^\s*#.*", "", text))


def _script_text(path: Path) -> str | None:
    with suppress(OSError, UnicodeDecodeError):
        if path.stat().st_size <= _LARGEST_SCRIPT and "\0" not in (text := path.read_text("utf-8")):
            return text
    return None


def _used_beside(script: Path, text: str) -> Iterator[tuple[Path, str]]:
    """The scripts in the same folder that this one names, or that have its stem."""
    with suppress(OSError):
        beside = sorted(script.parent.iterdir())[:_MOST_FILES_BESIDE]
        named = [str(each) for each in beside if each.name in text or each.stem == script.stem]
        for _, path in code_files(named):
            if path != script and (found := _script_text(path)) is not None:
                yield path, found
