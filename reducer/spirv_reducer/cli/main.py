"""The `shrink` command."""

import importlib
import sys
from collections.abc import Sequence

from spirv_reducer.process.command import run_command

# Each is a module of `commands` with a `main`. It is imported on demand, to keep start-up short.
_SUBCOMMANDS = (
    *("replay", "show", "run", "export", "fuzz", "generate"),
    *("triage", "hunt", "recheck", "mark"),
)


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    name = words.pop(0) if words and words[0] in _SUBCOMMANDS else "reduce"
    module = f"{__package__}.commands.{name}"
    return run_command(lambda: importlib.import_module(module).main(words))
