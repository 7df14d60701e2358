"""The ray-tracing stages. Each invocation has a ray, and a launch id, of its own."""

import numpy as np

from spirv_execution.interface.payloads import PAYLOADS, variables_used
from spirv_execution.interface.plan import CALLABLE, CLOSEST_HIT, MISS, RAYGEN
from spirv_execution.interface.reflection import built_ins
from spirv_execution.interpreter.instructions.pointers import load, store
from spirv_execution.interpreter.instructions.table import Meaning
from spirv_execution.interpreter.lanes import Array, Lanes, Value, unknown_where, unsigned, worse
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.private import Scope, private_variable
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.stages.handed import Column, columns_of, type_name
from spirv_execution.interpreter.stages.hits import (
    object_to_world,
    ray_columns,
    to_object,
    world_to_object,
)
from spirv_execution.interpreter.stages.made_up import MadeUp
from spirv_execution.interpreter.stages.stage import Numbers, Stage, constants
from spirv_execution.interpreter.stages.variables import private_value
from spirv_execution.interpreter.types import Type
from spirv_ir import Op
from spirv_ir.enums import BuiltIn, StorageClass

_RAYS = 32
_LAUNCH = 16, 16  # without an image to fill; it fits in an array of the default length
_STRIDE = 100_003  # between launch ids; a prime, so that they differ
_SCALE = 2
_TMIN = 1 / 16
_FRONT_FACING_TRIANGLE = 0xFE
_MOST_HIT_KIND = 127
_INCOMING: dict[int, str] = {
    StorageClass.IncomingRayPayloadKHR: "payload",
    StorageClass.IncomingCallableDataKHR: "callable data",
}
_INDICES = (
    BuiltIn.PrimitiveId,
    BuiltIn.InstanceId,
    BuiltIn.InstanceCustomIndexKHR,
    BuiltIn.RayGeometryIndexKHR,
    BuiltIn.IncomingRayFlagsKHR,  # The two lowest exclude each other, so it gets 0, 1 or 2.
)


class Rays(Stage):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        images = (r.image for r in machine.planned.plan.resources if r.kind == "STORAGE_IMAGE")
        sizes = [each.extent[:2] for each in images if each and each.view.startswith("2D")]
        self._width, self._height = map(min, zip(*sizes or [_LAUNCH], strict=True))
        self.invocations = min(_RAYS, self._width * self._height)
        if (stage := machine.planned.plan.stage) in (RAYGEN, CLOSEST_HIT, MISS):
            self.handed.count("traced rays")
        if stage in (RAYGEN, CLOSEST_HIT, MISS, CALLABLE):
            self.handed.count("executed callables")

    def name(self, invocation: int) -> str:
        x, y = self._launch_id(np.array(invocation))
        return f"launch id ({x}, {y}, 0)"

    def meanings(self) -> dict[int, Meaning]:
        return {Op.TraceRayKHR: self._trace, Op.ExecuteCallableKHR: self._execute}

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        if kind in _INDICES:
            return constants(held, *self._drawn(f"index {kind}").below(3))
        origin, direction, shift = (
            self._drawn(n).floats(3) for n in ("origin", "direction", "shift")
        )
        known: dict[int, tuple[Numbers, ...]] = {
            BuiltIn.LaunchIdKHR: (*self._launch_id(self.machine.batch.invocations), 0),
            BuiltIn.LaunchSizeKHR: (self._width, self._height, 1),
            BuiltIn.WorldRayOriginKHR: (*origin,),
            BuiltIn.WorldRayDirectionKHR: (*direction,),
            BuiltIn.ObjectRayOriginKHR: (*to_object(origin - shift, _SCALE),),
            BuiltIn.ObjectRayDirectionKHR: (*to_object(direction, _SCALE),),
            BuiltIn.ObjectToWorldKHR: (*object_to_world(_SCALE, shift),),
            BuiltIn.WorldToObjectKHR: (*world_to_object(_SCALE, shift),),
            BuiltIn.RayTminKHR: (_TMIN,),
            BuiltIn.RayTmaxKHR: (self._tmax(),),
            BuiltIn.HitKindKHR: (*(_FRONT_FACING_TRIANGLE + self._drawn("kind").below(2)),),
            BuiltIn.CullMaskKHR: (*(1 + self._drawn("mask").below(255)),),
            BuiltIn.HitTriangleVertexPositionsKHR: (*self._drawn("triangle").floats(9),),
        }
        return constants(held, *known[kind]) if kind in known else None

    def own_variable(self, site: Site, scope: Scope, *initializer: Value) -> Pointer | None:
        storage = site.instruction.operands[0]
        if storage not in PAYLOADS:
            return None
        value = self._incoming(storage, self.machine.types.pointee(site.instruction.result_id))
        return private_variable(site, scope, *([value] if value else initializer))

    def collect(self) -> None:
        for variable in variables_used(self.machine.planned, *_INCOMING)[:1]:
            storage, held = variable.operands[0], self.machine.types.pointee(variable.result_id)
            columns = columns_of(private_value(self.machine, variable.result_id), held)
            self.handed.sources.add(variable.result_id)
            # A tool may drop a store of what the variable holds already, and then the variable.
            pairs = zip(columns, self._incoming(storage, held), strict=True)
            changed = [new._replace(is_written=_differs(new.scalar, old)) for new, old in pairs]
            self.handed.put_lanes(_INCOMING[storage], changed)

    def _launch_id(self, invocations: Array) -> tuple[Array, Array]:
        y, x = np.divmod(invocations * _STRIDE % (self._width * self._height), self._width)
        return x, y

    def _drawn(self, name: str, *numbers: Array) -> MadeUp:
        return MadeUp(self.machine, name, self.machine.batch.invocations, *numbers)

    def _tmax(self) -> Array:
        return np.asarray(16 * self._drawn("tmax").fractions(1)[0])

    def _incoming(self, storage: int, held: Type) -> Value:
        """What an earlier shader has left in a variable. It is empty if there is none."""
        if storage == StorageClass.HitAttributeKHR:
            return self._drawn("attributes").value(held, has_fractions=True)
        return self._drawn(_INCOMING[storage]).value(held) if storage in _INCOMING else []

    def _trace(self, site: Site, *operands: Value) -> Value:
        numbers = list(zip(operands[:6], (64, 32, 8, 4, 4, 16), strict=True))
        ray = [scalar for value in operands[6:10] for scalar in value]
        self._call(site, "traced rays", "ray", ray_columns(site, numbers, ray), operands[10])
        return []

    def _execute(self, site: Site, index: Value, data: Value) -> Value:
        self.machine.batch.require_defined(index[0].taint, "a callable's index", site.position)
        self._call(site, "executed callables", "callable", [Column(index[0])], data)
        return []

    def _call(self, site: Site, kind: str, name: str, operands: list[Column], data: Value) -> None:
        """Hand on the operands and the payload, and put in its place what comes back."""
        numbers, held = self.handed.next_event(kind), data[0].layout.type
        columns = columns_of(load(site, data), held)
        self.handed.record(f"{name} {{}}", numbers, operands)
        self.handed.record(f"{name} {{}} payload ({type_name(columns)})", numbers, columns)
        store(site, data, self._drawn(name, numbers).value(held))


class AnyHit(Rays):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._endings: dict[int, str] = {
            Op.IgnoreIntersectionKHR: "ignored intersections",
            Op.TerminateRayKHR: "terminated rays",
        }
        self.handed.count(*self._endings.values())

    def meanings(self) -> dict[int, Meaning]:
        return dict.fromkeys(self._endings, self._end)

    def _end(self, site: Site) -> Value:
        self.handed.next_event(self._endings[site.instruction.opcode])
        return []


class Intersection(Rays):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.handed.count("reported intersections")
        self._nearest: Lanes | None = None
        """The batch's Tmax, once it has reported an intersection."""

    def meanings(self) -> dict[int, Meaning]:
        return {Op.ReportIntersectionKHR: self._report}

    def collect(self) -> None:
        self._nearest = None

    def _incoming(self, storage: int, held: Type) -> Value:
        return []

    def _report(self, site: Site, distance: Value, kind: Value) -> Value:
        machine, batch, (hit,) = self.machine, self.machine.batch, distance
        site.forbid(Rule.DOMAIN, kind[0].data > _MOST_HIT_KIND, kind[0].taint, "the hit kind")
        numbers = self.handed.next_event("reported intersections")
        self.handed.record("intersection {}", numbers, [Column(hit), Column(kind[0])])
        for each in variables_used(machine.planned, StorageClass.HitAttributeKHR)[:1]:
            value, held = (
                private_value(machine, each.result_id),
                machine.types.pointee(each.result_id),
            )
            self.handed.record("intersection {} attributes", numbers, columns_of(value, held))
        tmax = self._nearest or Lanes(self._tmax().astype(np.float32))
        margin, error = np.minimum(hit.data - _TMIN, tmax.data - hit.data), hit.error + tmax.error
        is_wanted = self._drawn("accepted", numbers).below(4)[0] > 0
        taint = worse(worse(hit.taint, tmax.taint), unknown_where(~(np.abs(margin) > error)))
        accepted = Lanes(is_wanted & (margin >= 0), taint * is_wanted)
        nearest = hit.merged(accepted.data & batch.active, tmax)
        self._nearest = nearest.tainted(accepted.taint * batch.active)
        # A load that is not volatile may give the old Tmax or the new one.
        doubt = unknown_where(accepted.data | (accepted.taint != 0))
        for each in built_ins(machine.module, BuiltIn.RayTmaxKHR):
            variable = machine.values[each.result_id]
            store(site, variable, [old.tainted(doubt) for old in load(site, variable)])
        return [accepted]


def _differs(new: Lanes, old: Lanes) -> Array:
    if new.data.dtype.kind == "f":
        return np.asarray(np.abs(new.data - old.data) > np.nan_to_num(new.error, posinf=0))
    return np.asarray(unsigned(new.data) != unsigned(old.data))
