"""The outputs of one run, as `shrink run --json` prints them. Importing this loads NumPy."""

import json
import math

import attrs

from spirv_execution.interface.outputs import Output
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import Definedness, Execution, Expected
from spirv_reducer.references.differences import exactly
from spirv_reducer.references.interpreter import why_not_run
from spirv_reducer.references.tally import Tally, tally_of
from spirv_reducer.targets.output_places import KINDS, VERSION, Kind, output_places
from spirv_reducer.targets.target import Crashed, Executor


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
    subgroup_size: int | None = None
    """That of the driver, if it is known."""

    @classmethod
    def of(cls, planned: Planned, execution: Execution) -> "Run":
        outputs = [_values(planned, each) for each in execution.outputs]
        return cls(
            str(execution.status), execution.reason or None, outputs, tally=_tally(execution)
        )

    @classmethod
    def on(
        cls,
        executor: Executor,
        planned: Planned,
        execution: Execution,
        outputs: list[Output],
        has_run: bool,
    ) -> "Run":
        """A module that only the interpreter cannot run passes for defined, with a reason."""
        values = [_values(planned, exactly(each)) for each in outputs]
        status, reason = execution.status, execution.reason or None
        if status is Definedness.UNSUPPORTED:
            status = Definedness.DEFINED
            reason = f"not verified, because the interpreter cannot run it: {execution.reason}"
            if not has_run:
                reason = f"not verified: it {why_not_run(planned, execution, executor)}"
        device, tally = executor.description, _tally(execution)
        return cls(str(status), reason, values, device, tally, executor.subgroup_size)

    def to_json(self) -> str:
        document: dict[str, object] = {
            "version": VERSION,
            "status": self.status,
            "reason": self.reason,
        }
        for kind in KINDS:
            document[kind] = [
                {**each.place, "values": list(map(_json_number, each.values))}
                | ({"errors": each.errors} if each.errors else {})
                for each in self.outputs
                if each.kind == kind
            ]
        document["device"] = self.device
        document |= {"subgroup_size": self.subgroup_size} if self.subgroup_size else {}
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
    kind, place = next(
        ((k, p) for name, k, p in output_places(planned) if name == expected.name), handed
    )
    pairs = zip(expected.values(), expected.compared.tolist(), strict=True)
    values = [value if is_compared else None for value, is_compared in pairs]
    errors = expected.errors.tolist() if expected.errors.any() else None
    return Values(expected.name, kind, place, values, errors)


def _json_number(value: int | float | None) -> int | float | str | None:
    """JSON has no NaN or infinity, so they become the strings that JavaScript and Python parse."""
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
