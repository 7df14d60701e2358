"""Spills, and private arrays that are too large for registers."""

from functools import partial

from benchmarks.back_ends.liveness import Liveness
from benchmarks.back_ends.shader import Emit, Shader
from spirv_ir import Op
from spirv_ir.analysis.types import member_count
from spirv_ir.enums import StorageClass

_REGISTERS = 64
_REGISTERS_AT_A_LOOP = 48
_SCRATCH_BITS = 256 * 8


def spill_slot(shader: Shader) -> None:
    """With over 64 registers live, two spilled values of one block and type share a slot."""
    for function in shader.flows:
        liveness = Liveness(shader, function)
        if (most := max(liveness.pressure)) <= _REGISTERS:
            continue
        peak = liveness.pressure.index(most)
        # A spiller takes the values that are needed last.
        spilled, *others = sorted(liveness.live_after(peak), key=liveness.ends.get, reverse=True)
        if alike := [i for i in others if i.home is spilled.home and i.type_id == spilled.type_id]:
            for position, user, index in liveness.reads(spilled):
                if position > peak:
                    shader.module.set_operand(user, index, alike[0].result_id)


def spill_in_loop(shader: Shader) -> None:
    """With over 48 registers live at a loop's header, a spilled phi is never stored again."""
    for function, flow in shader.flows.items():
        liveness = Liveness(shader, function)
        for header in flow.reachable.values():
            phis = [phi for phi in header.phis if phi in liveness.ends and liveness.reads(phi)]
            if not header.is_loop_header or len(phis) < 2:
                continue
            if liveness.pressure[liveness.position[header.phis[-1]]] > _REGISTERS_AT_A_LOOP:
                spilled = max(phis, key=lambda phi: min(each[0] for each in liveness.reads(phi)))
                for index, source in list(enumerate(spilled.operands))[1::2]:
                    if header in shader.loops(flow.blocks[source]):
                        shader.module.set_operand(spilled, index - 1, spilled.result_id)


def scratch_offset(shader: Shader) -> None:
    """A store to a private array at a computed index wraps around after 256 bytes."""

    def wrapped(length: int, emit: Emit, type_id: int, index: int) -> int:
        return emit(Op.SMod, type_id, index, shader.constant(type_id, length))

    for store in shader.code(Op.Store):
        address = shader.address(store.operands[0])
        if address.storage not in (StorageClass.Function, StorageClass.Private):
            continue
        for place, (array, index) in enumerate(address.steps):
            is_computed = array.opcode == Op.TypeArray and not shader.is_constant(index)
            if is_computed and (bits := shader.bits(array.operands[0])):
                length = _SCRATCH_BITS // max(bits, 32)
                if member_count(shader.module, array.result_id) > length:
                    shader.change_index(store, place, partial(wrapped, length))


FAULTS = (spill_slot, spill_in_loop, scratch_offset)
