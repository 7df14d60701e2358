"""Keeping steps alive when what they rested on is gone.

A mended step is an ordinary step. It is only taken if its precondition holds, and that is what
guarantees that the variant means what the original means.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import attrs

from spirv_ir import Instruction, Op
from spirv_reducer.sequence.places import other_descriptors
from spirv_reducer.sequence.scene import Scene, descriptors, fields
from spirv_reducer.sequence.stand_ins import UNSHARED, stand_ins
from spirv_transformations import Transformation
from spirv_transformations.records import Role
from spirv_transformations.replay import Replayer

Steps = dict[int, Transformation]
"""Steps in order, by numbers that stay the same while steps are edited and deleted."""

# How many ids the forms that are tried for one step may name, all together.
_EFFORT = 1200
_MOST_OPTIONAL_IDS = 3


class Mender:
    def __init__(self, replayer: Replayer, steps: Steps) -> None:
        """All of `steps` must apply."""
        self.steps = steps
        self._replayer = replayer
        self._reserved = max((step.highest_fresh_id for step in steps.values()), default=0)
        self._scenes: dict[int, Scene] = {}
        self._producers = {i: number for number, step in steps.items() for i in step.fresh_ids()}
        self.declarations: set[int] = set()
        """The steps that change no function."""
        done: list[Transformation] = []
        replayer.replay(done, self._reserved)
        for number, step in steps.items():
            self._scenes[number] = Scene.of(step, replayer.module, replayer.context)
            done.append(step)
            replayer.replay(done, self._reserved)
            if not any(edited.function for edited in replayer.edits[-1]):
                self.declarations.add(number)

    def mend(
        self, edits: Mapping[int, Transformation | None], needed: Collection[int] = ()
    ) -> Steps | None:
        """The steps after replacing or deleting some. Those that cannot be mended go too.

        None if that would be the fate of one that is needed.
        """
        mended: Steps = {}
        pending = {number: edits.get(number, step) for number, step in self.steps.items()}
        rest = [(number, step) for number, step in pending.items() if step]
        while rest:
            steps = [*mended.values(), *(step for _, step in rest)]
            refused = self._first_refused(steps)
            standing = refused - len(mended)
            mended.update(rest[:standing])
            if refused == len(steps):
                break
            (number, step), *rest = rest[standing:]
            self._replayer.replay(steps[:refused], self._reserved)
            if form := self._applicable_form(number, step):
                mended[number] = form
                if not self._replayer.replay(list(mended.values()), self._reserved)[-1]:
                    del mended[number]
            if number not in mended and (number in needed or number in edits):
                return None
        return mended

    def _first_refused(self, steps: Sequence[Transformation]) -> int:
        refusals = self._replayer.refusals
        for index in self._replayer.stepwise(steps, self._reserved):
            if refusals[index]:
                break
        return next((index for index, reason in enumerate(refusals) if reason), len(steps))

    def _applicable_form(self, number: int, step: Transformation) -> Transformation | None:
        module, context = self._replayer.module, self._replayer.context
        if self._uses_shared_memory(number, step):
            return None
        forms = islice(self._forms(number, step), 1 + _EFFORT // (1 + len(step.ids(Role.USED))))
        return next((form for form in forms if form.is_applicable(module, context)), None)

    def _uses_shared_memory(self, number: int, step: Transformation) -> bool:
        """No precondition sees that an access moved across a barrier can race."""
        module = self._replayer.module
        operands = step.used_ids() - _anchors(step)
        types = (module.get(self._scenes[number].ids[i].type_id) for i in self._known(number, operands))
        return bool(descriptors(step)) and any(
            each and each.opcode == Op.TypePointer and each.operands[0] not in UNSHARED
            and step.kind == "mutate_pointer"
            for each in types
        )

    def _known(self, number: int, ids: Collection[int]) -> list[int]:
        return [i for i in self._scenes[number].ids if i in ids]

    def _forms(self, number: int, step: Transformation) -> Iterator[Transformation]:
        """Other forms of the step, from the least changed to the most."""
        module, scene = self._replayer.module, self._scenes[number]
        described = descriptors(step)
        choices: dict[str | int, Sequence[Any]] = {
            name: other_descriptors(module, old, scene.places[name])
            for name, old in described.items()
        }
        if not all(choices.values()):
            return
        point = next((choices[name][0].resolve(module) for name in described), None)
        choices |= self._id_choices(number, step, point)
        choices |= _settings(step)
        for picks in _by_rank(list(choices.values())):
            picked = dict(zip(choices, picks, strict=True))
            new_ids = {key: value for key, value in picked.items() if isinstance(key, int)}
            changes = {key: value for key, value in picked.items() if isinstance(key, str)}
            yield attrs.evolve(step.substitute(new_ids), **changes)

    def _id_choices(
        self, number: int, step: Transformation, point: Instruction | None
    ) -> dict[str | int, Sequence[Any]]:
        """A missing id must change. One that another step added may, since ids go together."""
        module, scene = self._replayer.module, self._scenes[number]
        operands = self._known(number, _operands(step))
        missing = [i for i in operands if i not in module]
        added = [i for i in operands if i in module and i in self._producers]
        keys = self._known(number, set(step.ids(Role.KEY)).difference(operands))
        stale_blocks = [i for i in keys if i not in module and scene.ids[i].opcode == Op.Label]
        optional = [*stale_blocks, *added][:_MOST_OPTIONAL_IDS]
        choices: dict[str | int, Sequence[Any]] = {}
        for old in (*missing, *optional):
            relatives = [*self._sources(old), *operands]
            others = stand_ins(module, self._replayer.context, scene.ids[old], relatives, point)
            # A larger limit could make a harmless function run for hours.
            if old == getattr(step, "loop_limit_constant_id", 0):
                others = [i for i in others if module[i].operands <= scene.ids[old].operands]
            choices[old] = others if old in missing else [old, *(i for i in others if i != old)]
        return choices

    def _sources(self, made_id: int) -> list[int]:
        """What the step that made an id worked on, and so on through ids that are gone."""
        sources, seen = [made_id], {made_id}
        for source in sources:
            if source in self._producers and (source == made_id or source not in self._replayer.module):
                further = [i for i in self._scenes[self._producers[source]].ids if i not in seen]
                sources += further
                seen.update(further)
        return sources[1:]


def _anchors(step: Transformation) -> set[int]:
    return step.used_ids() - _operands(step)


def _operands(step: Transformation) -> set[int]:
    """The ids that a step uses outside its descriptors."""
    ids = step.ids(Role.USED)
    for descriptor in descriptors(step).values():
        for anchor in descriptor.ids(Role.USED):
            ids.remove(anchor)
    return set(ids) & step.used_ids()


def _settings(step: Transformation) -> dict[str | int, Sequence[Any]]:
    """Fields whose other value asks for other declarations, such as `true` for `false`."""
    choices: dict[str | int, Sequence[Any]] = {}
    for name, value in fields(step).items():
        if isinstance(value, bool) and "condition" in name:
            choices[name] = (value, not value)
        elif name.endswith("storage_class") and value in UNSHARED:
            choices[name] = (value, *(other for other in UNSHARED if other != value))
        elif name == "is_atomic" and value:
            choices[name] = (True, False)
    return choices


def _by_rank(choices: Sequence[Sequence[Any]]) -> Iterator[tuple[Any, ...]]:
    """Each way to pick one from each list, in the order of the sum of their indices."""
    if not all(choices):
        return
    level = [(0,) * len(choices)]
    while level:
        yield from (tuple(each[i] for each, i in zip(choices, ranks, strict=True)) for ranks in level)
        raised = (
            (*ranks[:slot], rank + 1, *ranks[slot + 1 :])
            for ranks in level
            for slot, rank in enumerate(ranks)
            if rank + 1 < len(choices[slot])
        )
        level = list(dict.fromkeys(raised))
