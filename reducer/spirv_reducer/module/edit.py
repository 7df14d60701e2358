"""A pass lists edits, each with a guess at how likely it is to lose the bug."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import islice
from typing import NamedTuple

import attrs

from spirv_ir import Block, Function, Instruction, Module
from spirv_reducer.search.guesses import SHARING
from spirv_reducer.signatures.mentions import Mentions


@attrs.frozen
class Edit:
    """Describes a change: `action(draft, subject, *details)` makes it, if it still applies."""

    action: Callable[..., None]
    subject: Instruction
    risk: float = attrs.field(eq=False)
    details: tuple[int, ...] = ()
    deletes: bool = False
    """Whether losing the bug to this edit shows that the subject is needed."""
    defers_repair: bool = False
    """Whether a run of edits with this action needs no repair in between, as deletions do not."""

    def scaled(self, factor: float) -> "Edit":
        return attrs.evolve(self, risk=self.risk * factor)


class View(NamedTuple):
    """What a pass may look at."""

    module: Module
    only: Function | None
    """The one function whose blocks may change, if edits are confined."""
    needed: Mapping[Instruction, object]
    """The instructions without which the bug went away, in the order of their finding."""
    refused: Collection[Edit]
    """The edits that lost the bug. A pass may list finer ones in their place."""
    mentions: Mentions = Mentions()
    """What the check's message about the module speaks of."""
    once_needed: Collection[Instruction] = ()
    """The instructions that were needed until the code that used them went."""
    analysis: object = None
    """What the editor has worked out about the module, for the passes that it was made for."""
    interface: Collection[Instruction] = ()
    """The variables and constants that stay for the pipeline's sake, even if nothing uses them."""

    @property
    def functions(self) -> list[Function]:
        return [self.only] if self.only else [f for f in self.module.functions if f.blocks]

    @property
    def blocks(self) -> list[Block]:
        return [block for function in self.functions for block in function.blocks]

    @property
    def values(self) -> list[Instruction]:
        """The instructions in blocks that have a result of some type."""
        return [i for block in self.blocks for i in block.instructions if i.type_id]

    def allows(self, edit: Edit) -> bool:
        return not (edit.deletes and edit.subject in self.needed)


class Pass(NamedTuple):
    name: str
    description: str
    edits: Callable[[View], Iterable[Edit]]
    """Among edits of about the same risk, earlier ones are tried first."""
    is_local: bool = False
    """Whether it can confine itself to the blocks of one function."""


def first_allowed(view: View, alternatives: Iterable[Edit]) -> Iterable[Edit]:
    """Yields the first of the alternatives that has not been refused."""
    return islice((edit for edit in alternatives if edit not in view.refused), 1)


def with_total_risk(risk: float, edits: Iterable[Edit]) -> list[Edit]:
    listed = list(edits)
    total = sum(edit.risk for edit in listed)
    return [edit.scaled(risk / total) for edit in listed]


def discounted(edits: Iterable[Edit]) -> list[Edit]:
    """Lower the risks of edits that are alike: however many there are, a bug needs few."""
    listed = list(edits)
    return [edit.scaled(1 / len(listed) ** SHARING) for edit in listed]
