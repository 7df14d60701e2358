"""Reducing a module itself: freely for a crash, and keeping it defined for a wrong result."""

from spirv_reducer.module import schedule
from spirv_reducer.module.defined import DEFINED_PASSES
from spirv_reducer.module.defined.draft import TracePass
from spirv_reducer.module.edit import Pass
from spirv_reducer.module.schedule import reduce_module

PASSES: tuple[Pass | TracePass, ...] = (
    *schedule.PASSES,
    *(each for each in DEFINED_PASSES if each not in schedule.PASSES),
)

__all__ = ["PASSES", "reduce_module"]
