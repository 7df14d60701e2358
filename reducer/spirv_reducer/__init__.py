"""Reduce SPIR-V bugs. The names here are the whole public API: see docs/api.md."""

import importlib
from typing import TYPE_CHECKING

from spirv_reducer.errors import (
    NotInterestingError,
    OriginalInterestingError,
    ShrinkError,
    UndefinedError,
)

__all__ = [
    "Bug",
    "Case",
    "Hunt",
    "NotInterestingError",
    "OriginalInterestingError",
    "Reduction",
    "Run",
    "ShrinkError",
    "UndefinedError",
    "fuzz",
    "generate",
    "hunt",
    "load",
    "reduce",
    "replay",
    "run",
]

if TYPE_CHECKING:
    from spirv_reducer.api import Reduction, load, reduce, replay
    from spirv_reducer.case.loading import Case
    from spirv_reducer.hunting.api import Bug, Hunt, fuzz, generate, hunt
    from spirv_reducer.references.run_json import Run
    from spirv_reducer.running import run
else:
    # Every command and every Vulkan check imports this package, and few need all of it.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        source = "api"
        if name in ("Run", "run"):  # Only running a module needs NumPy.
            source = "running"
        elif name in ("Bug", "Hunt", "fuzz", "generate", "hunt"):
            source = "hunting.api"
        return getattr(importlib.import_module(f"{__name__}.{source}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
