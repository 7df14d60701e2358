"""Running a module once, on the interpreter or a driver. Importing this loads NumPy."""

import copy
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs, InputsError
from spirv_execution.interface.locations import attribute_shapes, vertex_outputs
from spirv_execution.interface.outputs import Output
from spirv_execution.interface.plan import POSITION, Image, UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.reflection import Interface
from spirv_execution.interpreter import Execution, Expected, Status, interpret
from spirv_execution.vulkan.protocol import Device
from spirv_reducer.case.loading import Case, load_bytes
from spirv_reducer.case.replaying import replay_range
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.checks import driver
from spirv_reducer.checks.differences import exactly
from spirv_reducer.checks.reference import SUBGROUP_SIZE
from spirv_reducer.errors import ShrinkError, UsageError

VERSION = 1

Kind = Literal["buffers", "images", "vertex_outputs"]
_KINDS: tuple[Kind, ...] = ("buffers", "images", "vertex_outputs")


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

    @classmethod
    def of(cls, planned: Planned, execution: Execution) -> "Run":
        outputs = [_values(planned, each) for each in execution.outputs]
        return cls(str(execution.status), execution.reason or None, outputs)

    @classmethod
    def on(
        cls, device: Device, planned: Planned, execution: Execution, outputs: list[Output]
    ) -> "Run":
        """A module that only the interpreter cannot run passes for defined, with a reason."""
        values = [_values(planned, exactly(each)) for each in outputs]
        if execution.status is not Status.UNSUPPORTED:
            return cls(str(execution.status), execution.reason or None, values, str(device))
        reason = f"not verified, because the interpreter cannot run it: {execution.reason}"
        return cls(str(Status.DEFINED), reason, values, str(device))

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
        return json.dumps(document | {"device": self.device}, allow_nan=False)


def run(
    module: bytes | Case,
    *,
    inputs: Path | str | Inputs | None = None,
    vulkan: bool = False,
    device: str | None = None,
) -> Run:
    """Run a module, or a recording's variant, on the interpreter or on a Vulkan driver.

    Raises `ShrinkError` for a bad input file, and if the driver fails.
    """
    case = load_bytes(module) if isinstance(module, bytes) else module
    found = driver.find_device(device) if vulkan or device is not None else None
    try:
        feed = Feed(uniforms_in(case.facts), Path(inputs) if isinstance(inputs, str) else inputs)
        planned = plan_for(module_of(case), feed)
        require_fit(feed, planned.interface)
        return run_planned(planned, found)[0]
    except UnsupportedError as error:
        return Run(str(Status.UNSUPPORTED), str(error))
    except InputsError as error:
        raise UsageError(str(error)) from error


def module_of(case: Case) -> bytes:
    return case.module if case.steps is None else replay_range(case).binary


def require_fit(feed: Feed, interface: Interface) -> list[str]:
    """Refuse values that do not fit. Those for a place that a module has lost get a warning."""
    inputs, locations = feed.inputs, attribute_shapes(interface)
    slots = {(b.set, b.binding, n) for b in interface.bindings for n in range(b.length or 1)}
    lost = [f"set {slot[0]} binding {slot[1]}" for slot in inputs.buffers if slot not in slots]
    lost += [f"location {at}" for at in inputs.attributes if at not in locations]
    lost += ["push constants"] if inputs.push_constants and not interface.push_constants else []
    fitting = copy.copy(feed)
    fitting.inputs = attrs.evolve(
        inputs,
        buffers={slot: values for slot, values in inputs.buffers.items() if slot in slots},
        attributes={at: values for at, values in inputs.attributes.items() if at in locations},
        push_constants=inputs.push_constants if interface.push_constants else (),
    )
    fitting.require_fit(interface)
    return [f"{feed.path} has values for {place}, which the module lacks" for place in lost]


def run_planned(
    planned: Planned, device: Device | None, robust: bool = True
) -> tuple[Run, Execution | list[Output]]:
    """A run, and its outputs in the form that comparisons take. Raises `UnsupportedError`."""
    execution = interpret(planned, subgroup_size=device.subgroup_size if device else SUBGROUP_SIZE)
    if device is None:
        return Run.of(planned, execution), execution
    with driver.lone_trial() as trial:
        ran = driver.run_module(trial, device, planned, robust=robust)
    if ran.outputs is None:
        failure = ran.signature or "the device could not be used"
        lines = [f"{device.name} failed: {failure}", ran.finished.output]
        if execution.status is Status.UNDEFINED:
            lines.append(f"The module is undefined: {execution.reason}")
        raise ShrinkError("\n".join(filter(None, lines)))
    return Run.on(device, planned, execution, ran.outputs), ran.outputs


def _values(planned: Planned, expected: Expected) -> Values:
    kind, place = next((k, p) for name, k, p in _places(planned) if name == expected.name)
    pairs = zip(expected.values(), expected.compared.tolist(), strict=True)
    values = [value if is_compared else None for value, is_compared in pairs]
    errors = expected.errors.tolist() if expected.errors.any() else None
    return Values(expected.name, kind, place, values, errors)


def _places(planned: Planned) -> Iterator[tuple[str, Kind, dict[str, int | str]]]:
    for resource in planned.plan.resources:
        for element in range(len(resource.contents)):
            place: dict[str, int | str] = {"set": resource.set, "binding": resource.binding}
            place |= {"element": element} if len(resource.contents) > 1 else {}
            kind: Kind = "images" if resource.image else "buffers"
            yield resource.name(element), kind, place | _layout(resource.image)
    for target in planned.plan.targets:
        yield target.name, "images", {"location": target.location, **_layout(target.image)}
    yield POSITION, "vertex_outputs", {"built_in": "Position"}
    for name in vertex_outputs(planned.interface):
        if name != POSITION:
            yield name, "vertex_outputs", {"location": int(name.rpartition(" ")[2])}


def _layout(image: Image | None) -> dict[str, int | str]:
    if image is None:
        return {}
    sizes = dict(zip(("width", "height", "depth"), image.extent, strict=True))
    return {"format": image.format, **sizes, "layers": image.layers}


def _json_number(value: int | float | None) -> int | float | str | None:
    """JSON has no NaN or infinity, so they become the strings that JavaScript and Python parse."""
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
