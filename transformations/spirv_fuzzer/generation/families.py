"""Chooses a seed's families, and fits their forms into expressions and statements."""

from collections.abc import Sequence

from spirv_fuzzer.generation import arithmetic, branches, features, functions, loops, outputs
from spirv_fuzzer.generation.context import Context, Family
from spirv_fuzzer.generation.values import Type, Value
from spirv_ir import Op
from spirv_ir.enums import ExecutionModel

_NESTING = (loops.loop, loops.loop, branches.if_else, functions.call_statement)
_ROOM_FOR_A_CONSTRUCT = 20


def choose(context: Context, families: Sequence[Family]) -> None:
    choices = context.choices
    has_workgroups = context.stage == ExecutionModel.GLCompute and choices.has(features.INVOCATIONS)
    context.families = [
        family
        for family in choices.shuffled(families)
        if not family.stages or context.stage in family.stages
        if has_workgroups or not family.needs_workgroups
        if choices.has(family.feature)
    ]


def _fitting(context: Context) -> list[Family]:
    function = context.function
    if function.is_only_uniform:
        return [family for family in context.families if family.suits_uniform_code]
    return [f for f in context.families if function.is_converged or not f.needs_convergence]


def expression(context: Context, type_: Type, depth: int) -> Value | None:
    """An integer that is made from what a family's source gives."""
    families = [family for family in _fitting(context) if family.sources]
    if type_.opcode != Op.TypeInt or not families:
        return None
    source = context.choices.from_subset(context.choices.one_of(families).sources)
    value = source(context, depth)
    if value and value.type.opcode != Op.TypeInt:
        value = outputs.checksum(context, value)
    return value and arithmetic.convert(context, value, type_)


def statement(context: Context, size: int) -> None:
    families, awaited, context.awaited = _fitting(context), context.awaited, None
    if families:
        family = awaited if awaited in families else context.choices.one_of(families)
        statement_of(context, family, size)


def nested_statement_of(context: Context, family: Family, size: int) -> None:
    """A loop, a selection or a function that starts with a statement of this family."""
    is_uniform = family.needs_convergence or context.choices.chance(0.3)
    context.awaited = family
    with context.steered(is_uniform):
        context.choices.one_of(_NESTING)(context, size + _ROOM_FOR_A_CONSTRUCT)
    context.awaited = None


def statement_of(context: Context, family: Family, size: int) -> None:
    choices, may_nest = context.choices, context.function.may_nest
    if family.statements and may_nest and not (family.sources and choices.chance(0.6)):
        with context.steered(is_uniform=True):
            choices.from_subset(family.statements)(context, size)
    elif family.sources and (value := choices.from_subset(family.sources)(context, 1)):
        outputs.output(context, value)
