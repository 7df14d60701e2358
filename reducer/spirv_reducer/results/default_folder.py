"""Choosing a result folder when the user names none."""

import itertools
import json
import re
from contextlib import suppress
from pathlib import Path

from spirv_reducer.options import Options
from spirv_reducer.results import VERDICT_LOG
from spirv_reducer.results.saving import summary_in

_NAMING_THE_BUG = (
    *("interesting", "run", "through", "vulkan", "runner", "devices", "against"),
    *("match", "differs", "exact", "inputs", "tool_options"),
)


def default_folder(stem: str, case_digest: str, options: Options) -> Path:
    """Returns the folder that has this case's result under this check, or else one with none."""
    first = f"{stem}-reduced"
    for folder in folders_for(stem):
        if _holds(folder, case_digest, options):
            return folder
    folders = (Path(first if n == 1 else f"{first}-{n}") for n in itertools.count(1))
    return next(folder for folder in folders if summary_in(folder) is None)


def folders_for(stem: str) -> list[Path]:
    """Those in the working directory that are named as results of an input with this stem."""
    pattern = re.compile(rf"{re.escape(stem)}-reduced(-\d+)?")
    with suppress(OSError):
        return [each for each in sorted(Path().iterdir()) if pattern.fullmatch(each.name)]
    return []


def _holds(folder: Path, case_digest: str, options: Options) -> bool:
    summary = summary_in(folder)
    if summary is None or summary.options is None or _last_case_in(folder) != case_digest:
        return False
    earlier = Options.from_given(summary.options)
    return all(getattr(earlier, name) == getattr(options, name) for name in _NAMING_THE_BUG)


def _last_case_in(folder: Path) -> object:
    """The digest of the case in the last header of the verdict log."""
    with suppress(OSError, ValueError):
        for line in reversed((folder / VERDICT_LOG).read_bytes().splitlines()):
            if line.startswith(b'{"format"'):
                return json.loads(line).get("inputs")
    return None
