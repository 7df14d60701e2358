"""Whether memory can change where no store is in sight: in a call, or across a barrier."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.graphs import closure
from spirv_ir.analysis.types import storage_class
from spirv_ir.enums import StorageClass
from spirv_transformations import Context
from spirv_transformations.common.callers import functions_reaching
from spirv_transformations.memory.pointers import DERIVATIONS, root_of

_FORWARDING = DERIVATIONS | {Op.Select, Op.Phi}
_UNSHARED = (StorageClass.Function, StorageClass.Private)
_NOT_WRITING = _FORWARDING | {Op.FunctionCall, Op.Load, Op.AtomicLoad, Op.ArrayLength}


def may_change_unseen(
    module: Module, context: Context, pointer_id: int, stretch: list[Instruction]
) -> bool:
    """Whether code that runs writes to the pointer's object during this stretch of a block."""
    facts = context.facts
    if facts.is_dead(stretch[0].home.id) or facts.has_irrelevant_pointee(pointer_id):
        return False
    root = root_of(module, pointer_id)
    is_shared = storage_class(module, module[pointer_id].type_id) not in _UNSHARED
    waits = is_shared and any(i.opcode == Op.ControlBarrier for i in stretch)
    called = (i.operands[0] for i in stretch if i.opcode == Op.FunctionCall)
    callees = {callee for callee in called if not facts.is_livesafe(callee)}
    if not (waits or callees or any(i.opcode == Op.ExtInst for i in stretch)):
        return False
    return any(
        waits or writer in stretch or callees & functions_reaching(module, writer.home.function)
        for writer in writers(module, root.result_id)
        if not facts.is_dead(writer.home.id)
    )


def writers(module: Module, root_id: int) -> Iterator[Instruction]:
    """The instructions that may write through a pointer, or through one that comes from it."""

    def derived(pointer_id: int) -> Iterator[int]:
        for user, position in module.uses(pointer_id):
            if user.opcode in _FORWARDING:
                yield user.result_id
            elif user.opcode == Op.FunctionCall:
                yield module.function(user.operands[0]).parameters[position - 1].result_id

    uses = (use for pointer_id in closure([root_id], derived) for use in module.uses(pointer_id))
    return (user for user, position in uses if user.block and _writes(module, user, position))


def _writes(module: Module, user: Instruction, position: int) -> bool:
    if user.opcode == Op.ExtInst:  # such as Modf; debug information has no result to speak of
        return module[user.type_id].opcode != Op.TypeVoid
    is_source = user.opcode in (Op.CopyMemory, Op.CopyMemorySized) and position == 1
    return user.opcode not in _NOT_WRITING and not is_source
