"""What became of one case."""

from enum import StrEnum

import attrs

from spirv_reducer.process.stopping import StopReason
from spirv_reducer.signatures.site import Site

EITHER = " or "
"""It joins two operations of which a failure needs only one."""


class CaseState(StrEnum):
    REDUCED = "reduced"
    STOPPED = "stopped"
    UNCONFIRMED = "unconfirmed"
    NOT_FAILING = "not failing"
    ORIGINAL_FAILS = "original fails"
    BROKEN = "broken"
    WAITING = "waiting"

    @property
    def is_settled(self) -> bool:
        """Whether doing the same again would teach nothing."""
        return self in (CaseState.REDUCED, CaseState.NOT_FAILING, CaseState.ORIGINAL_FAILS)


@attrs.frozen
class Cause:
    """What edits of a reduced module have shown its failure to need."""

    needs: list[str]
    """Operations, and traits such as a width, a decoration or a loop. They are sorted."""
    cures: list[str]
    """Those of the operations in whose place a harmless one makes the failure go away."""
    options: list[str]
    """The options of the tool, each of which brings the failure about without the others."""
    is_telling: bool
    """Whether it needs more than control flow, barriers and what any shader has."""
    untested: list[str] = attrs.Factory(list)
    """Those of the needs that count only because the reduction has left them."""

    def explains(self, other: "Cause") -> bool:
        """Whether the other has all its needs, and beyond those only some that may be by chance."""
        own, others = set(self.needs), set(other.needs)
        is_comparable = self.is_telling and not (self.cures or other.cures)
        return is_comparable and own < others <= own.union(other.untested)


@attrs.frozen(kw_only=True)
class Reduced:
    """What grouping and the index need to know of a result."""

    folder: str
    """From the output folder."""
    signature: str | None
    kinds: list[str]
    telling_kinds: list[str]
    """The kinds that are not merely supporting, sorted and each once."""
    start_steps: int | None
    steps: int | None
    start_instructions: int
    instructions: int
    """Of the smallest module that fails: `minimal.spv` if there is one."""
    added_instructions: int | None
    module_digest: str
    checks: int
    caveats: list[str] = attrs.Factory(list)
    operations: list[str] = attrs.Factory(list)
    """What is left of a bare module with a wrong result."""
    target: str | None = None
    """The name of the tool or the driver that failed. A user's script does not tell it."""
    site: Site | None = None
    """Where a silent crash was, in the latest build that it was seen in."""
    tool_options: list[str] | None = None
    """Those of the tool's options that it needs, if they were reduced."""
    cause: Cause | None = None
    left: list[str] = attrs.Factory(list)
    """The operations of the smallest module, whatever its failure, with supporting ones aside."""
    rules_version: int | None = None
    """That of the rules by which its signature is worded."""


@attrs.frozen(kw_only=True)
class Entry:
    name: str
    input: str
    state: CaseState = CaseState.WAITING
    message: str = ""
    stop_reason: StopReason | None = None
    result: Reduced | None = None
    own_check: str | None = None
    """A digest of the case's own `check.sh`, if that was its check."""
    check_names_bug: bool = False
    """Whether its script is written for one bug, so that all which it accepts is that bug."""
    key: str = ""
    """A digest of the case's files and of the options that decide its result."""
    check_fingerprint: str = ""
    """Of the check that was given for all cases, on the machine that ran this one."""
    release: str | None = None
    """The version of shrink that ran it."""
    seed: int | None = None
    """The seed from which a hunt made it."""
    origin: str = ""
    """A command that finds it again."""
    repeats: int = 0
    """How many more programs of a hunt failed in the same way, and were not kept."""
    recheck: str = ""
    """What `shrink recheck` last said of it."""

    def ended(self, state: CaseState, message: object = "") -> "Entry":
        return attrs.evolve(self, state=state, message=str(message))
