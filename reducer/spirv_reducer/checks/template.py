"""Shell commands in which `{}` stands for a module."""

import re
import shlex
from pathlib import Path

from spirv_reducer.errors import UsageError

_TOKEN = r"(?s)\{\}|\$TMPDIR\b|\$\{TMPDIR\}|\\[^']|\$\(|[<>]&|."


class Template:
    def __init__(self, command: str) -> None:
        self.text = command.strip()
        if not self.text:
            raise UsageError("the command to run is empty")
        if "{}" not in self.text:
            if any(token in "|&;\n" and not quote for token, quote in _scan(self.text)):
                raise UsageError(f"cannot tell where the module goes in '{self.text}': write {{}}")
            self.text += " {}"

    def fill(self, module: Path) -> str:
        """The command for `module`, whatever its name holds and however `{}` was quoted."""
        word = shlex.quote(str(module))
        if word == str(module):
            return self.text.replace("{}", word)
        parts = []
        for token, quote in _scan(self.text):
            if token == "{}":
                parts.append(f"{quote}{word}{quote}")
            elif "TMPDIR" in token and not quote:
                parts.append(f'"{token}"')  # It lies beside the module, so it needs quotes too.
            else:
                parts.append(token)
        return "".join(parts)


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
