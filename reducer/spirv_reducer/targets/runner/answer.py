"""Reading the JSON that a runner prints."""

import json
from contextlib import suppress
from typing import Any, Literal

import attrs
import cattrs

from spirv_execution.interface.plan import UnsupportedError
from spirv_reducer.process.output import excerpt
from spirv_reducer.signatures.messages import generalise
from spirv_reducer.signatures.site import Site
from spirv_reducer.targets.output_places import FAILED, KINDS, UNUSABLE, VERSION, Kind
from spirv_reducer.targets.target import Cause, Crashed, Inconclusive, Phase

MAX_ANSWER_BYTES = 128 << 20


class MalformedError(Exception):
    """What a runner printed is no answer. That blames nobody."""


@attrs.frozen
class Entry:
    """One output: its place, and its scalars or its bytes."""

    set: int = 0
    binding: int | None = None
    element: int = 0
    region: int | None = None
    location: int | None = None
    built_in: str | None = None
    values: Any = attrs.field(default=None, repr=False)
    base64: Any = attrs.field(default=None, repr=False)

    @property
    def place(self) -> tuple[object, ...]:
        return self.set, self.binding, self.element, self.region, self.location, self.built_in


@attrs.frozen
class Answer:
    status: Literal["defined", "compiled", "undefined", "unsupported", "failed", "unusable"] = (
        "defined"
    )
    reason: str | None = None
    phase: Phase | None = None
    site: Site | None = None
    device: str | None = None
    subgroup_size: int | None = None
    outputs: dict[Kind, list[Entry]] = attrs.field(factory=dict)

    def failure(self) -> Crashed | Inconclusive | None:
        """What the runner says has gone wrong. Raises `UnsupportedError` if it has declined."""
        reason = excerpt((self.reason or "").strip() or self.status)
        if self.status == FAILED:
            first, _, rest = reason.partition("\n")
            return Crashed(generalise(first), self.phase, rest, site=self.site)
        if self.status == UNUSABLE:
            return Inconclusive(Cause.UNUSABLE, reason.splitlines()[0])
        if self.status == "unsupported":
            raise UnsupportedError(reason)
        return None


def parse_answer(printed: bytes) -> Answer:
    """Raises `MalformedError`. Keys that it does not know are left for later versions."""
    if len(printed) > MAX_ANSWER_BYTES:
        raise MalformedError(f"it is past the limit of {MAX_ANSWER_BYTES >> 20} MiB")
    document = _document_in(printed)
    if document.get("version") != VERSION:
        raise MalformedError(f'it must have "version": {VERSION}')
    outputs = {kind: document[kind] for kind in KINDS if kind in document}
    for kind, entries in outputs.items():
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise MalformedError(f"{kind} must be a list of objects")
    try:
        return cattrs.structure(document | {"outputs": outputs}, Answer)
    except cattrs.BaseValidationError as error:
        place = cattrs.transform_error(error, "")[0].rpartition(" @ ")[2]
        raise MalformedError(f"{place.lstrip('.')} has a wrong value") from None


def _document_in(printed: bytes) -> dict[str, Any]:
    """All of the output or, since drivers and login scripts print too, its last line of JSON."""
    lines = (line for line in reversed(printed.splitlines()) if line.startswith(b"{"))
    for text in (printed, next(lines, b"")):
        with suppress(ValueError, RecursionError):
            if isinstance(document := json.loads(text), dict):
                return document
    raise MalformedError("it is not a JSON object" if printed.strip() else "it is empty")
