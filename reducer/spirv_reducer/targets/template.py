"""Shell commands in which `{}` is a module, `{out}` a tool's output, `{options}` its options."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

import attrs

from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options
from spirv_reducer.targets.tool_options import ToolOptions, parse_options

_OUTPUT, _SEED = r"(?<!\$)\{out\}", r"(?<!\$)\{seed\}"  # After a $, it is the shell's variable.
_PLACEHOLDER = r"\{\}|(?<!\$)\{[a-z_]+\}"
_OPTIONS = "{options}"
_SPIRV_OPT = (
    r"(?<![^\s;&|(])(?P<program>(?:[\w./+-]*/)?spirv-opt)\s(?:[^;&|\n]*?\s)??"
    r"(?P<options>-Os?|\{options\})(?![^\s;&|)])"
)
_TOKEN = rf"(?s){_PLACEHOLDER}|" r"\$TMPDIR\b|\$\{TMPDIR\}|\\[^']|\$\(|[<>]&|."


class Template:
    def __init__(self, command: str, options: str | None = None) -> None:
        self.text = command.strip()
        if not self.text:
            raise UsageError("the command to run is empty")
        if "{}" not in self.text:
            if any(token in "|&;\n" and not quote for token, quote in _scan(self.text)):
                raise UsageError(f"cannot tell where the module goes in '{self.text}': write {{}}")
            self.text += " {}"
        if (options is None) == (_OPTIONS in placeholders_in(self.text)):
            raise UsageError(f"--tool-options and {_OPTIONS} in the command go together")
        self.options = parse_options(options or "")
        self._text = self.text
        calls = list(re.finditer(_SPIRV_OPT, self.text))
        call = calls[0] if len(calls) == 1 else None
        self.spirv_opt = call["program"] if call else None
        """The one spirv-opt that gets the options or has a preset, if there is just one."""
        self.is_preset_implied = call is not None and options is None
        """Whether a preset in the command is taken for its options."""
        if call and options is None:
            self.options = ((call["options"],),)
            self._text = self.text[: call.start("options")] + _OPTIONS + self.text[call.end() :]

    @property
    def has_options(self) -> bool:
        return _OPTIONS in placeholders_in(self._text)

    @property
    def has_output(self) -> bool:
        return re.search(_OUTPUT, self.text) is not None

    def fingerprint(self) -> str:
        """Of the options that the user gave."""
        return f" {self.options}" if self.has_options and not self.is_preset_implied else ""

    def fill(
        self, module: Path, output: Path | None = None, options: ToolOptions | None = None
    ) -> str:
        """The command for these files, whatever their names hold and however `{}` was quoted."""
        words = [word for each in (self.options if options is None else options) for word in each]
        values: dict[str, str | list[str]] = {"{}": str(module), _OPTIONS: words}
        return filled(self._text, values | ({"{out}": str(output)} if output else {}))

    def standalone(
        self, module: Path, output: Path | None = None, options: ToolOptions | None = None
    ) -> str:
        """The same for a user to run, with a TMPDIR of its own if it names one."""
        command = self.fill(module, output, options)
        return f'(export TMPDIR="$(mktemp -d)"; {command})' if "TMPDIR" in command else command


def placeholders_in(command: str) -> set[str]:
    return set(re.findall(_PLACEHOLDER, command))


def filled(command: str, values: Mapping[str, str | list[str]]) -> str:
    """The command with a word, or a list of them, for each of these placeholders.

    An empty value leaves no word.
    """
    words = {
        token: each if isinstance(each, list) else [each] * bool(each)
        for token, each in values.items()
    }
    if all(shlex.quote(word) == word for each in words.values() for word in each):
        return re.sub(_PLACEHOLDER, lambda m: " ".join(words.get(m[0], [m[0]])), command)
    parts = []
    for token, quote in _scan(command):
        if token in words:
            parts.append(" ".join(f"{quote}{shlex.quote(each)}{quote}" for each in words[token]))
        elif "TMPDIR" in token and not quote:
            parts.append(f'"{token}"')  # It lies beside the module, so it needs quotes too.
        else:
            parts.append(token)
    return "".join(parts)


def takes_options(options: Options) -> bool:
    return _OPTIONS in placeholders_in(options.run or options.through or "")


def with_seed(options: Options, seed: int) -> Options:
    """The options with this value for `{seed}` in their command."""
    run, through = (c and re.sub(_SEED, str(seed), c) for c in (options.run, options.through))
    return attrs.evolve(options, run=run, through=through)


def as_hunted(options: Options, seed: int | None, then: Mapping[str, object] | None) -> Options:
    """The options for a case again. A hunt's has its seed, and the tool's options that it drew."""
    drawn = (then or {}).get("tool_options")
    if seed is not None and isinstance(drawn, str) and takes_options(options):
        options = attrs.evolve(options, tool_options=drawn)
    return with_seed(options, seed or 0)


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
