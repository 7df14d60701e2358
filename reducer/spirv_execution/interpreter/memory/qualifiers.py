"""The decorations that say how memory may be accessed. A layout carries them to each scalar."""

from collections.abc import Iterable

import attrs

from spirv_execution.interface.shapes import members_of
from spirv_execution.interface.slots import descriptor_type
from spirv_execution.interpreter.types import Layout
from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import decorations
from spirv_ir.enums import Decoration

_QUALIFIERS = frozenset(
    {
        Decoration.Aliased,
        Decoration.Coherent,
        Decoration.NonReadable,
        Decoration.NonWritable,
        Decoration.Volatile,
    }
)


def qualifiers_of(module: Module, declaration: int) -> frozenset[int]:
    """Those of a variable or a parameter."""
    found = decorations(module, declaration)
    return _QUALIFIERS.intersection(i.operands[1] for i in found if i.opcode == Op.Decorate)


def is_read_only(module: Module, variable: Instruction) -> bool:
    """Whether a variable with a binding is NonWritable, or all its members are."""
    declared = descriptor_type(module, variable)
    members = members_of(module, declared.result_id) if declared.opcode == Op.TypeStruct else [{}]
    return Decoration.NonWritable in qualifiers_of(module, variable.result_id) or all(
        Decoration.NonWritable in each for each in members
    )


def qualified(layout: Layout, qualifiers: frozenset[int]) -> Layout:
    """The layout with more qualifiers on all its parts."""
    if qualifiers <= layout.qualifiers:
        return layout
    parts = tuple(qualified(part, qualifiers) for part in layout.parts)
    return attrs.evolve(layout, parts=parts, qualifiers=layout.qualifiers | qualifiers)


def as_declared(module: Module, layout: Layout, variable: int) -> Layout:
    """The layout of a variable with a binding, with its own qualifiers and its members'."""
    return with_members(module, layout, qualifiers_of(module, variable), variable)


def with_members(module: Module, layout: Layout, own: frozenset[int], variable: int) -> Layout:
    """The layout as `variable` reaches it, with these qualifiers and those of its members."""

    def within(layout: Layout, qualifiers: frozenset[int]) -> Layout:
        members: Iterable[Iterable[int]] = [()] * len(layout.parts)
        if layout.type.opcode == Op.TypeStruct:
            members = members_of(module, layout.type.id)
        parts = tuple(
            within(part, qualifiers | _QUALIFIERS.intersection(member))
            for part, member in zip(layout.parts, members, strict=True)
        )
        return attrs.evolve(layout, parts=parts, qualifiers=qualifiers, variable=variable)

    return within(layout, own)
