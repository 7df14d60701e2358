"""Fragment and vertex shaders."""

from benchmarks.back_ends.shader import Emit, Shader
from spirv_ir import Instruction, Op
from spirv_ir.analysis.declarations import decoration, is_entry_point
from spirv_ir.analysis.types import pointee_type, vector_size
from spirv_ir.enums import Decoration, ExecutionModel, StorageClass

_DERIVATIVES = range(Op.DPdx, Op.FwidthCoarse + 1)
_VARYINGS = {
    ExecutionModel.Vertex: (StorageClass.Output, Op.Store),
    ExecutionModel.Fragment: (StorageClass.Input, Op.Load),
}


def derivative_flip(shader: Shader) -> None:
    """The fine and the coarse derivative in y have the wrong sign. The plain one is right."""
    for derivative in shader.code(Op.DPdyFine, Op.DPdyCoarse):
        shader.change_result(derivative, lambda emit, i: emit(Op.FNegate, i.type_id, i.result_id))


def derivative_after_demote(shader: Shader) -> None:
    """After a demotion the helpers are no longer run, so that a derivative is 0."""
    demoting = set()
    for i in shader.code(Op.DemoteToHelperInvocation, *_DERIVATIVES):
        if i.opcode == Op.DemoteToHelperInvocation:
            demoting.add(i.function)
        elif i.function in demoting:
            shader.change_result(i, lambda _, derivative: shader.zero(derivative.type_id))


def nested_discard(shader: Shader) -> None:
    """A discard in a loop or in a called function only returns, so that the pixel is written."""
    module = shader.module
    for discard in shader.code(Op.Kill, Op.TerminateInvocation):
        function = discard.function
        if shader.flow(discard.home).nesting(discard.home.id).in_continue:
            continue
        if shader.loops(discard.home) or not is_entry_point(module, function.id):
            if module[function.return_type].opcode == Op.TypeVoid:
                module.update(discard, opcode=Op.Return)
            else:
                result = shader.zero(function.return_type)
                module.update(discard, opcode=Op.ReturnValue, operands=[result])


def packed_varying(shader: Shader) -> None:
    """A varying of two components that is packed behind a small one has them swapped."""

    def swapped(emit: Emit, value: Instruction) -> int:
        return emit(Op.VectorShuffle, value.type_id, value.result_id, value.result_id, 1, 0)

    def other(emit: Emit, type_id: int, index: int) -> int:
        return emit(Op.BitwiseXor, type_id, index, shader.constant(type_id, 1))

    if shader.stage not in _VARYINGS:
        return
    module, (storage, opcode) = shader.module, _VARYINGS[shader.stage]
    small = sorted(
        (location, variable.result_id, vector_size(module, type_id))
        for variable in module.def_use.declared_with(Op.Variable)
        if variable.operands[0] == storage
        and (location := decoration(module, variable.result_id, Decoration.Location))
        and 0 < shader.bits(type_id := pointee_type(module, variable.type_id)) <= 64
    )
    packed = {variable for _, variable, size in small[1:] if size == 2}
    for access in shader.code(opcode):
        if (address := shader.address(access.operands[0])).base not in packed:
            continue
        if address.steps:
            shader.change_index(access, 0, other)
        elif opcode == Op.Load:
            shader.change_result(access, swapped)
        else:
            value = swapped(shader.before(access), module[access.operands[1]])
            module.set_operand(access, 1, value)


FAULTS = (derivative_flip, derivative_after_demote, nested_discard, packed_varying)
