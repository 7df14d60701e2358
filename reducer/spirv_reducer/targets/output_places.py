"""How the JSON of a run names each output. `shrink run --json` and runners print that JSON."""

from collections.abc import Iterator
from typing import Literal, get_args

from spirv_execution.interface.locations import built_in_name, variable_outputs
from spirv_execution.interface.plan import (
    DEPTH,
    DEVICE_STAGES,
    REGIONS,
    VERTEX,
    Image,
    location_name,
)
from spirv_execution.interface.planning import Planned
from spirv_ir.grammar import ENUMS

VERSION = 1
COMPILED = "compiled"
FAILED, UNUSABLE = "failed", "unusable"
"""The statuses of a run in which the driver crashed or refused, or was out of order."""

Kind = Literal[
    "buffers", "images", "vertex_outputs", "fragment_outputs", "regions", "stage_outputs"
]
KINDS: tuple[Kind, ...] = get_args(Kind)


def output_places(planned: Planned) -> Iterator[tuple[str, Kind, dict[str, int | str]]]:
    """The name of each possible output, the list that holds it, and the keys of its entry."""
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
