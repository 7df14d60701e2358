"""Shared memory, barriers and atomics."""

from benchmarks.back_ends.lanes import reduced, with_last_part_of
from benchmarks.back_ends.shader import Shader
from benchmarks.back_ends.uniformity import Uniformity
from spirv_ir import Instruction, Op
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import ATOMICS

_UNSIGNED_REDUCTIONS = {
    Op.AtomicSMin: Op.GroupNonUniformUMin,
    Op.AtomicSMax: Op.GroupNonUniformUMax,
}


def barrier_in_loop(shader: Shader) -> None:
    """A barrier after a loop's last shared access is dropped, as if there were no next trip."""
    last_of_loop = {}
    for i in shader.code(Op.ControlBarrier, Op.FunctionCall, Op.Load, Op.Store, *ATOMICS):
        if i.opcode in (Op.ControlBarrier, Op.FunctionCall) or _is_shared(shader, i):
            last_of_loop |= dict.fromkeys(shader.loops(i.home), i)
    for loop, last in last_of_loop.items():
        if last.opcode == Op.ControlBarrier and last.block and shader.loops(last.home)[0] is loop:
            shader.module.remove(last)


def wide_shared_store(shader: Shader) -> None:
    """A shared store of more than 32 bits at a computed index is split, and its last part is 0."""
    for store in shader.code(Op.Store):
        pointer, value = store.operands[:2]
        type_id = shader.module[value].type_id
        is_wide = shader.bits(type_id) > 32 and _is_shared(shader, store)
        if is_wide and not all(map(shader.is_constant, shader.address(pointer).indices)):
            wrong = with_last_part_of(shader, shader.before(store), value, shader.zero(type_id))
            shader.module.set_operand(store, 1, wrong)


def signed_atomic(shader: Shader) -> None:
    """A signed atomic minimum or maximum at a uniform address first reduces as if unsigned."""
    uniformity = Uniformity(shader)
    for atomic in shader.code(*_UNSIGNED_REDUCTIONS):
        pointer, _, _, value = atomic.operands
        if pointer not in uniformity.divergent and uniformity.is_in_uniform_flow(atomic.home):
            wrong = reduced(
                shader, shader.before(atomic), _UNSIGNED_REDUCTIONS[atomic.opcode], value
            )
            shader.module.set_operand(atomic, 3, wrong)


def _is_shared(shader: Shader, access: Instruction) -> bool:
    return shader.module.type_of(access.operands[0]).operands[0] == StorageClass.Workgroup


FAULTS = (barrier_in_loop, wide_shared_store, signed_atomic)
