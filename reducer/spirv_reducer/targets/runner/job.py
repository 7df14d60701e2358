"""The file that `{job}` names: a module and all that it runs on, as bytes."""

import base64
import json
import math
import struct
from collections.abc import Iterator

from spirv_execution.interface.plan import (
    COMPUTE,
    FRAGMENT,
    REGION,
    VERTEX,
    VERTICES,
    Image,
    Plan,
    Resource,
)
from spirv_execution.interface.planning import Planned, reading_module
from spirv_execution.interface.shapes import members_of, runtime_array
from spirv_execution.interface.slots import BOUND, descriptor_type, slot_of, variables_in
from spirv_execution.interface.specialisation import constants_of, scalar_of
from spirv_ir import Instruction, Module
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration

VERSION = 1

_Object = dict[str, object]


def job_json(planned: Planned, compile_only: bool) -> bytes:
    plan = planned.plan
    with reading_module():
        document: _Object = {
            "version": VERSION,
            "compile_only": compile_only,
            "stage": plan.stage,
            "entry_point": plan.entry_point,
            "module": _encoded(plan.code),
            "specialization": list(_constants(planned)),
            "push_constants": _encoded(plan.push_constants),
            "robust": planned.inputs.robust,
            "bindings": [_binding(planned, each) for each in plan.resources if each.kind != REGION],
        }
    return json.dumps(document | _of_stage(plan)).encode() + b"\n"


def _of_stage(plan: Plan) -> _Object:
    if plan.stage == COMPUTE:
        return {"workgroups": plan.workgroups}
    if plan.stage == VERTEX:
        attributes = [
            {"location": each.location, "format": each.format, "base64": _encoded(each.data)}
            for each in plan.attributes
        ]
        return {"vertices": VERTICES, "attributes": attributes}
    if plan.stage != FRAGMENT:
        return {}
    attachments = [{"location": each.location, **_attachment(each.image)} for each in plan.targets]
    attachments += [{"built_in": "FragDepth", **_attachment(plan.depth)}] if plan.depth else []
    return {
        "size": plan.size,
        "viewport": plan.viewport,
        "vertex_module": _encoded(plan.vertex_code),
        "topology": "POINT_LIST" if plan.point_size else "TRIANGLE_STRIP",
        "front_face": "CLOCKWISE" if plan.is_front_facing else "COUNTER_CLOCKWISE",
        "attachments": attachments,
    }


def _attachment(image: Image) -> _Object:
    return {"format": image.format, "clear": _encoded(image.background)}


def _constants(planned: Planned) -> Iterator[_Object]:
    """Each has its number too, for an API that takes no bytes."""
    constants = constants_of(planned.module)
    for number, bits in planned.plan.specialization:
        (value,) = struct.unpack(f"<{scalar_of(planned.module, constants[number][0]).code}", bits)
        value = value if math.isfinite(value) else json.dumps(value)
        yield {"id": number, "base64": _encoded(bits), "value": value}


def _binding(planned: Planned, resource: Resource) -> _Object:
    module, slot = planned.module, (resource.set, resource.binding)
    entry: _Object = {"set": resource.set, "binding": resource.binding, "kind": resource.kind}
    entry["is_output"] = resource.is_output
    if resource.kind == "STORAGE_BUFFER":
        variables = [
            v for v in variables_in(module, *BOUND) if slot_of(module, v.result_id) == slot
        ]
        entry["is_read_only"] = all(_is_read_only(module, each) for each in variables)
        blocks = (b.block for b in planned.interface.bindings if (b.set, b.binding) == slot)
        entry["has_runtime_array"] = any(block and runtime_array(block) for block in blocks)
    if image := resource.image:
        fields = ("format", "view", "extent", "layers", "levels", "samples", "input_index")
        entry["image"] = {name: getattr(image, name) for name in fields}
    if resource.kind.endswith("SAMPLER"):
        entry["sampler"] = {
            "filter": "LINEAR" if resource.filtering.is_linear else "NEAREST",
            "max_lod": resource.filtering.max_lod,
            "compare": "LESS" if resource.compares else None,
        }
    return entry | {"contents": list(map(_encoded, resource.contents))}


def _is_read_only(module: Module, variable: Instruction) -> bool:
    if decoration(module, variable.result_id, Decoration.NonWritable) is not None:
        return True
    members = members_of(module, descriptor_type(module, variable).result_id)
    return all(Decoration.NonWritable in each for each in members)


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()
