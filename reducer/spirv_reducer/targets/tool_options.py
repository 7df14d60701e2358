"""The options of a tool, as a list that can be reduced."""

import re
import shlex
import subprocess
from contextlib import suppress

from spirv_reducer.errors import UsageError

ToolOptions = tuple[tuple[str, ...], ...]
"""Each option is a flag, with the words after it that are no flags."""

PRESETS = ("-O", "-Os")
"""The flags of spirv-opt that stand for a list of passes."""
_SECONDS_FOR_HELP = 10


def parse_options(text: str) -> ToolOptions:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UsageError(f"cannot read --tool-options: {error}") from error
    options: list[tuple[str, ...]] = []
    for word in words:
        options.append((word,) if word.startswith("-") or not options else (*options.pop(), word))
    return tuple(options)


def options_text(options: ToolOptions) -> list[str]:
    return list(map(shlex.join, options))


def opened(options: ToolOptions, spirv_opt: str) -> ToolOptions:
    """With the passes in place of each preset, as far as this spirv-opt's help lists them."""
    if not any(each[0] in PRESETS for each in options):
        return options
    about = ""
    with suppress(OSError, subprocess.SubprocessError):
        words, limit = [spirv_opt, "--help"], _SECONDS_FOR_HELP
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=limit)
        about = done.stdout.decode(errors="replace")
    passes: dict[tuple[str, ...], list[tuple[str, ...]]] = {
        (flag,): [(f"--{name}",) for name in listed.split()]
        for flag, listed in re.findall(r"(?ms)^  (-Os?)$.*?((?:^\t\t\S+\n)+)", about)
    }
    return tuple(part for each in options for part in passes.get(each, [each]))
