"""The needs that can be seen in a program that is not reduced, and so rule a known cause out."""

from collections.abc import Iterable, Iterator

from spirv_ir import Module, Op, Section
from spirv_ir.binary import shared_module
from spirv_ir.grammar import ENUMS, EXTENDED_SETS, INSTRUCTIONS
from spirv_reducer.groups.causes import siblings, traits
from spirv_reducer.groups.entry import EITHER
from spirv_reducer.groups.operations import (
    DEPENDENT_PHIS,
    RARE_SHAPES,
    UNROLL,
    operations_in,
    rare_shapes,
)

_SHOWN_BY = {
    **siblings.FAMILIES,
    siblings.DERIVATIVE: tuple(n for each in siblings.DERIVATIVES for n in siblings.FAMILIES[each]),
    siblings.BOUNDING: (*siblings.FAMILIES[siblings.BOUNDING], "SClamp", "UClamp"),
    traits.LOOP: ("OpLoopMerge",),
    traits.MATRIX: ("MatrixStride",),
    "OpKill": ("OpKill", "OpTerminateInvocation"),
    "OpImageSampleExplicitLod": ("OpImageSampleExplicitLod", "OpImageSampleImplicitLod"),
    **dict.fromkeys(traits.WIDTHS[:2], traits.WIDTHS[:2]),
}
_VISIBLE = frozenset([*RARE_SHAPES, *traits.WIDTHS, DEPENDENT_PHIS, UNROLL]).union(
    INSTRUCTIONS.numbers,
    EXTENDED_SETS["GLSL.std.450"].numbers,
    ENUMS["Decoration"].numbers,
    ENUMS["StorageClass"].numbers,
)


def visible_in(binary: bytes) -> list[str]:
    """Its operations, widths, storage classes, decorations and rare shapes of control flow."""
    return sorted({*operations_in(binary), *_traits(shared_module(binary))})


def signs_of(needs: Iterable[str]) -> list[frozenset[str]]:
    """A program can meet these needs only if one name of each set is visible in it."""
    choices = (
        frozenset(sign for name in need.split(EITHER) for sign in _SHOWN_BY.get(name, (name,)))
        for need in needs
    )
    return [each for each in choices if each <= _VISIBLE]


def _traits(module: Module) -> Iterator[str]:
    for each in module.section(Section.GLOBALS):
        if each.opcode == Op.TypePointer:
            yield traits.enumerant("StorageClass", each.operands[0])
        elif each.opcode in (Op.TypeInt, Op.TypeFloat):
            yield from traits.widths(module, [each.result_id])
    for each in module.section(Section.ANNOTATIONS):
        if each.opcode in (Op.Decorate, Op.MemberDecorate):
            kind = each.operands[1 + (each.opcode == Op.MemberDecorate)]
            yield traits.enumerant("Decoration", kind)
    for function in module.functions:
        for block in function.blocks:
            yield from rare_shapes(module, block)
