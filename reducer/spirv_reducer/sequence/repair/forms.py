"""Other forms of a step that no longer applies: in another place, or with other operands."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_reducer.sequence.repair.locations import other_descriptors
from spirv_reducer.sequence.repair.site import StepSite, descriptors, operands
from spirv_reducer.sequence.repair.substitutes import substitute_ids
from spirv_transformations import Context, Transformation
from spirv_transformations.records import Role

_Choices = dict[str | int, Sequence[Any]]
"""Values for a field by its name, or ids in place of an id. Each list begins with the best."""

# How many ids the forms of one step may name, all together. Large steps are slow to check.
_MOST_IDS_NAMED = 1200
_MOST_OPTIONAL_IDS = 3


def other_forms(
    step: Transformation,
    site: StepSite,
    module: Module,
    context: Context,
    sources: Callable[[int], list[int] | None],
) -> Iterator[Transformation]:
    """Yields other forms of a step, from the least changed to the most. They need not apply.

    `sources` tells what an id was made from, or None if the original has it.
    """
    if site.may_race:
        return
    described = descriptors(step)
    choices: _Choices = {
        name: other_descriptors(module, old, site.locations[name])
        for name, old in described.items()
    }
    if not all(choices.values()):
        return
    point = next((choices[name][0].resolve(module) for name in described), None)
    choices |= _id_choices(step, site, module, context, sources, point)
    most = 1 + _MOST_IDS_NAMED // (1 + len(step.ids(Role.USED)))
    bases = (step, *step.alternatives())
    for *picks, base in islice(_by_rank([*choices.values(), bases]), most):
        picked = dict(zip(choices, picks, strict=True))
        new_ids = {key: value for key, value in picked.items() if isinstance(key, int)}
        changes = {key: value for key, value in picked.items() if isinstance(key, str)}
        yield attrs.evolve(base.substitute(new_ids), **changes)


def _id_choices(
    step: Transformation,
    site: StepSite,
    module: Module,
    context: Context,
    sources: Callable[[int], list[int] | None],
    point: Instruction | None,
) -> _Choices:
    """Lists substitutes for missing ids, and for those that other steps added."""
    used = sorted(operands(step) & site.ids.keys())
    missing = [i for i in used if i not in module]
    added = [i for i in used if i in module and sources(i) is not None]
    keys = sorted(site.ids.keys() & set(step.ids(Role.KEY)).difference(used))
    stale_blocks = [i for i in keys if i not in module and site.ids[i].opcode == Op.Label]
    choices: _Choices = {}
    for old in missing + (stale_blocks + added)[:_MOST_OPTIONAL_IDS]:
        others = substitute_ids(
            module, context, site.ids[old], [*(sources(old) or ()), *used], point
        )
        if step.carries_instructions:
            type_id = site.ids[old].type_id
            others = [i for i in others if type_id and module[i].type_id == type_id]
        choices[old] = others if old in missing else [old, *(i for i in others if i != old)]
        if not choices[old]:
            break
    return choices


def _by_rank(choices: Sequence[Sequence[Any]]) -> Iterator[list[Any]]:
    """Each way to pick one from each list, in the order of the sum of their indices."""
    level = [(0,) * len(choices)] if all(choices) else []
    while level:
        for ranks in level:
            yield [values[rank] for values, rank in zip(choices, ranks, strict=True)]
        raised = (
            (*ranks[:slot], rank + 1, *ranks[slot + 1 :])
            for ranks in level
            for slot, rank in enumerate(ranks)
            if rank + 1 < len(choices[slot])
        )
        level = list(dict.fromkeys(raised))
