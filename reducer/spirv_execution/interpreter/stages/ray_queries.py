"""Ray queries, in any stage. A query's variable holds the number of its initialisation.

A query meets up to two made-up candidates, and may then find an opaque triangle. It has no effect,
so a tool may delete or move one: it is no output, and its answers do not depend on its number.
"""

from collections.abc import Callable, Iterator
from enum import IntEnum, IntFlag
from functools import partial

import numpy as np

from spirv_execution.interpreter.instructions.pointers import load, store
from spirv_execution.interpreter.instructions.table import Meaning
from spirv_execution.interpreter.lanes import CLEAN, Array, Lanes, Value, taint_of
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.private import merged
from spirv_execution.interpreter.operations import RAY_QUERIES
from spirv_execution.interpreter.stages.hits import object_to_world, ray_columns, world_to_object
from spirv_execution.interpreter.stages.made_up import MadeUp
from spirv_execution.interpreter.stages.stage import constants
from spirv_ir import Op
from spirv_ir.grammar import op_name

_GETTERS = {
    n for n in RAY_QUERIES if op_name(n).startswith("OpRayQueryGet") and op_name(n).endswith("KHR")
}
_BYTES_PER_LANE = 200
_UNMOVED = np.zeros((3, 1))


class _Flag(IntFlag):
    OPAQUE = 1
    NO_OPAQUE = 2
    TERMINATE_ON_FIRST_HIT = 4
    CULL_OPAQUE = 64
    CULL_NO_OPAQUE = 128
    SKIP_TRIANGLES = 256
    SKIP_BOXES = 512


class _Committed(IntEnum):
    NONE = 0
    TRIANGLE = 1
    GENERATED = 2


class _Query:
    """The queries of a batch that have one number. Each method acts on the lanes of a mask."""

    def __init__(self, machine: Machine, operands: Value) -> None:
        self._machine = machine
        self._operands = operands
        """The flags, the origin, Tmin, the direction and Tmax."""
        self._steps, self._committed, self._committed_at = np.zeros(
            (3, machine.batch.size), np.intp
        )
        self._has_ended = np.zeros(machine.batch.size, np.bool_)
        self._distance = operands[8]

    def start(self, lanes: Array, operands: Value) -> None:
        self._operands = merged(operands, lanes, self._operands)
        self._distance = operands[8].merged(lanes, self._distance)

    def proceed(self, site: Site, lanes: Array) -> Value:
        going = lanes & ~self._has_ended
        self._steps = self._steps + going
        has_more = going & (self._steps <= self._drawn("candidates").below(3)[0])
        has_more &= ~(self._is_box() & self._has(_Flag.SKIP_BOXES))
        is_hit = going & ~has_more & (self._committed == _Committed.NONE)
        is_hit &= self._drawn("hits").below(2)[0] == 1
        is_hit &= ~self._has(_Flag.NO_OPAQUE | _Flag.CULL_OPAQUE | _Flag.SKIP_TRIANGLES)
        self.confirm(site, is_hit)
        self.terminate(site, going & ~has_more)
        return [Lanes(has_more)]

    def terminate(self, site: Site, lanes: Array) -> Value:
        self._has_ended = self._has_ended | lanes
        return []

    def confirm(self, site: Site, lanes: Array) -> Value:
        return self._commit(site, lanes, _Committed.TRIANGLE, self._candidate_distance())

    def generate(self, site: Site, lanes: Array, distance: Value) -> Value:
        return self._commit(site, lanes, _Committed.GENERATED, distance[0])

    def get(self, site: Site, lanes: Array, *intersection: Value) -> Value:
        opcode, held, operands = site.instruction.opcode, site.type, self._operands
        is_committed = bool(intersection and site.constant(intersection[0]))
        drawn = self._drawn(
            f"property {opcode}", self._committed_at if is_committed else self._steps
        )
        known: dict[int, Callable[[], Value]] = {
            Op.RayQueryGetRayFlagsKHR: lambda: operands[:1],
            Op.RayQueryGetWorldRayOriginKHR: lambda: operands[1:4],
            Op.RayQueryGetRayTMinKHR: lambda: operands[4:5],
            Op.RayQueryGetWorldRayDirectionKHR: lambda: operands[5:8],
            Op.RayQueryGetIntersectionObjectRayOriginKHR: lambda: [*operands[2:4], operands[1]],
            Op.RayQueryGetIntersectionObjectRayDirectionKHR: lambda: [*operands[6:8], operands[5]],
            Op.RayQueryGetIntersectionObjectToWorldKHR: lambda: constants(
                held, *object_to_world(1, _UNMOVED)
            ),
            Op.RayQueryGetIntersectionWorldToObjectKHR: lambda: constants(
                held, *world_to_object(1, _UNMOVED)
            ),
            Op.RayQueryGetIntersectionTypeKHR: lambda: constants(
                held, self._committed if is_committed else self._is_box()
            ),
            Op.RayQueryGetIntersectionTKHR: lambda: [
                self._distance if is_committed else self._candidate_distance()
            ],
        }
        return known[opcode]() if opcode in known else drawn.value(held, has_fractions=True)

    def _commit(self, site: Site, lanes: Array, kind: _Committed, distance: Lanes) -> Value:
        self._committed = np.where(lanes, kind, self._committed)
        self._committed_at = np.where(lanes, self._steps, self._committed_at)
        self._distance = distance.merged(lanes, self._distance)
        return self.terminate(site, lanes & self._has(_Flag.TERMINATE_ON_FIRST_HIT))

    def _candidate_distance(self) -> Lanes:
        """From Tmin to the committed intersection. A limit's error counts if it may be in force."""
        least, most = self._operands[4], self._distance
        drawn = (16 * self._drawn("distance", self._steps).fractions(1)[0]).astype(np.float32)
        error = np.where(drawn > least.data + least.error, 0, least.error)
        error = error + np.where(
            np.maximum(drawn, least.data) + error < most.data - most.error, 0, most.error
        )
        data = np.minimum(np.maximum(drawn, least.data), most.data)
        return Lanes(data, taint_of([least, most]), error)

    def _is_box(self) -> Array:
        is_drawn = self._drawn("box", self._steps).below(3)[0] == 0
        lacks_triangles = self._has(_Flag.OPAQUE | _Flag.CULL_NO_OPAQUE | _Flag.SKIP_TRIANGLES)
        return np.asarray(is_drawn | lacks_triangles)

    def _has(self, flags: _Flag) -> Array:
        return np.asarray(self._operands[0].data & flags.value != 0)

    def _drawn(self, name: str, *numbers: Array) -> MadeUp:
        return MadeUp(self._machine, name, self._machine.batch.invocations, *numbers)


class RayQueries:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._batch = machine, machine.batch
        self._counts: Array = np.zeros(1, np.uint32)
        self._queries: dict[int, _Query] = {}

    def meanings(self) -> dict[int, Meaning]:
        actions: dict[int, Meaning] = {
            **dict.fromkeys(_GETTERS, _Query.get),
            Op.RayQueryProceedKHR: _Query.proceed,
            Op.RayQueryTerminateKHR: _Query.terminate,
            Op.RayQueryConfirmIntersectionKHR: _Query.confirm,
            Op.RayQueryGenerateIntersectionKHR: _Query.generate,
        }
        return {
            **{opcode: partial(self._act, action) for opcode, action in actions.items()},
            Op.RayQueryInitializeKHR: self._initialise,
            Op.ConvertUToAccelerationStructureKHR: _from_address,
        }

    def _initialise(self, site: Site, query: Value, *operands: Value) -> Value:
        machine, batch = self._machine, self._machine.batch
        if batch is not self._batch:
            self._batch, self._queries = batch, {}
            self._counts = np.zeros(batch.size, np.uint32)
        ray = [scalar for value in operands[3:] for scalar in value]
        ray_columns(site, list(zip(operands[:3], (64, 32, 8), strict=True)), ray)  # It has rules.
        numbers, kept = self._counts, [*operands[1], *ray]
        self._counts = numbers + batch.active
        batch.lose_track(kept[0].taint)
        for number, lanes in _by_number(numbers, batch.active):
            if number not in self._queries:
                self._queries[number] = _Query(machine, kept)
                machine.reserve(self._queries[number], _BYTES_PER_LANE * batch.size)
            self._queries[number].start(lanes, kept)
        return store(site, query, [Lanes(numbers.astype(np.uint64))])

    def _act(self, action: Meaning, site: Site, query: Value, *operands: Value) -> Value:
        batch, (numbers,) = self._machine.batch, load(site, query)
        batch.require_defined(numbers.taint, "a ray query", site.position)
        batch.lose_track(numbers.taint)
        result = site.type.zeros(CLEAN) if site.instruction.type_id else []
        for number, lanes in _by_number(numbers.data, batch.active):
            result = merged(action(self._queries[number], site, lanes, *operands), lanes, result)
        if site.instruction.opcode not in _GETTERS:
            store(site, query, [numbers])  # A trace then shows that later results depend on this.
        return result


def _by_number(numbers: Array, active: Array) -> Iterator[tuple[int, Array]]:
    for number in np.unique(np.broadcast_to(numbers, len(active))[active]).tolist():
        yield number, active & (numbers == number)


def _from_address(site: Site, address: Value) -> Value:
    words = (each.data.astype(np.uint64) << np.uint64(32 * n) for n, each in enumerate(address))
    return [Lanes(np.asarray(sum(words, np.uint64(0))), taint_of(address))]
