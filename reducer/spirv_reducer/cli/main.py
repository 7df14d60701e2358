"""The `shrink` command."""

import importlib
import os
import sys
from collections.abc import Sequence

from spirv_reducer.process.command import run_command

# Each is a module here with a `main`. It is imported on demand, to keep start-up short.
_FIRST_SUBCOMMANDS = ("replay", "show", "triage", "export")
_LATER_SUBCOMMANDS = ("run", "fuzz", "generate", "hunt", "recheck", "mark")
_FIRST_CHECK_FLAGS = ("--interesting", "--run", "--vulkan")
_IN_A_CASE_FOLDER = ("seq.pb", "seq.json", "variant.spv")


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    name = words.pop(0) if words and _begins_with_subcommand(words) else "reduce"
    return run_command(lambda: importlib.import_module(f"{__package__}.{name}").main(words))


def _begins_with_subcommand(words: list[str]) -> bool:
    """A case that is named like a later command is reduced, as it was before that command came."""
    if words[0] not in _LATER_SUBCOMMANDS:
        return words[0] in _FIRST_SUBCOMMANDS
    files = (words[0], *(f"{words[0]}/{name}" for name in _IN_A_CASE_FOLDER))
    has_check = any(word.partition("=")[0] in _FIRST_CHECK_FLAGS for word in words)
    if not (has_check and any(map(os.path.isfile, files))):
        return True
    from spirv_reducer.cli.reduce import is_reduction

    return not is_reduction(words)
