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
    "Case",
    "NotInterestingError",
    "OriginalInterestingError",
    "Reduction",
    "Run",
    "ShrinkError",
    "UndefinedError",
    "load",
    "reduce",
    "replay",
    "run",
]

if TYPE_CHECKING:
    from spirv_reducer.api import Reduction, load, reduce, replay
    from spirv_reducer.case.loading import Case
    from spirv_reducer.checks.single_run import Run, run
else:
    # Every command and every Vulkan check imports this package, and few need all of it.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        # Only running a module needs NumPy.
        source = "checks.single_run" if name in ("Run", "run") else "api"
        return getattr(importlib.import_module(f"{__name__}.{source}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
