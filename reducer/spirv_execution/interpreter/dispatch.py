"""Running all of a stage's invocations, a batch at a time."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from spirv_execution.interface import plan
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.slots import BOUND
from spirv_execution.interpreter.batch import Batch
from spirv_execution.interpreter.choices import Choices
from spirv_execution.interpreter.closures import meaning_of
from spirv_execution.interpreter.control_flow import Executor
from spirv_execution.interpreter.lanes import Value
from spirv_execution.interpreter.machine import (
    LANES_PER_OPERATION,
    MAX_MEMORY,
    HazardError,
    Machine,
    OverBudgetError,
    Site,
    too_large,
)
from spirv_execution.interpreter.memory.private import Scope, private_variable
from spirv_execution.interpreter.memory.repeats import Repeats
from spirv_execution.interpreter.memory.resources import Resources
from spirv_execution.interpreter.promises import refuse_unchecked_promises
from spirv_execution.interpreter.safety.following import Follower
from spirv_execution.interpreter.stages.compute import Compute
from spirv_execution.interpreter.stages.fragment import Fragment
from spirv_execution.interpreter.stages.geometry import Geometry
from spirv_execution.interpreter.stages.interpolation import Vertices
from spirv_execution.interpreter.stages.mesh import Mesh, Task
from spirv_execution.interpreter.stages.ray_queries import RayQueries
from spirv_execution.interpreter.stages.rays import AnyHit, Intersection, Rays
from spirv_execution.interpreter.stages.stage import Stage
from spirv_execution.interpreter.stages.tessellation import Control, Evaluation
from spirv_execution.interpreter.stages.vertex import Vertex
from spirv_execution.interpreter.tracing.recorder import Recording
from spirv_ir import Instruction, Op
from spirv_ir.enums import StorageClass
from spirv_ir.grammar import ENUMS

MAX_LANES = 1 << 14
MAX_INVOCATIONS = 1 << 24

_STAGES: dict[str, Callable[[Machine], Stage]] = {
    plan.COMPUTE: Compute,
    plan.FRAGMENT: Fragment,
    plan.VERTEX: Vertex,
    plan.GEOMETRY: Geometry,
    plan.CONTROL: Control,
    plan.EVALUATION: Evaluation,
    plan.TASK: Task,
    plan.MESH: Mesh,
    plan.ANY_HIT: AnyHit,
    plan.INTERSECTION: Intersection,
    **dict.fromkeys((plan.RAYGEN, plan.CLOSEST_HIT, plan.MISS, plan.CALLABLE), Rays),
}
_MOST_LANES_AT_FIRST = 4096
_SCALAR_OVERHEAD = 600  # bytes of Python objects, however few the lanes
_LANE_BYTES = 47  # of a double with its error, its terms and its taint
_WORKING_SCALARS = 256  # what one instruction may hold while it runs


class Dispatch:
    """One attempt at running a module."""

    def __init__(
        self,
        planned: Planned,
        subgroup_size: int,
        budget: int,
        *,
        is_lenient: bool,
        is_for_tool: bool = False,
        recorder: Callable[[Machine], Recording] | None = None,
        follows: bool = False,
        choices: Choices | None = None,
        vertices: Vertices | None = None,
    ) -> None:
        """With `follows`, what cannot be interpreted gives unknown values."""
        self.machine = Machine(
            planned, subgroup_size, self._declare, lambda region: self.resources.region(region)
        )
        self.machine.is_lenient, self.machine.is_for_tool = is_lenient, is_for_tool
        self.stage = _STAGES[planned.plan.stage](self.machine)
        if isinstance(self.stage, Fragment):
            self.stage.vertices = vertices
        self.machine.stage_meanings = self.stage.meanings()
        if planned.plan.is_only_interpreted:
            self.machine.stage_meanings |= RayQueries(self.machine).meanings()
        self.resources: Resources = Resources(self.machine, can_race=self.stage.invocations > 1)
        self.recorder = recorder(self.machine) if recorder else None
        self._repeats = Repeats(self.machine, self.resources.memories)
        self.executor = (
            Follower(self.machine, budget, self._repeats)
            if follows
            else Executor(self.machine, budget, self.recorder, self._repeats)
        )
        self.executor.choices = choices
        self.lost_track = False
        """Whether a correct driver may have sent some invocation another way."""
        self._budget = budget

    def run(self) -> None:
        machine, stage = self.machine, self.stage
        stage.check_declarations()
        refuse_unchecked_promises(machine.planned, stage.invocations)
        if stage.invocations > MAX_INVOCATIONS:
            raise HazardError(f"its {stage.invocations:,} invocations are too many")
        if stage.invocations > (self._budget + 1) * LANES_PER_OPERATION:
            raise OverBudgetError(self._budget)
        for first, end in pairwise(self._batch_limits()):
            helpers = stage.helpers(np.arange(first, end))
            machine.batch = Batch(range(first, end), stage.group_size, helpers)
            machine.values.clear()
            self.executor.run(machine.planned.interface.entry_point.operands[1])
            stage.collect()
            stage.handed.finish_batch()
            self.lost_track |= bool(machine.batch.unknown_path.any())
        self._repeats.finish()

    def _batch_limits(self) -> list[int]:
        """A large run starts with one workgroup or quad, where an endless loop is found cheaply."""
        total, lanes = self.stage.invocations, self._batch_size()
        start = self.stage.batch_unit if min(total, lanes) > _MOST_LANES_AT_FIRST else 0
        return sorted({0, *range(start, total, lanes), total})

    def _batch_size(self) -> int:
        """As many lanes as fit in memory, if every id held a value of its own."""
        typed, unit = (i for i in self.machine.positions if i.type_id), self.stage.batch_unit
        scalars = _WORKING_SCALARS + sum(map(self._scalars_held, typed))
        lanes = (MAX_MEMORY // 2 // scalars - _SCALAR_OVERHEAD) // _LANE_BYTES
        if lanes < unit or unit > MAX_LANES:
            raise too_large()
        return min(lanes, MAX_LANES) // unit * unit

    def _scalars_held(self, instruction: Instruction) -> int:
        types = self.machine.types
        try:
            if instruction.opcode != Op.Variable:
                return types[instruction.type_id].count
            held = types.pointee(instruction.result_id).count
        except UnsupportedError:
            return 0  # It is refused by name if it runs.
        if instruction.operands[0] in (StorageClass.Workgroup, *self.stage.shared_classes):
            return 1 + held // self.stage.group_size
        return 1 if instruction.operands[0] in (*BOUND, StorageClass.PushConstant) else held

    def _declare(self, result_id: int) -> Value:
        """The value of a constant or a global variable."""
        machine = self.machine
        instruction = machine.module[result_id]
        position = machine.positions[instruction]
        if instruction.function:
            raise LookupError(f"%{result_id} is used before it is defined")
        if instruction.opcode == Op.SpecConstantOp:
            opcode, *operands = instruction.operands
            instruction = Instruction(opcode, instruction.type_id, result_id, operands)
        site = Site(machine, instruction, position)
        meaning = self._variable if instruction.opcode == Op.Variable else meaning_of(site)
        return meaning(site, *map(machine.values.__getitem__, site.operand_ids))

    def _variable(self, site: Site, *initializer: Value) -> Value:
        storage, scope = site.instruction.operands[0], Scope(self.machine.batch.size)
        held = self.machine.types.pointee(site.instruction.result_id)
        if storage in BOUND:
            return [self.resources.bound(site, held)]
        if own := self.stage.own_variable(site, scope, *initializer):
            return [own]
        if storage == StorageClass.PushConstant:
            return [self.resources.push_constants(site, held)]
        if storage in (StorageClass.Workgroup, StorageClass.TaskPayloadWorkgroupEXT):
            return [self.resources.workgroup(site, held)]
        if storage == StorageClass.Input:
            return [self.stage.input_variable(site, scope, held)]
        if storage in (StorageClass.Private, StorageClass.Output):
            return [private_variable(site, scope, *initializer)]
        raise UnsupportedError(f"it uses the storage class {ENUMS['StorageClass'][storage].name}")
