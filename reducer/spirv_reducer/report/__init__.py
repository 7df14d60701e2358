"""What a reduction writes for people and for other tools."""

from spirv_reducer.report.reduction import render
from spirv_reducer.report.tools import tool_versions

__all__ = ["render", "tool_versions"]
