"""The interface of every kind of step."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import attrs

from spirv_ir import IdError, Module
from spirv_protos import pb
from spirv_transformations.context import Context
from spirv_transformations.preconditions import Inapplicable
from spirv_transformations.records import FreshId, Id, Record, Role

_ID_MAP = tuple[tuple[Id, FreshId], ...]


@attrs.frozen
class Transformation(Record, ABC):
    """A step that keeps a module's meaning. It holds ids, never parts of a module.

    The first line of a kind's docstring is what reports say about it.
    """

    supporting: ClassVar[bool] = False
    """Whether steps of this kind mostly serve other steps, and rarely trigger a bug themselves."""
    carries_instructions: ClassVar[bool] = False
    """Whether it holds whole instructions, whose operands' types `check` does not all know."""

    @abstractmethod
    def check(self, module: Module, context: Context) -> None:
        """Raise `Inapplicable`, or let a lookup raise `IdError`, unless the step applies."""

    @abstractmethod
    def apply(self, module: Module, context: Context) -> None:
        """Make the change. Only for a step that has just passed `check`."""

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        """Why a step that has just passed `check` might still spoil the variant.

        It might change the result, leave it undefined, or make the module invalid for Vulkan.
        spirv-fuzz takes such steps, so replay does too; the fuzzer and the reducer make none.
        The reasons name no ids, so that they can be compared between replays.
        """
        return iter(())

    def simpler_forms(self, module: Module) -> list["Transformation"]:
        """Forms that do less than this step, which applies to `module`. They need not apply.

        A kind always lists as many, in the same order. One that equals the step is ignored.
        """
        return []

    def alternatives(self) -> list["Transformation"]:
        """Forms that do much the same with other declarations, such as `false` for `true`."""
        return []

    def may_race(self, module: Module) -> bool:
        """Whether moving this step, which applies to `module`, could make a data race."""
        return False

    def skip_reason(self, module: Module, context: Context) -> str | None:
        """Why the step does not apply, or None if it does."""
        try:
            self.check(module, context)
        except (Inapplicable, IdError) as reason:
            return str(reason)
        return None

    def is_applicable(self, module: Module, context: Context) -> bool:
        return self.skip_reason(module, context) is None

    @property
    def kind(self) -> str:
        """The name of the step's field in a recording, which is also that of its file."""
        return type(self).__module__.rpartition(".")[2]

    def fresh_ids(self) -> set[int]:
        return set(self.ids(Role.FRESH)) - {0}

    def used_ids(self) -> set[int]:
        """The ids that the step works on and does not itself set aside."""
        return set(self.ids(Role.USED)) - self.fresh_ids() - {0}

    def counterparts(self) -> dict[int, int]:
        """For each fresh id that a map of the step sets aside for an old id, that old id."""
        maps = (field.name for field in attrs.fields(type(self)) if field.type == _ID_MAP)
        return {fresh: old for name in maps for old, fresh in getattr(self, name)}

    @cached_property
    def highest_fresh_id(self) -> int:
        return max(self.ids(Role.FRESH), default=0)

    def to_message(self) -> pb.Transformation:
        return pb.Transformation(**{self.kind: self.message_fields()})
