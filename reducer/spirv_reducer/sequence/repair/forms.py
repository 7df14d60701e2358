"""Other forms of a step that no longer applies: in another place, or with other operands."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_reducer.sequence.repair.locations import other_descriptors
from spirv_reducer.sequence.repair.site import UNSHARED, Scene, descriptors, fields, operands
from spirv_reducer.sequence.repair.substitutes import stand_ins
from spirv_transformations import Context, Transformation
from spirv_transformations.records import Role

_Choices = dict[str | int, Sequence[Any]]
"""Values for a field by its name, or ids in place of an id. Each list begins with the best."""

# How many ids the forms of one step may name, all together. Large steps are slow to check.
_EFFORT = 1200
_MOST_OPTIONAL_IDS = 3
# These carry whole instructions, and their preconditions do not know the types of them all.
_SPELLED_OUT = ("add_function", "add_spec_constant_op")


def other_forms(
    step: Transformation,
    scene: Scene,
    module: Module,
    context: Context,
    sources: Callable[[int], list[int] | None],
) -> Iterator[Transformation]:
    """From the least changed to the most. They need not apply.

    `sources` tells what an id was made from, or None if the original has it.
    """
    if _may_race(step, scene):
        return
    described = descriptors(step)
    choices: _Choices = {
        name: other_descriptors(module, old, scene.places[name]) for name, old in described.items()
    }
    if not all(choices.values()):
        return
    point = next((choices[name][0].resolve(module) for name in described), None)
    choices |= _id_choices(step, scene, module, context, sources, point) | _settings(step)
    most = 1 + _EFFORT // (1 + len(step.ids(Role.USED)))
    for picks in islice(_by_rank(list(choices.values())), most):
        picked = dict(zip(choices, picks, strict=True))
        new_ids = {key: value for key, value in picked.items() if isinstance(key, int)}
        changes = {key: value for key, value in picked.items() if isinstance(key, str)}
        yield attrs.evolve(step.substitute(new_ids), **changes)


def _may_race(step: Transformation, scene: Scene) -> bool:
    """This kind writes to memory that matters and restores it, so it must not cross a barrier."""
    return step.kind == "mutate_pointer" and any(
        scene.ids[i].shared_pointee for i in operands(step)
    )


def _id_choices(
    step: Transformation,
    scene: Scene,
    module: Module,
    context: Context,
    sources: Callable[[int], list[int] | None],
    point: Instruction | None,
) -> _Choices:
    """A missing id must change. One that another step added may, since some must fit together."""
    used = sorted(operands(step) & scene.ids.keys())
    missing = [i for i in used if i not in module]
    added = [i for i in used if i in module and sources(i) is not None]
    keys = sorted(scene.ids.keys() & set(step.ids(Role.KEY)).difference(used))
    stale_blocks = [i for i in keys if i not in module and scene.ids[i].opcode == Op.Label]
    choices: _Choices = {}
    for old in missing + (stale_blocks + added)[:_MOST_OPTIONAL_IDS]:
        others = stand_ins(module, context, scene.ids[old], [*(sources(old) or ()), *used], point)
        if step.kind in _SPELLED_OUT:
            type_id = scene.ids[old].type_id
            others = [i for i in others if type_id and module[i].type_id == type_id]
        choices[old] = others if old in missing else [old, *(i for i in others if i != old)]
        if not choices[old]:
            break
    return choices


def _settings(step: Transformation) -> _Choices:
    """Fields whose other value asks for other declarations, such as `true` for `false`."""
    choices: _Choices = {}
    for name, value in fields(step).items():
        if isinstance(value, bool) and ("condition" in name or (name == "is_atomic" and value)):
            choices[name] = (value, not value)
        elif name.endswith("storage_class") and value in UNSHARED:
            choices[name] = (value, *(other for other in UNSHARED if other != value))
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
