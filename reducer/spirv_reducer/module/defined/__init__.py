"""Reducing a module that shows a wrong result. Every candidate is defined on its inputs."""

from spirv_reducer.module.defined.schedule import reduce_defined_module

__all__ = ["reduce_defined_module"]
