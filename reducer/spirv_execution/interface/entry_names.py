"""Naming entry points, of which several may share a name."""

from spirv_execution.interface.reflection import entry_points_of, names_of
from spirv_ir import Module


def entry_point_names(module: Module) -> list[str]:
    """The shortest name that picks each entry point."""
    known = [names_of(each) for each in entry_points_of(module)]
    plain = [name for name, _ in known]
    return [name if plain.count(name) == 1 else full for name, full in known]
