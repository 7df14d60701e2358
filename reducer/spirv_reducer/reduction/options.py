"""How a reduction is to run."""

from collections.abc import Mapping
from pathlib import Path

import attrs

from spirv_reducer.engine.settings import Settings
from spirv_reducer.sequence import Strategy


@attrs.frozen(kw_only=True)
class Options:
    settings: Settings = attrs.Factory(Settings)
    strategy: Strategy = Strategy.BISECT
    whole_steps: bool = False
    """Only delete steps, and edit none."""
    then_module: bool = False
    skipped_passes: tuple[str, ...] = ()
    only_function: int = 0
    check_original: bool = True
    kinds_by_signature: Mapping[str, frozenset[str]] = attrs.Factory(dict)
    """The kinds of step that earlier cases of each failure needed. They are tried first."""
    command: str | None = None
    """The command line that repeats this reduction, for the report."""
    inputs: Path | None = None
    """The check's input file, which no save may overwrite."""
    shown_directory: Path | None = None
    shown_output: Path | None = None
    """For the report's commands, if the user knows these two folders by other paths."""
