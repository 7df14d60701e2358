"""Shell commands in which `{}` stands for a module, and `{out}` for a tool's output."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

import attrs

from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options

_OUTPUT, _SEED = r"(?<!\$)\{out\}", r"(?<!\$)\{seed\}"  # After a $, it is the shell's variable.
_PLACEHOLDER = r"\{\}|(?<!\$)\{[a-z_]+\}"
_TOKEN = rf"(?s){_PLACEHOLDER}|" r"\$TMPDIR\b|\$\{TMPDIR\}|\\[^']|\$\(|[<>]&|."


class Template:
    def __init__(self, command: str) -> None:
        self.text = command.strip()
        if not self.text:
            raise UsageError("the command to run is empty")
        if "{}" not in self.text:
            if any(token in "|&;\n" and not quote for token, quote in _scan(self.text)):
                raise UsageError(f"cannot tell where the module goes in '{self.text}': write {{}}")
            self.text += " {}"

    @property
    def has_output(self) -> bool:
        return re.search(_OUTPUT, self.text) is not None

    def fill(self, module: Path, output: Path | None = None) -> str:
        """The command for these files, whatever their names hold and however `{}` was quoted."""
        return filled(self.text, {"{}": str(module)} | ({"{out}": str(output)} if output else {}))

    def standalone(self, module: Path, output: Path | None = None) -> str:
        """The same for a user to run, with a TMPDIR of its own if it names one."""
        command = self.fill(module, output)
        return f'(export TMPDIR="$(mktemp -d)"; {command})' if "TMPDIR" in command else command


def placeholders_in(command: str) -> set[str]:
    return set(re.findall(_PLACEHOLDER, command))


def filled(command: str, values: Mapping[str, str]) -> str:
    """The command with a word for each of these placeholders. An empty value leaves no word."""
    words = {token: value and shlex.quote(value) for token, value in values.items()}
    if words == values:
        return re.sub(_PLACEHOLDER, lambda m: words.get(m[0], m[0]), command)
    parts = []
    for token, quote in _scan(command):
        if token in words:
            parts.append(f"{quote}{words[token]}{quote}")
        elif "TMPDIR" in token and not quote:
            parts.append(f'"{token}"')  # It lies beside the module, so it needs quotes too.
        else:
            parts.append(token)
    return "".join(parts)


def with_seed(options: Options, seed: int) -> Options:
    """The options with this value for `{seed}` in their command."""
    run, through = (c and re.sub(_SEED, str(seed), c) for c in (options.run, options.through))
    return attrs.evolve(options, run=run, through=through)


def _scan(command: str) -> list[tuple[str, str]]:
    """Cut a command into pieces, each with the quotation mark that is open after it."""
    pieces = []
    opened = [""]
    escaped = False
    for token in re.findall(_TOKEN, command):
        inside = opened[-1]
        if inside == "'":
            if token == "'":
                opened.pop()
        elif escaped:
            pass
        elif (inside, token) in (('"', '"'), ("(", ")"), ("`", "`")):
            opened.pop()
        elif token in ("$(", "`") or (inside != '"' and token in ("'", '"', "(")):
            opened.append(token[-1])
        escaped = token == "\\" and inside != "'"
        pieces.append((token, opened[-1].strip("(`")))
    return pieces
