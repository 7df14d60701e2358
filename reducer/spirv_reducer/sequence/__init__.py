"""Reducing a recording: deleting steps, then editing those that are left."""

from spirv_reducer.sequence.strategies import Strategy, reduce_sequence

__all__ = ["Strategy", "reduce_sequence"]
