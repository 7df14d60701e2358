"""`summary.json`: what a reduction did. `docs/results.md` describes the fields."""

import json
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Self

import attrs

from spirv_ir import FormatError
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import PassStatistics, ReductionProblem
from spirv_reducer.engine.settings import Statistics

FORMAT = 1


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


@attrs.frozen
class Omission:
    """What the check said without one step of the result."""

    also_lost: list[int]
    """The indices of the other steps that then no longer apply."""
    verdict: str | None
    """None if no check was spent on it."""
    detail: str = ""


@attrs.define(kw_only=True)
class Summary:
    start: Size
    result: Size
    original_instructions: int | None = None
    recorded_steps: int | None = None
    minimal_module_instructions: int | None = None
    kinds: list[str] = attrs.Factory(list)

    state: State = attrs.field(default=State.RUNNING, converter=State)
    stop_reason: str | None = None

    failure: str = ""
    signature: str | None = None
    output: str = ""
    check_command: str | None = None
    shrink_command: str | None = None
    directory: str | None = None
    validator_command: str | None = None
    original_passes: bool = False
    tools: dict[str, str] = attrs.Factory(dict)

    checks: int = 0
    earlier_checks: int = 0
    cache_hits: int = 0
    invalid_candidates: int = 0
    replay_errors: int = 0
    timeouts: int = 0
    contradictions: int = 0
    seconds: float = 0.0
    seconds_in_checks: float = 0.0
    passes: dict[str, PassStatistics] = attrs.Factory(dict)
    history: list[Gain] = attrs.Factory(list)
    omissions: list[Omission] = attrs.Factory(list)

    @property
    def minimal(self) -> bool:
        return self.state is State.MINIMAL

    def note_effort(self, statistics: Statistics, referees: Sequence[ReductionProblem]) -> None:
        self.checks = statistics.checks
        self.earlier_checks = statistics.earlier_checks
        self.cache_hits = statistics.cache_hits
        self.invalid_candidates = statistics.invalid
        self.timeouts = statistics.timeouts
        self.contradictions = statistics.contradictions
        self.seconds_in_checks = round(statistics.seconds_in_checks, 3)
        self.replay_errors = sum(referee.errors for referee in referees)
        self.passes = {name: each for r in referees for name, each in r.passes.items()}

    def to_json(self) -> str:
        fields = {"format": FORMAT, "minimal": self.minimal, **attrs.asdict(self)}
        return json.dumps(fields, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            fields: dict[str, Any] = json.loads(text)
            if fields.pop("format") != FORMAT:
                raise FormatError("it is from a newer release of shrink")
            del fields["minimal"]
            fields |= {
                "start": Size(**fields["start"]),
                "result": Size(**fields["result"]),
                "passes": {name: PassStatistics(**each) for name, each in fields["passes"].items()},
                "history": [Gain(**each) for each in fields["history"]],
                "omissions": [Omission(**each) for each in fields["omissions"]],
            }
            return cls(**fields)
        except FormatError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise FormatError("it is not the summary of a reduction") from error
