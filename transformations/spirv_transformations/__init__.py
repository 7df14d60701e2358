"""The steps of spirv-fuzz recordings, and their replay."""

from spirv_transformations.context import Context
from spirv_transformations.descriptors import IdUseDescriptor, InstructionDescriptor
from spirv_transformations.preconditions import Inapplicable, require, require_fresh
from spirv_transformations.records import FreshId, Id, Record
from spirv_transformations.transformation import Transformation

__all__ = [
    "Context",
    "FreshId",
    "Id",
    "IdUseDescriptor",
    "Inapplicable",
    "InstructionDescriptor",
    "Record",
    "Transformation",
    "require",
    "require_fresh",
]
