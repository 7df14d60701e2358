"""How much work a run is. A clock would make the search give other inputs on each machine.

The weights were fitted to the microseconds that runs of public shaders took.
"""

from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.tracing.operands import OperandRecorder, watch_for
from spirv_ir import Instruction, Module, Op
from spirv_ir.enums import StorageClass

_RUN, _OPERATION, _FLOAT, _SHARED_ACCESS, _WATCHING, _PREPARING = 600, 3, 18, 45, 16, 13
_PLANNING_AN_INSTRUCTION, _KILOBYTE = 3, 3
_MATRIX, _LANES = 500, 1024
_OF_MATRICES = (
    Op.CooperativeMatrixLoadKHR,
    Op.CooperativeMatrixStoreKHR,
    Op.CooperativeMatrixMulAddKHR,
)
_UNSHARED = (
    StorageClass.Function,
    StorageClass.Private,
    StorageClass.Input,
    StorageClass.PushConstant,
)


class Work:
    def __init__(self, module: Module) -> None:
        self._module, self._by_position = module, list(module.walk())
        self.of_planning = _RUN + _PLANNING_AN_INSTRUCTION * len(self._by_position)
        self._computing = {
            i for i in self._by_position if i.block and i.type_id and watch_for(module, i)
        }

    def of_run(self, planned: Planned, operations: int, recorder: OperandRecorder | None) -> int:
        size = sum(len(data) for each in planned.plan.resources for data in each.contents)
        work = _OPERATION * operations + _KILOBYTE * size // 1000
        if recorder is None:
            return work + _FLOAT * operations
        machine = recorder.machine
        for position, count in recorder.branchings.items():
            block = self._by_position[position].home
            each_time = sum(self._of_instruction(each, machine) for each in block.instructions)
            work += count * each_time * (_LANES + machine.batch.size) // _LANES
            work += _PREPARING * len(block.instructions)
        return work + _WATCHING * recorder.watched

    def _of_instruction(self, instruction: Instruction, machine: Machine) -> int:
        module, opcode = self._module, instruction.opcode
        if opcode in (Op.Load, Op.Store):
            is_shared = module.type_of(instruction.operands[0]).operands[0] not in _UNSHARED
            return (
                is_shared and _SHARED_ACCESS * machine.types.pointee(instruction.operands[0]).count
            )
        if opcode in _OF_MATRICES:
            return _MATRIX
        if instruction not in self._computing:
            return 0
        held = machine.types[instruction.type_id]
        return _FLOAT * held.count * (held.dtype.kind == "f")
