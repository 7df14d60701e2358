"""Reducing a module itself. That changes what it means, so it suits crashes."""

from spirv_reducer.module.schedule import PASSES, reduce_module

__all__ = ["PASSES", "reduce_module"]
