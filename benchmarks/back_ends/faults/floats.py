"""Inexact functions, half precision and packing."""

from functools import partial

from benchmarks.back_ends.shader import Emit, Shader
from spirv_ir import Instruction, Op
from spirv_ir.analysis.types import vector_size
from spirv_ir.building import extended_set_name

_FABS, _ATAN2, _PACK_SNORM_4X8, _PACK_SNORM_2X16 = 4, 25, 54, 56


def atan2_quadrant(shader: Shader) -> None:
    """The lowering of `Atan2` lacks the correction for a negative x."""
    for call in _calls_of(shader, _ATAN2):
        glsl, _, _, x = call.operands
        absolute = shader.before(call)(Op.ExtInst, call.type_id, glsl, _FABS, x)
        shader.module.set_operand(call, 3, absolute)


def packed_half(shader: Shader) -> None:
    """In arithmetic on vectors of halves, a constant or a swizzle has its first half twice."""
    module = shader.module
    for i in shader.code(Op.FAdd, Op.FSub, Op.FMul):
        size = vector_size(module, i.type_id)
        if size == 1 or shader.bits(i.type_id) != 16 * size:
            continue
        for place, value in enumerate(i.operands):
            if module[value].opcode in (Op.ConstantComposite, Op.VectorShuffle):
                halves = 0, 0, *range(2, size)
                wrong = shader.before(i)(Op.VectorShuffle, i.type_id, value, value, *halves)
                module.set_operand(i, place, wrong)


def snorm_sign(shader: Shader) -> None:
    """`PackSnorm` does not mask its first field, whose sign thus spreads over the others."""

    def wrong(width: int, emit: Emit, pack: Instruction) -> int:
        field = (shader.constant(shader.unsigned(), each) for each in (0, width))
        extended = emit(Op.BitFieldSExtract, pack.type_id, pack.result_id, *field)
        return emit(Op.BitwiseOr, pack.type_id, pack.result_id, extended)

    for number, width in ((_PACK_SNORM_4X8, 8), (_PACK_SNORM_2X16, 16)):
        for call in _calls_of(shader, number):
            shader.change_result(call, partial(wrong, width))


def _calls_of(shader: Shader, number: int) -> list[Instruction]:
    calls = (i for i in shader.code(Op.ExtInst) if i.operands[1] == number)
    return [i for i in calls if extended_set_name(shader.module, i.operands[0]) == "GLSL.std.450"]


FAULTS = (atan2_quadrant, packed_half, snorm_sign)
