"""What a pass is: a list of edits, each with a guess at how likely it is to lose the bug."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple

from spirv_ir import Function, Instruction, Module


class Edit(NamedTuple):
    """`action(draft, subject, *details)` makes the edit, or nothing if it no longer applies."""

    action: Callable[..., None]
    subject: Instruction
    risk: float
    """Minus the logarithm of the chance that the bug survives, so that risks add up."""
    details: tuple[int, ...] = ()
    deletes: bool = False
    """Whether losing the bug to this edit shows that the subject is needed."""

    @property
    def key(self) -> Hashable:
        return self.action, self.subject, self.details


class View(NamedTuple):
    """What a pass may look at."""

    module: Module
    only: Function | None
    """The one function whose blocks may change, if edits are confined."""
    needed: Mapping[Instruction, object]
    """The instructions without which the bug went away, in the order of their finding."""

    @property
    def functions(self) -> list[Function]:
        return [self.only] if self.only else [f for f in self.module.functions if f.blocks]


class Pass(NamedTuple):
    name: str
    description: str
    edits: Callable[[View], Iterable[Edit]]
    """Among edits of about the same risk, earlier ones are tried first."""
    is_local: bool = False
    """Whether it can confine itself to the blocks of one function."""


def sharing(risk: float, edits: Iterable[Edit]) -> list[Edit]:
    """Scale the risks of some edits so that they add up to `risk`."""
    listed = list(edits)
    total = sum(edit.risk for edit in listed)
    return [edit._replace(risk=risk * edit.risk / total) for edit in listed]


def thinned(edits: Iterable[Edit], power: float = 0.8) -> list[Edit]:
    """Lower the risks of edits that are alike: however many there are, a bug needs few."""
    listed = list(edits)
    return [edit._replace(risk=edit.risk / len(listed) ** power) for edit in listed]
