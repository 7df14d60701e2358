"""Reduce SPIR-V bugs. The names here are the whole public API: see docs/api.md."""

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
    "ShrinkError",
    "UndefinedError",
    "load",
    "reduce",
    "replay",
]

if TYPE_CHECKING:
    from spirv_reducer.api import Reduction, load, reduce, replay
    from spirv_reducer.case.loading import Case
else:
    # Every command and every Vulkan check imports this package, and few need all of it.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from spirv_reducer import api

        return getattr(api, name)

    def __dir__():
        return sorted({*globals(), *__all__})
