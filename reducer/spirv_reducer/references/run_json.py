"""The outputs of one run, as `shrink run --json` prints them. Importing this loads NumPy."""

import json
import math
from collections.abc import Iterator
from typing import Literal, get_args

import attrs

from spirv_execution.interface.locations import built_in_name, variable_outputs
from spirv_execution.interface.outputs import Output
from spirv_execution.interface.plan import (
    DEPTH,
    DEVICE_STAGES,
    REGIONS,
    VERTEX,
    Image,
    location_name,
)
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import Definedness, Execution, Expected
from spirv_ir.grammar import ENUMS
from spirv_reducer.references.differences import exactly
from spirv_reducer.references.interpreter import why_not_run
from spirv_reducer.references.tally import Tally, tally_of
from spirv_reducer.targets.target import Crashed

VERSION = 1
FAILED, UNUSABLE = "failed", "unusable"
"""The statuses of a run in which the driver crashed or refused, or was out of order."""

Kind = Literal[
    "buffers", "images", "vertex_outputs", "fragment_outputs", "regions", "stage_outputs"
]
_KINDS: tuple[Kind, ...] = get_args(Kind)


@attrs.frozen
class Values:
    """What one output holds after a run, scalar by scalar in the order of declaration."""

    name: str
    kind: Kind
    place: dict[str, int | str]
    """Its set and binding, or its location; for an image, its format and size too."""
    values: list[int | float | None] = attrs.field(repr=False)
    """None stands for a scalar that has no one right value."""
    errors: list[float] | None = attrs.field(default=None, repr=False)
    """How far from each value a correct driver may be. None if all are exact."""


@attrs.frozen
class Run:
    status: str
    """The interpreter's verdict: "defined", "undefined" or "unsupported"."""
    reason: str | None = None
    outputs: list[Values] = attrs.field(factory=list)
    device: str | None = None
    """The driver that gave the outputs, if the interpreter did not."""
    tally: Tally | None = None
    """How many values the shader wrote, and how many of those have one right answer."""

    @classmethod
    def of(cls, planned: Planned, execution: Execution) -> "Run":
        outputs = [_values(planned, each) for each in execution.outputs]
        return cls(
            str(execution.status), execution.reason or None, outputs, tally=_tally(execution)
        )

    @classmethod
    def on(
        cls,
        device: str,
        planned: Planned,
        execution: Execution,
        outputs: list[Output],
        has_run: bool,
    ) -> "Run":
        """A module that only the interpreter cannot run passes for defined, with a reason."""
        values = [_values(planned, exactly(each)) for each in outputs]
        if execution.status is not Definedness.UNSUPPORTED:
            return cls(
                str(execution.status), execution.reason or None, values, device, _tally(execution)
            )
        reason = f"not verified, because the interpreter cannot run it: {execution.reason}"
        if not has_run:
            reason = f"not verified: it {why_not_run(planned, execution)}"
        return cls(str(Definedness.DEFINED), reason, values, device)

    def to_json(self) -> str:
        document: dict[str, object] = {
            "version": VERSION,
            "status": self.status,
            "reason": self.reason,
        }
        for kind in _KINDS:
            document[kind] = [
                {**each.place, "values": list(map(_json_number, each.values))}
                | ({"errors": each.errors} if each.errors else {})
                for each in self.outputs
                if each.kind == kind
            ]
        document["device"] = self.device
        for key in ("written", "compared", "code_share"):
            document[key] = getattr(self.tally, key, None)
        return json.dumps(document, allow_nan=False)


def error_json(status: str, reason: str, crash: Crashed | None = None) -> str:
    """What is printed in place of a `Run`. A crash's reason is its signature."""
    document: dict[str, object] = {"version": VERSION, "status": status, "reason": reason}
    if crash:
        document |= {"phase": crash.phase, "site": crash.site and attrs.asdict(crash.site)}
    return json.dumps(document)


def _tally(execution: Execution) -> Tally | None:
    return tally_of(execution) if execution.status is Definedness.DEFINED else None


def _values(planned: Planned, expected: Expected) -> Values:
    handed: tuple[Kind, dict[str, int | str]] = "stage_outputs", {"name": expected.name}
    kind, place = next(((k, p) for name, k, p in _places(planned) if name == expected.name), handed)
    pairs = zip(expected.values(), expected.compared.tolist(), strict=True)
    values = [value if is_compared else None for value, is_compared in pairs]
    errors = expected.errors.tolist() if expected.errors.any() else None
    return Values(expected.name, kind, place, values, errors)


def _places(planned: Planned) -> Iterator[tuple[str, Kind, dict[str, int | str]]]:
    for resource in planned.plan.resources:
        for element in range(len(resource.contents)):
            place: dict[str, int | str] = {"set": resource.set, "binding": resource.binding}
            place = {"region": resource.binding} if resource.set == REGIONS else place
            place |= {"element": element} if len(resource.contents) > 1 else {}
            kind: Kind = "images" if resource.image else "buffers"
            kind = "regions" if resource.set == REGIONS else kind
            yield resource.name(element), kind, place | _layout(resource.image)
    for target in planned.plan.targets:
        yield target.name, "images", {"location": target.location, **_layout(target.image)}
    yield DEPTH, "images", {"built_in": "FragDepth", **_layout(planned.plan.depth)}
    kind = "vertex_outputs" if planned.plan.stage == VERTEX else "fragment_outputs"
    for built_in in (
        planned.interface.built_in_outputs if planned.plan.stage in DEVICE_STAGES else ()
    ):
        yield built_in_name(built_in), kind, {"built_in": ENUMS["BuiltIn"][built_in].name}
    for name, (first, *_) in variable_outputs(planned.interface).items():
        if name == location_name(first.location):
            yield name, kind, {"location": first.location}


def _layout(image: Image | None) -> dict[str, int | str]:
    if image is None:
        return {}
    sizes = dict(zip(("width", "height", "depth"), image.extent, strict=True))
    return {"format": image.format, **sizes, "layers": image.layers}


def _json_number(value: int | float | None) -> int | float | str | None:
    """JSON has no NaN or infinity, so they become the strings that JavaScript and Python parse."""
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
