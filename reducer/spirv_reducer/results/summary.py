"""`summary.json`: what a reduction did. `docs/results.md` describes the fields."""

import json
from enum import StrEnum
from typing import Any, Self

import attrs

from spirv_ir import FormatError
from spirv_reducer.case.variant import Variant
from spirv_reducer.migrations import migrate_summary

FORMAT = 1
DAMAGED_JSON = (ValueError, TypeError, KeyError, RecursionError, ExceptionGroup)
"""The last is from cattrs."""


class State(StrEnum):
    RUNNING = "running"
    MINIMAL = "minimal"
    STOPPED = "stopped"
    UNCONFIRMED = "unconfirmed"


@attrs.frozen
class Size:
    instructions: int
    steps: int | None = None

    @classmethod
    def of(cls, variant: Variant) -> Self:
        return cls(variant.instructions, None if variant.steps is None else len(variant.steps))


@attrs.frozen
class Gain:
    checks: int
    instructions: int
    steps: int | None


@attrs.define
class PassStatistics:
    """What a pass cost and gained. Repeated and speculative checks do not count."""

    checks: int = 0
    gains: int = 0
    instructions_removed: int = 0


@attrs.frozen
class WrongValue:
    """The first scalar of an output that is wrong."""

    output: str
    index: int
    expected: str
    actual: str


@attrs.frozen
class Omission:
    """What the check said without one step of the result."""

    also_lost: list[int]
    """The indices of the other steps that then no longer apply."""
    verdict: str | None
    """None if no check was spent on it."""
    detail: str = ""


@attrs.frozen
class Neighbour:
    """A small edit after which the bug was gone."""

    diff: list[str]
    instructions: int
    """Of the module that the edit was made to."""
    other_lines: int = 0
    """Those that it also changed there, and that the result lacks."""


@attrs.frozen
class OtherFailure:
    signature: str
    file: str
    instructions: int


@attrs.define(kw_only=True)
class Summary:
    caveats: list[str] = attrs.Factory(list)
    holds_text: bool = False
    start: Size
    result: Size
    original_instructions: int | None = None
    recorded_steps: int | None = None
    minimal_module_instructions: int | None = None
    part: str | None = None
    kinds: list[str] = attrs.Factory(list)

    state: State = State.RUNNING
    stop_reason: str | None = None

    failure: str = ""
    signature: str | None = None
    site: str | None = None
    output: str = ""
    wrong_value: WrongValue | None = None
    start_output: str | None = None
    tool: str | None = None
    tool_options: list[str] | None = None
    reproduce_command: str | None = None
    check_command: str | None = None
    shrink_command: str | None = None
    options: dict[str, Any] | None = None
    directory: str | None = None
    validator_command: str | None = None
    original_passes: bool = False
    tools: dict[str, str] = attrs.Factory(dict)
    programs: list[str] = attrs.Factory(list)
    files: list[str] = attrs.Factory(list)

    checks: int = 0
    earlier_checks: int = 0
    cache_hits: int = 0
    invalid_candidates: int = 0
    replay_errors: int = 0
    timeouts: int = 0
    retries: int = 0
    miss_rate: float | None = None
    contradictions: int = 0
    seconds: float = 0.0
    seconds_in_checks: float = 0.0
    passes: dict[str, PassStatistics] = attrs.Factory(dict)
    history: list[Gain] = attrs.Factory(list)
    omissions: list[Omission] = attrs.Factory(list)
    neighbours: list[Neighbour] = attrs.Factory(list)
    other_failures: list[OtherFailure] = attrs.Factory(list)

    @property
    def minimal(self) -> bool:
        return self.state is State.MINIMAL

    def to_json(self) -> str:
        fields = {"format": FORMAT, "minimal": self.minimal, **attrs.asdict(self)}
        return json.dumps(fields, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        import cattrs  # It is slow to import, and a new run only writes.

        try:
            fields = json.loads(text)
            if fields["format"] != FORMAT:
                raise FormatError("it is from a newer release of shrink")
            return cattrs.structure(migrate_summary(fields), cls)
        except FormatError:
            raise
        except DAMAGED_JSON as error:
            raise FormatError("it is not the summary of a reduction") from error
