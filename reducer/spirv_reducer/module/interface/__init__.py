"""How a module meets its pipeline, and the rules by which a reduction may change that."""

from spirv_reducer.module.interface.description import (
    EntryPoint,
    ModuleInterface,
    have_same_interface,
)
from spirv_reducer.module.interface.rules import InterfaceRule
from spirv_reducer.module.interface.varyings import Location, Varying, Varyings, varyings_of

__all__ = [
    "EntryPoint",
    "InterfaceRule",
    "Location",
    "ModuleInterface",
    "Varying",
    "Varyings",
    "have_same_interface",
    "varyings_of",
]
