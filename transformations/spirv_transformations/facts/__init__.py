"""What steps have established about a module, for later steps to rely on."""

from spirv_transformations.facts.facts import Facts

__all__ = ["Facts"]
