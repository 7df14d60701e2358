"""Users' commands: finding their programs, saying why they cannot run, noticing changes."""

import codecs
import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from spirv_reducer.errors import UsageError
from spirv_reducer.process.trial import SHELL, Finished

_SHELL_COULD_NOT_RUN = {126: "is not executable", 127: "was not found"}
_LARGEST_SCRIPT = 256 * 1024
_SCRIPT_SUFFIXES = {".sh", ".bash", ".zsh", ".py", ".pl", ".rb", ".js", ".lua", ".awk", ".gdb"}
_INTERPRETER = re.compile(r"(ba|da|z|k)?sh|python[\d.]*|perl|ruby|node|source")


def find_program(name: str) -> list[str]:
    """The words that start the program `name`, sought in the working directory, then on PATH."""
    path = Path(name)
    on_path = None if os.sep in name else shutil.which(name)
    if on_path and not os.path.isfile(name):  # noqa: PTH113 (never raises)
        path = Path(on_path)
    try:
        with path.open("rb") as file:
            first_line = file.readline(512)
    except FileNotFoundError:
        where = "" if os.sep in name else " in the working directory or on PATH"
        raise UsageError(f"cannot run the check {name}: no such file{where}") from None
    except OSError as error:
        raise UsageError(f"cannot run the check {name}: {error.strerror}") from error
    if problem := _why_not_runnable(path, first_line):
        raise UsageError(f"cannot run the check {name}: {problem}")
    # As in a shell, a text file without a #! line is a shell script.
    runs_itself = first_line.startswith(b"#!") or b"\0" in first_line
    return [str(path.absolute())] if runs_itself else [SHELL, str(path.absolute())]


def _why_not_runnable(path: Path, first_line: bytes) -> str | None:
    if not os.access(path, os.X_OK):
        return f"it is not executable (try: chmod +x {shlex.quote(str(path))})"
    if first_line.startswith(codecs.BOM_UTF8):
        return "it starts with a byte order mark; save it without one"
    if first_line.endswith(b"\r\n") and b"\0" not in first_line:
        return "it has Windows (CRLF) line endings; save it with LF"
    if first_line.startswith(b"#!"):
        interpreter = os.fsdecode(b"".join(first_line[2:].split()[:1]))
        if not shutil.which(Path(interpreter).absolute()):
            return f"its #! line names '{interpreter}', which is not a program"
    return None


def why_not_started(command: str, finished: Finished) -> str | None:
    """An error for a command that ends as a shell does when it cannot run a program."""
    if cause := _SHELL_COULD_NOT_RUN.get(finished.status):
        message = f"cannot run {command}: status {finished.status}, so a program in it {cause}"
        return f"{message}\n{finished.output}".rstrip()
    return None


def fingerprint_of(command: str) -> str:
    """A digest of a command and of the programs and scripts that it names.

    Other files are left out, since they may be logs or counters that the check writes.
    """
    digest = hashlib.sha256(os.fsencode(command))
    for _, path in code_files(named_words(command)):
        with suppress(OSError):
            digest.update(_version_of(path))
    return digest.hexdigest()


def _version_of(path: Path) -> bytes:
    """A compiler can be too large to read at each start, but any rebuild changes its date."""
    status = path.stat()
    if status.st_size > _LARGEST_SCRIPT:
        return f"{status.st_size} {status.st_mtime_ns}".encode()
    return path.read_bytes()


def named_words(word: str) -> list[str]:
    """The file names that a word may hold: it can itself be a command, as after `sh -c`."""
    lexer = shlex.shlex(word, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        parts = list(lexer)
    except ValueError:
        return [word]
    if parts == [word] or os.path.isfile(word):  # noqa: PTH113 (never raises)
        return [word]
    return [name for part in parts for name in named_words(part)]


def code_files(words: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """The programs and scripts among the words of a command, each with its word."""
    interpreted = False
    for word in words:
        if word.startswith("-"):
            continue
        name = os.path.expandvars(os.path.expanduser(word))  # noqa: PTH111 (never raises)
        path = Path(name)
        if program := shutil.which(name):
            yield word, Path(program)
        if os.path.isfile(name) and (interpreted or path.suffix in _SCRIPT_SUFFIXES):  # noqa: PTH113
            yield word, path
        interpreted = bool(_INTERPRETER.fullmatch(path.name))
