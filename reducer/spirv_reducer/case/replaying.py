"""Replaying a case once, in whole or in part."""

from collections.abc import Sequence
from typing import Protocol

from spirv_ir import to_binary
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Variant
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_transformations.replay import ReplayError


class Validate(Protocol):
    def __call__(self, module: bytes) -> str | None: ...

    def rejection(self, what: str, complaint: str) -> UsageError: ...


class ReplayObserver:
    def ignored_facts(self, indices: Sequence[int]) -> None:
        """These initial facts do not fit the original."""

    def replayed(self, applied: int, recorded: int) -> None:
        """The whole recording has been replayed."""


def replay_range(
    case: Case,
    count: int = 0,
    validate: Validate | None = None,
    observer: ReplayObserver | None = None,
) -> Variant:
    """The variant after the first `count` steps, or all but the last `-count`. 0 means all."""
    if case.steps is None:
        raise UsageError(f"{_name(case)}: it is a SPIR-V module, not a recording")
    if validate:
        require_valid_original(case, validate)
    steps, replayer = case.steps, case.replayer()
    length = len(steps[: count or None])
    applied = []
    try:
        # Steps past the range still count towards the first overflow id.
        for _, index in zip(range(length), replayer.stepwise(steps), strict=False):
            if replayer.skip_reasons[index] is None:
                applied.append(steps[index])
                if validate and (complaint := validate(to_binary(replayer.module))):
                    step = f"step {index + 1} ({steps[index].kind})"
                    raise ShrinkError(f"spirv-val rejects the module after {step}\n{complaint}")
    except ReplayError as error:
        raise UsageError(f"{_name(case)}: {error}") from error
    if observer:
        observer.ignored_facts(replayer.ignored_facts)
        observer.replayed(len(applied), length)
    return Variant(to_binary(replayer.module), tuple(applied))


def require_valid_original(case: Case, validate: Validate) -> None:
    if complaint := validate(case.module):
        raise UsageError(f"{case.files[1]}: {validate.rejection('the original', complaint)}")


def _name(case: Case) -> str:
    return str(case.files[0]) if case.files else "the case"


def module_of(case: Case, observer: ReplayObserver | None = None) -> bytes:
    """A bare module, or a recording's variant."""
    return case.module if case.steps is None else replay_range(case, observer=observer).binary
