"""What a reduction writes for people and for other tools."""

from spirv_reducer.report.reduction import FILES, render

__all__ = ["FILES", "render"]
