"""Refusing modules whose results may rest on a promise to the compiler that is not checked."""

from collections.abc import Iterator

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter.operations import WITH_STAGE_STATE
from spirv_ir import Function, Instruction, Module, Op, Section
from spirv_ir.enums import Decoration, FunctionControl
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import ACCESS_CHAINS, ATOMICS

_WITH_EFFECT = (
    ATOMICS
    | WITH_STAGE_STATE
    | {
        *(Op.ImageWrite, Op.ControlBarrier, Op.MemoryBarrier, Op.CooperativeMatrixStoreKHR),
        *(Op.Kill, Op.TerminateInvocation, Op.DemoteToHelperInvocation),
    }
)
_UNIFORM = (Decoration.Uniform, Decoration.UniformId)


def refuse_unchecked_promises(planned: Planned, invocations: int) -> None:
    module, used = planned.module, planned.interface.used
    for i in module.section(Section.ANNOTATIONS) if invocations > 1 else ():
        if i.opcode in (Op.Decorate, Op.DecorateId) and i.operands[1] in _UNIFORM:
            raise UnsupportedError(f"it promises that %{i.operands[0]} is uniform")
    for function in (each for each in module.functions if each.id in used):
        control = module[function.id].operands[0]
        if control & (FunctionControl.Pure | FunctionControl.Const):
            may_read = not control & FunctionControl.Const
            for i in _reaching_out(module, function, may_read):
                kind, name = "Pure" if may_read else "Const", op_name(i.opcode)
                raise UnsupportedError(f"its {kind} function %{function.id} has {name}")


def _reaching_out(module: Module, function: Function, may_read: bool) -> Iterator[Instruction]:
    """The instructions of a function and its callees that may reach memory outside them."""
    for each in (functions := [function]):
        for i in each.walk():
            if i.opcode == Op.FunctionCall:
                callee = module.function(i.operands[0])
                functions += [] if callee in functions else [callee]
            pointers = _accessed(module, i, may_read)
            if i.opcode in _WITH_EFFECT or any(_is_outside(module, each) for each in pointers):
                yield i


def _accessed(module: Module, instruction: Instruction, only_written: bool) -> tuple[int, ...]:
    """The pointers that an instruction writes, or else reads or writes."""
    opcode, operands = instruction.opcode, instruction.operands
    if opcode == Op.ExtInst:  # Modf and Frexp write through a pointer.
        values = (each for each in instruction.operand_ids if module[each].type_id)
        return tuple(each for each in values if module.type_of(each).opcode == Op.TypePointer)
    written = opcode in (Op.Store, Op.CopyMemory)
    read = opcode in (Op.Load, Op.CopyMemory) and not only_written
    return operands[: written + read]


def _is_outside(module: Module, pointer: int) -> bool:
    source = module[pointer]
    while source.opcode in ACCESS_CHAINS:
        source = module[source.operands[0]]
    return source.opcode != Op.Variable or source.function is None
